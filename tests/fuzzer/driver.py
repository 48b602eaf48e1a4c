"""Puts programs to back ends, counts what they reach, and shrinks those that differ."""

import collections
import dataclasses
import random

from fuzzer.back_ends import BACK_ENDS, SOURCE
from fuzzer.kinds import write
from fuzzer.shrinker import shrink
from fuzzer.verdict import Verdict


@dataclasses.dataclass(frozen=True)
class Trial:
    name: str
    text: str
    back_end: object
    verdict: Verdict

    def __str__(self):
        """The program, under a comment that tells its fault."""
        fault = f"{self.name} on {self.back_end.name}, {self.verdict.fault}: {self.verdict.detail}"
        return "".join(f"# {line}\n" for line in fault.splitlines()) + self.text

    def shrunk(self, worker):
        if self.verdict.fault == "invalid":
            return self
        text = shrink(self.text, lambda text: worker.judge(self.back_end, text).fault == self.verdict.fault)
        return dataclasses.replace(self, text=text, verdict=worker.judge(self.back_end, text))


def trials(worker, seeds, back_ends=None, share=1.0):
    """Each program is put to the source reader, and with the chance `share` to each other back end."""
    for seed in seeds:
        kind, text = write(seed)
        for back_end in back_ends or BACK_ENDS.values():
            if back_end == SOURCE or random.Random(f"{back_end.name} {seed}").random() < share:
                trial = Trial(f"{kind}-{seed}", text, back_end, worker.judge(back_end, text))
                yield trial
                if trial.verdict.fault:
                    break


class Tally:
    """For each back end, how many programs it has run, and how many of them have each note or fault."""

    def __init__(self):
        self.counts = collections.defaultdict(collections.Counter)

    def add(self, trial):
        verdict = trial.verdict
        self.counts[trial.back_end.name].update(
            ["programs", *verdict.notes, *["faults"] * bool(verdict.fault)]
        )

    def __str__(self):
        return "\n".join(
            f"{name}: " + ", ".join(f"{count} {what}" for what, count in counts.most_common())
            for name, counts in self.counts.items()
        )
