"""Draws the examples of a spec, and compares each with NumPy."""

import inspect
import os
import pickle
import re
import warnings
import zlib

import hypothesis
import numpy as np
from hypothesis import strategies as st

import plait
from conformance import conform
from harness import clone, define, statistics
from operations.spec import written
from operations.strategies import Recipe

# A signature costs a compilation, and new contents for it next to nothing.
SIGNATURES = int(os.environ.get("PLAIT_TEST_EXAMPLES", "6"))
ROUNDS = 6
SEED = os.environ.get("PLAIT_TEST_SEED", "0")
PHASES = [hypothesis.Phase.generate] + [hypothesis.Phase.shrink] * ("PLAIT_TEST_SHRINK" in os.environ)


def hold_against_numpy(spec):
    """Fails, too, if it finds no example for which NumPy returns and which is compiled."""

    @hypothesis.seed(zlib.crc32(f"{SEED} {spec.label}".encode()))
    @hypothesis.settings(
        max_examples=SIGNATURES,
        database=None,
        deadline=None,
        phases=PHASES,
        report_multiple_bugs=False,
        verbosity=hypothesis.Verbosity.quiet,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.data())
    def run(data):
        with warnings.catch_warnings(action="ignore"):
            returned = _try_signature(spec, data.draw)
        # Those that only raise have been compared, but do not count.
        hypothesis.assume(returned)

    run()


def _call_by_name(function, values):
    return function(
        **{name: values[name] for name in inspect.signature(function).parameters if name in values}
    )


def _made(drawn, random):
    if type(drawn) in (tuple, list):
        return type(drawn)(_made(item, random) for item in drawn)
    return drawn.make(random) if isinstance(drawn, Recipe) else drawn


def _rounds(spec, draw):
    """The values of the spec's keywords, several times over, with other contents in the arrays."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    drawn, first = {}, {}
    for name, source in spec.arguments.items():
        choice = _call_by_name(source, first) if inspect.isfunction(source) else source
        drawn[name] = draw(choice) if isinstance(choice, st.SearchStrategy) else choice
        first[name] = _made(drawn[name], random)
    return [first] + [{name: _made(drawn[name], random) for name in drawn} for _ in range(ROUNDS - 1)]


def _function_of(spec, values):
    if not isinstance(spec.code, str):
        return spec.code
    parameters = ", ".join(name for name in values if not spec.is_written(name))
    *steps, result = written(spec.code, values).split("; ")
    return define("\n    ".join([f"def function({parameters}):", *steps, f"return {result}"]), **spec.names)


def _try_signature(spec, draw):
    """Whether any round gave a result to compare."""
    rounds = _rounds(spec, draw)
    function = _function_of(spec, rounds[0])
    jitted = plait.jit(function, strict=True)
    returned = False
    for values in rounds:
        if any(_call_by_name(condition, values) for condition, _ in spec.exclusions):
            continue
        args = tuple(values[name] for name in inspect.signature(function).parameters)
        want = conform.observe(function, lambda args=args: clone(args))
        # No operation is compiled for float16, which NumPy gives for the likes of `np.sin` of an int8.
        if any(getattr(value, "dtype", None) == np.float16 for value in want.values()):
            break
        overflows = statistics(jitted)["overflows"]
        got = conform.observe(jitted, lambda args=args: clone(args))
        if got["raised"] is plait.UnsupportedError and any(
            re.search(p, got["message"]) for p in spec.refusals
        ):
            continue
        fault = _difference(spec, values, want, got)
        assert fault is None, f"{written(spec.label, rounds[0])}\n{fault}\n{_describe(values)}"
        assert want["raised"] or statistics(jitted)["overflows"] == overflows, _describe(values)
        returned |= want["raised"] is None
    return returned


def _order_is_settled(seen):
    """NumPy's memory order is not promised for operands that are empty or that differ in theirs."""
    arrays = [
        value for key, value in seen.items() if key.startswith("args") and isinstance(value, np.ndarray)
    ]
    orders = [
        tuple(np.argsort([-abs(stride) for stride in array.strides], kind="stable"))
        for array in arrays
        if array.ndim > 1
    ]
    in_c_order = all(list(order) == sorted(order) for order in orders)
    return all(array.size for array in arrays) and (in_c_order or len(set(orders)) == 1)


def _difference(spec, values, want, got):
    if got["raised"] is not want["raised"]:
        ours, theirs = (f"{seen['raised']} {seen.get('message', '')}" for seen in (got, want))
        return f"raised {ours}\nNumPy: {theirs}"

    def evaluate(text):
        return eval(written(text, values), {"np": np, **spec.names, **values})

    compares_order = spec.compares_order and _order_is_settled(want)
    for key in want | got:
        if key == "message" or (key.startswith("order of") and not (compares_order and key in want)):
            continue
        if key not in got or key not in want:
            return f"{key}: {got.get(key)!r}\nNumPy: {want.get(key)!r}"
        if fault := _mismatch(got[key], want[key], spec.bound, evaluate):
            return f"{key}: {fault}"
    return None


def _mismatch(got, want, bound, evaluate):
    if type(got) is type(want) is np.random.RandomState:
        # It is equal only to itself, and its state has an array in it.
        got, want = pickle.dumps(got), pickle.dumps(want)
        return None if got == want else "the stream is elsewhere than NumPy's"
    if type(got) is not type(want) or not isinstance(want, np.ndarray | np.generic | float | complex):
        return None if conform.same(got, want, "exact") else f"{got!r}\nNumPy: {want!r}"
    got, want = np.asarray(got), np.asarray(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype} {got.shape}\nNumPy: {want.dtype} {want.shape}"
    if got.tobytes() == want.tobytes():
        return None
    acceptable = np.reshape(
        bound(got, want, evaluate) if want.dtype.kind in "fc" else got == want, want.shape
    )
    if acceptable.all():
        return None
    at = tuple(map(int, np.argwhere(~acceptable)[0]))
    return f"at {at} of {want.shape}, {got[at]!r}\nNumPy: {want[at]!r}"


def _describe(values):
    def line(name, value):
        strides = f"  # shape {value.shape}, strides {value.strides}" if isinstance(value, np.ndarray) else ""
        return f"{name} = {value!r}{strides}"

    with np.printoptions(floatmode="unique", threshold=200):
        return "\n".join(line(name, value) for name, value in values.items())
