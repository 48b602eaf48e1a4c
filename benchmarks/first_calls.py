"""Times the first call of each workload in a new process, with an empty cache and with a hit."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

import plait
from conformance import conform
from measuring import WORKLOADS

ROUNDS = 2
ROW = "{:42}{:>10}{:>10}{:>10}  {}"


def time_here(workload: str, clock: str) -> None:
    """The inputs are small, so that the work itself counts for little."""
    module = conform.load(WORKLOADS / f"{workload}.py", with_source=True)
    jitted, inputs, now = plait.jit(module.run), module.inputs("test"), getattr(time, clock)
    start = now()
    jitted(*inputs)
    print(now() - start, len(plait.explain(jitted, *module.inputs("test")).to_dict()["breaks"]))


def miss_and_hit(workload: str, clock: str, bytecode: str) -> tuple[float, float, bool]:
    """The best time of each, and whether the workload has breaks."""
    # Python's own cache is on, as it is for an installed package.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
    command = [sys.executable, __file__, "--clock", clock, "--here", workload]
    times = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as environment["PLAIT_CACHE_DIR"]:
            for _ in "miss", "hit":
                seconds, breaks = subprocess.check_output(command, env=environment, text=True).split()[-2:]
                times.append(float(seconds))
    return min(times[::2]), min(times[1::2]), breaks != "0"


def report(clock: str) -> None:
    title = "First call, ms" + " of CPU time" * (clock == "thread_time")
    print(ROW.format(title, "no entry", "hit", "speed-up", "").rstrip())
    ratios = []
    with tempfile.TemporaryDirectory() as bytecode:
        for workload in sorted(path.stem for path in WORKLOADS.glob("*.py")):
            miss, hit, has_breaks = miss_and_hit(workload, clock, bytecode)
            ratios.append(miss / hit)
            cells = f"{miss * 1e3:.0f}", f"{hit * 1e3:.1f}", f"{miss / hit:.1f}x", "has breaks" * has_breaks
            print(ROW.format(workload, *cells).rstrip(), flush=True)
    tenfold = sum(ratio >= 10 for ratio in ratios)
    print(
        f"Median speed-up {statistics.median(ratios):.1f}x; ten times or more on {tenfold} of {len(ratios)}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--clock",
        choices=["perf_counter", "thread_time"],
        default="perf_counter",
        help="on a busy machine, thread_time is the steadier",
    )
    parser.add_argument("--here", metavar="WORKLOAD", help="time one call in this process")
    arguments = parser.parse_args()
    if arguments.here:
        time_here(arguments.here, arguments.clock)
    else:
        report(arguments.clock)
