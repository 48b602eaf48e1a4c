"""Exports each native workload, checks it in ONNX Runtime, and times it there and under NumPy."""

import os
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable

import onnxruntime

import plait
from conformance import conform
from measuring import FEWEST_RUNS, SECONDS_OF_RUNS, WORKLOADS
from onnx_harness import Exported, as_tensor, inputs_of

LEGEND = "Exported to ONNX. Processor time on one thread, at best. Export includes checking and loading."
ROW = "{:21}{:>7}{:>12}{:>12}{:>14}{:>10}"
COLUMNS = ("workload", "nodes", "export (s)", "NumPy (ms)", "runtime (ms)", "speed-up")
MOST_SECONDS = 20


def seconds_of(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def best_seconds(prepare: Callable[[], Callable[[], object]]) -> float:
    laps = [seconds_of(prepare())]
    while sum(laps) < SECONDS_OF_RUNS or (len(laps) < FEWEST_RUNS and sum(laps) < FEWEST_RUNS):
        laps.append(seconds_of(prepare()))
    return min(laps)


def ends_in_time(exported: Exported, feed: dict) -> bool:
    options = onnxruntime.RunOptions()
    timer = threading.Timer(MOST_SECONDS, setattr, (options, "terminate", True))
    timer.start()
    try:
        exported.session.run(None, feed, options)
    except onnxruntime.capi.onnxruntime_pybind11_state.Fail:
        if not options.terminate:
            raise
    timer.cancel()
    return not options.terminate


def row(workload: str) -> str:
    module = conform.load(WORKLOADS / f"{workload}.py", with_source=True)
    args = module.inputs("bench")
    start = time.process_time()
    try:
        exported = Exported(module.run, args)
    except plait.UnsupportedError as refusal:
        return f"{workload:21}refused: {refusal.reason}"
    known = workload, exported.operators.total(), f"{time.process_time() - start:.2f}"

    def plain() -> Callable[[], object]:
        fresh = module.inputs("bench")
        return lambda: module.run(*fresh)

    numpy = best_seconds(plain)
    feed = {name: as_tensor(value) for name, value in inputs_of(module.run, args).items()}
    if not ends_in_time(exported, feed):
        return ROW.format(*known, f"{numpy * 1e3:.1f}", f"over {MOST_SECONDS} s", "")
    runtime = best_seconds(lambda: lambda: exported.session.run(None, feed))
    exported.check(*args, closeness="workload")
    return ROW.format(*known, f"{numpy * 1e3:.1f}", f"{runtime * 1e3:.1f}", f"{numpy / runtime:.2f}x")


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
