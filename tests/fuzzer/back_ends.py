"""The ways to run a program, and the trial of one against the interpreter."""

import dataclasses

import plait
from fuzzer.comparison import SAME_BITS, difference, held_to_contract, observe
from fuzzer.exports import Onnx
from fuzzer.program import CALLS, load
from fuzzer.verdict import Verdict
from harness import statistics

_SIGNS = {"threaded": "threaded_launches", "dispatched": "dispatches"}


@dataclasses.dataclass(frozen=True)
class Jit:
    name: str
    has_source: bool = True
    device: str = "cpu"

    def compile(self, function, *, strict):
        return plait.jit(function, strict=strict, device=self.device, cache=False)

    def judge(self, text):
        function = load(text, has_source=self.has_source)
        try:
            try:
                return self._compare(text, function, strict=True)
            except plait.UnsupportedError as refusal:
                return Verdict.of("refused", detail=refusal.reason) | self._compare(
                    text, function, strict=False
                )
        except plait.CompilerBugWarning as warning:
            return Verdict("bug", str(warning))

    def _compare(self, text, function, *, strict):
        jitted, verdict = self.compile(function, strict=strict), Verdict()
        for call in CALLS:
            want, got = observe(function, call), _on_threads(1, function, call, jitted)
            verdict |= held_to_contract(text, function, want, got, rounds_freely=self.device != "cpu")
            if found := difference(text, got, _on_threads(2, function, call, jitted), SAME_BITS):
                verdict |= Verdict("threads", f"on two threads against one, {found.detail}")
            counts = statistics(jitted)
            verdict |= Verdict.of(*(note for note, count in _SIGNS.items() if counts[count]))
        return verdict


def _on_threads(count, function, call, jitted):
    plait.set_num_threads(count)
    return observe(function, call, jitted)


SOURCE = Jit("source")
BACK_ENDS = {
    back_end.name: back_end
    for back_end in (SOURCE, Jit("bytecode", has_source=False), Jit("vulkan", device="vulkan"), Onnx("onnx"))
}
