"""Compare random programs with CPython, or else the programs in some files. Print those that differ."""

import argparse
import random
import sys
from pathlib import Path

from fuzzer.back_ends import BACK_ENDS
from fuzzer.driver import Tally, Trial, trials
from fuzzer.worker import Worker

_PROGRESS_EVERY = 500


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m fuzzer", description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument(
        "--first", type=int, default=random.randrange(10**9), help="seed; at random if not given"
    )
    parser.add_argument("--count", type=int, default=2000, help="of programs")
    parser.add_argument("--on", choices=BACK_ENDS, action="append", help="a back end; all if none is given")
    parser.add_argument("--share", type=float, default=1.0, help="of programs for each back end but `source`")
    parser.add_argument("--whole", action="store_true", help="do not shrink")
    parser.add_argument("--verbose", action="store_true", help="also tell what is refused or undecided")
    parser.add_argument("--save", type=Path, help="a folder for the programs that differ")
    return parser.parse_args()


def replays(worker, files, back_ends):
    for file in files:
        text = file.read_text()
        yield from (Trial(file.stem, text, each, worker.judge(each, text)) for each in back_ends)


def main():
    options, tally = parse_options(), Tally()
    back_ends = [BACK_ENDS[name] for name in options.on or BACK_ENDS]
    with Worker() as worker:
        if options.files:
            chosen = replays(worker, options.files, back_ends)
        else:
            print(f"seeds {options.first} to {options.first + options.count - 1}", flush=True)
            chosen = trials(
                worker, range(options.first, options.first + options.count), back_ends, options.share
            )
        for number, trial in enumerate(chosen, 1):
            tally.add(trial)
            if trial.verdict.fault:
                report(trial if options.whole else trial.shrunk(worker), options.save)
            elif options.verbose and trial.verdict.detail:
                notes = ", ".join(sorted(trial.verdict.notes))
                print(f"{trial.name} on {trial.back_end.name} ({notes}): {trial.verdict.detail}", flush=True)
            if number % _PROGRESS_EVERY == 0:
                print(f"at {trial.name}\n{tally}", file=sys.stderr)
    print(tally)
    return any(counts["faults"] for counts in tally.counts.values())


def report(trial, folder):
    print(trial, flush=True)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{trial.name}.py").write_text(str(trial))


if __name__ == "__main__":
    sys.exit(main())
