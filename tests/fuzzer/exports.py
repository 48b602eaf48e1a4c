"""The trial of an ONNX model, which has tensors for the numbers of a call, and knows nothing of aliases."""

import dataclasses

import numpy as np

import plait
from fuzzer.comparison import Outcome, held_to_contract, observe
from fuzzer.program import CALLS, arguments_of, load
from fuzzer.verdict import Verdict
from onnx_harness import Exported, as_tensor, inputs_of, within


@dataclasses.dataclass(frozen=True)
class Onnx:
    name: str

    def judge(self, text):
        """One model serves for all the calls."""
        function, verdict = load(text), Verdict()
        try:
            exported = Exported(function, arguments_of(function, CALLS[0]))
        except plait.UnsupportedError as refusal:
            return Verdict.of("refused", detail=refusal.reason)
        except Exception as error:
            return Verdict("export", f"{error!r:.600}")
        for call in CALLS:
            verdict |= _compare(text, function, call, exported)
        return verdict


def _compare(text, function, call, exported):
    want = observe(function, call)
    got = observe(function, call, exported.run)
    if want.error:
        # A model does not check shapes and indices.
        if got.error or isinstance(want.error, IndexError | ValueError):
            return Verdict.of("raised")
        return Verdict("exception", f"the run ends, though the function raises {want.error!r:.300}")
    if got.error:
        if "OverflowError" in str(got.error):
            return Verdict.of("overflowed")
        if "not exported" in str(got.error):
            return Verdict.of("refused", detail=str(got.error))
        return Verdict("exception", f"{got.error!r:.600}")

    finals = {f"{name}.final": value for name, value in inputs_of(function, want.arguments).items()}
    unwritten = {f"{name}.final": as_tensor(x) for name, x in inputs_of(function, got.arguments).items()}
    parts, outputs = dict(within(want.result, "result")) | finals, unwritten | got.result
    for name, part in parts.items():
        is_numeric = np.isscalar(part) or isinstance(part, np.ndarray)
        if is_numeric and name not in outputs and name.rpartition(".")[0] not in outputs:
            return Verdict("output", f"there is no {name}")
    if extra := outputs.keys() - parts.keys():
        return Verdict("output", f"the function gives no {min(extra)}")
    expected = {name: _as_output(parts[name], output) for name, output in outputs.items()}
    copies = {name: _copy(output) for name, output in outputs.items()}
    want = dataclasses.replace(want, result=expected, arguments=[])
    return held_to_contract(text, function, want, Outcome([], copies), rounds_freely=True)


def _copy(output):
    return [item.copy() for item in output] if isinstance(output, list) else output.copy()


def _as_output(value, output):
    """An output has one dtype, so a number is converted to that if it loses nothing and is not narrowed."""
    if isinstance(output, list):
        return [_as_output(item, output[0]) for item in value] if output else list(value)
    tensor = as_tensor(value).copy()
    if type(value) in (bool, int, float) or (np.isscalar(value) and np.can_cast(tensor.dtype, output.dtype)):
        with np.errstate(all="ignore"):
            converted = tensor.astype(output.dtype)
        if np.array_equal(converted, tensor, equal_nan=True):
            return converted
    return tensor
