"""Exports each native workload, checks it in ONNX Runtime, and times it there and under NumPy."""

import copy
import os
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable

import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

import plait
from conformance import conform
from measuring import SECONDS_OF_RUNS, WORKLOADS
from onnx_harness import Exported

LEGEND = "Exported to ONNX. Processor time on one thread, at best. Export includes checking and loading."
ROW = "{:21}{:>7}{:>12}{:>12}{:>14}{:>10}"
COLUMNS = ("workload", "nodes", "export (s)", "NumPy (ms)", "runtime (ms)", "speed-up")
MOST_SECONDS = 5


def best_seconds(function: Callable, make_args: Callable[[], tuple]) -> tuple[float, object]:
    """With the last result."""
    laps = []
    while sum(laps) < SECONDS_OF_RUNS:
        args = make_args()
        start = time.process_time()
        result = function(*args)
        laps.append(time.process_time() - start)
    return min(laps), result


def run_for_a_while(exported: Exported, feed: dict) -> list | None:
    """The outputs, or nothing if they take too much processor time."""
    options, ended = onnxruntime.RunOptions(), threading.Event()
    deadline = time.process_time() + MOST_SECONDS

    def watch() -> None:
        while not ended.wait(0.25):
            options.terminate = time.process_time() > deadline

    threading.Thread(target=watch).start()
    try:
        return exported.session.run(None, feed, options)
    except Fail:
        if not options.terminate:
            raise
        return None
    finally:
        ended.set()


def row(workload: str) -> str:
    module = conform.load(WORKLOADS / f"{workload}.py", with_source=True)
    args = module.inputs("bench")
    start = time.process_time()
    try:
        exported = Exported(module.run, args)
    except plait.UnsupportedError as refusal:
        return f"{workload:21}refused: {refusal.reason}"
    known = workload, exported.operators.total(), f"{time.process_time() - start:.2f}"

    numpy, _ = best_seconds(module.run, lambda: copy.deepcopy(args))
    runtime, outputs = best_seconds(run_for_a_while, lambda: (exported, exported.feed(*args)))
    if outputs is None:
        return ROW.format(*known, f"{numpy * 1e3:.0f}", f"over {MOST_SECONDS} s", "").rstrip()
    exported.compare(outputs, args, "workload")
    return ROW.format(*known, f"{numpy * 1e3:.0f}", f"{runtime * 1e3:.0f}", f"{numpy / runtime:.2f}x")


def main(workloads: list[str]) -> int:
    # NumPy's BLAS reads this only as it is loaded.
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        return subprocess.call([sys.executable, *sys.argv], env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
    warnings.simplefilter("ignore")
    print(LEGEND, ROW.format(*COLUMNS), sep="\n", flush=True)
    for workload in workloads or sorted(path.stem for path in WORKLOADS.glob("*.py")):
        if conform.load(WORKLOADS / f"{workload}.py", with_source=True).LEVEL == "native":
            print(row(workload), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
