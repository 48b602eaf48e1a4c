"""Checks and times one workload under one implementation, in a process of its own.

In a shared process, each implementation would meet the spinning threads and the warm heap of the last.
Run this file with a workload and an implementation to do that one measurement, as under a profiler.
"""

import ctypes
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from types import FunctionType, ModuleType

import plait
from conformance import conform

WORKLOADS = Path(conform.__file__).parent / "workloads"
NUMBA_PORTS = Path(__file__).parent / "baselines"
# The workloads that Numba 0.68 takes with `njit` on each function and no other change.
COMPILED_BY_NUMBA = ("cholesky_solve", "edit_distance", "gauss_seidel", "greedy_decoder")

# Runs are repeated for this long, but no fewer and no more times than these.
SECONDS_OF_RUNS = 0.8
FEWEST_RUNS = 3
MOST_RUNS = 30


@dataclass(frozen=True)
class Measurement:
    seconds: float  # of the best run
    compile_seconds: float  # by which the first run was slower
    peak_bytes: int  # of resident memory, beyond the inputs
    breaks: int  # how many lines Plait left to the interpreter


class MeasurementError(Exception):
    """The implementation failed, or disagreed with NumPy."""


def has_numba_port(workload: str) -> bool:
    return (NUMBA_PORTS / f"{workload}.py").exists()


def measure(workload: str, implementation: str) -> Measurement:
    """`implementation` is "numpy", "plait", "port" or "numba". No compiled code comes from a cache."""
    with tempfile.TemporaryDirectory() as empty_cache:
        child = subprocess.run(
            [sys.executable, __file__, workload, implementation],
            env=os.environ | {"PLAIT_CACHE_DIR": empty_cache},
            capture_output=True,
            text=True,
        )
    if child.returncode != 0:
        cause = child.stderr.strip().rpartition("\n")[2] or f"stopped with status {child.returncode}"
        raise MeasurementError(f"{workload} under {implementation}: {cause}")
    return Measurement(**json.loads(child.stdout.splitlines()[-1]))


class Stopwatch:
    """Calls a function, and keeps the duration of each call."""

    def __init__(self, function: Callable) -> None:
        self.function = function
        self.laps: list[float] = []

    def __call__(self, *args: object) -> object:
        start = time.perf_counter()
        result = self.function(*args)
        self.laps.append(time.perf_counter() - start)
        return result


def resident_peak() -> int:
    return 1024 * int(re.search(r"VmHWM:\s*(\d+) kB", Path("/proc/self/status").read_text())[1])


def peak_bytes(function: Callable, args: tuple) -> int:
    """How far a call raises resident memory. Unlike tracemalloc, this sees native allocations."""
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed pages unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the high-water mark
    before = resident_peak()
    function(*args)
    return max(resident_peak() - before, 0)


def numba_port(workload: str, original: ModuleType) -> Callable:
    port = conform.load(NUMBA_PORTS / f"{workload}.py", with_source=True)
    # A port declares its own twin of a result's class, which would not compare as the same type.
    classes = {name: value for name, value in vars(original).items() if isinstance(value, type)}
    vars(port).update({name: classes[name] for name in classes.keys() & vars(port).keys()})
    return port.run


def under_numba(workload: str) -> Callable:
    import numba  # Only here, so that the other processes have neither its LLVM nor its threads.

    module = conform.load(WORKLOADS / f"{workload}.py", with_source=True)
    for name, value in list(vars(module).items()):
        if isinstance(value, FunctionType) and value.__globals__ is vars(module):
            setattr(module, name, numba.njit(value))
    return module.run


def measure_here(workload: str, implementation: str) -> Measurement:
    module = conform.load(WORKLOADS / f"{workload}.py", with_source=True)

    def inputs() -> tuple:
        return module.inputs("bench")

    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", plait.CompilerBugWarning)
        match implementation:
            case "numpy":
                function = module.run
            case "plait":
                function = plait.jit(module.run)
            case "port":
                function = numba_port(workload, module)
            case "numba":
                function = under_numba(workload)
            case _:
                sys.exit(f"there is no implementation called {implementation}")
        timed = Stopwatch(function)
        got = conform.observe(timed, inputs)

    want = got if function is module.run else conform.observe(module.run, inputs)
    # Numba returns Python's numbers for NumPy's, so it is held to nothing more than running to the end.
    if implementation == "numba":
        want, got = {"raised": want["raised"]}, {"raised": got["raised"]}
    if fault := conform.difference(want, got, "workload"):
        sys.exit(f"differs from NumPy: {fault}")
    del got, want

    deadline = time.perf_counter() + SECONDS_OF_RUNS
    for run in range(MOST_RUNS):
        if run >= FEWEST_RUNS and time.perf_counter() > deadline:
            break
        timed(*inputs())

    return Measurement(
        seconds=min(timed.laps),
        compile_seconds=timed.laps[0] - min(timed.laps),
        peak_bytes=peak_bytes(function, inputs()),
        breaks=len(plait.explain(function, *inputs()).to_dict()["breaks"])
        if implementation == "plait"
        else 0,
    )


if __name__ == "__main__":
    print(json.dumps(asdict(measure_here(*sys.argv[1:]))))
