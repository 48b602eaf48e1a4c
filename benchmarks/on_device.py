"""Checks and times the workloads on a Vulkan device, beside NumPy and, where it is installed, CuPy."""

import argparse
import importlib.util
import sys
import time
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

import plait
from conformance import conform
from measuring import FEWEST_RUNS, WORKLOADS
from plait import _core

FUSED_WORKLOADS = (
    *("black_scholes", "escape_time", "fdtd_cavity", "gray_scott", "heat3d"),
    *("nbody_leapfrog", "pairwise_distances", "shortest_paths", "transformer_block"),
)
HEADING = f"{'time (ms)':21}{'':>9}{'Plait':>22}{'CuPy':>22}"
ROW = "{:21}{:>9}{:>11}{:>11}{:>11}{:>11}{:>11}{:>12}  {}"
COLUMNS = ("workload", "NumPy", *("transfers", "without") * 2, "transfers", "dispatches", "")

MakeArgs = Callable[[], tuple]


def best_time(function: Callable, make_args: MakeArgs, leave_out: Callable[[], float] = float) -> float:
    laps = []
    for _ in range(FEWEST_RUNS):
        args = make_args()
        start = time.perf_counter()
        function(*args)
        laps.append(time.perf_counter() - start - leave_out())
    return min(laps)


def time_without_transfers(jitted: Callable, make_args: MakeArgs) -> float:
    """In a run of its own, since a transfer can be timed only if it waits for the device."""
    _core.time_transfers(True)
    try:
        return best_time(jitted, make_args, lambda: _core.statistics(jitted)["transfer_seconds"])
    finally:
        _core.time_transfers(False)


def map_arrays(convert: Callable, kind: type, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_arrays(convert, kind, item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        items = [map_arrays(convert, kind, item) for item in value]
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    return convert(value) if isinstance(value, kind) else value


def time_cupy(workload: str, make_args: MakeArgs) -> tuple[float, float]:
    """With and without transfers. The workload is unchanged, but that its `np` is CuPy."""
    import cupy

    module = load(workload)
    module.np = cupy

    def send(args: tuple) -> tuple:
        sent = map_arrays(cupy.asarray, np.ndarray, args)
        cupy.cuda.Device().synchronize()
        return sent

    def run(*args: object) -> object:
        result = module.run(*args)
        cupy.cuda.Device().synchronize()
        return result

    def there_and_back(*args: object) -> None:
        sent = send(args)
        result = run(*sent)
        map_arrays(cupy.asnumpy, cupy.ndarray, sent if result is None else result)

    return best_time(there_and_back, make_args), best_time(run, lambda: send(make_args()))


def load(workload: str) -> ModuleType:
    return conform.load(WORKLOADS / f"{workload}.py", with_source=True)


def report_workload(workload: str, device: str) -> bool:
    """Whether it agrees with NumPy."""
    module = load(workload)
    jitted = plait.jit(module.run, device=device)

    def inputs() -> tuple:
        return module.inputs("bench")

    want = conform.observe(module.run, inputs)
    if fault := conform.difference(want, conform.observe(jitted, inputs), "workload"):
        print(f"FAILED {workload} differs from NumPy: {fault}", flush=True)
        return False
    times = [best_time(module.run, inputs), best_time(jitted, inputs), time_without_transfers(jitted, inputs)]
    notes = {each["reason"] for each in plait.explain(jitted, *inputs()).to_dict()["on_cpu"]}
    notes = {f"partly on the CPU: {reason}" for reason in notes}
    if importlib.util.find_spec("cupy") is not None:
        try:
            times += time_cupy(workload, inputs)
        except Exception as error:  # It lacks some of NumPy, and that is no failure of this benchmark.
            notes.add(f"CuPy raised {type(error).__name__}")
    cells = [f"{seconds * 1e3:.1f}" for seconds in times] + ["-"] * (5 - len(times))
    counts = _core.statistics(jitted)
    transfers = counts["uploads"] + counts["downloads"]
    print(
        ROW.format(workload, *cells, transfers, counts["dispatches"], "; ".join(notes)).rstrip(), flush=True
    )
    return True


def copy(a: np.ndarray, b: np.ndarray, steps: int) -> None:
    for _ in range(steps):
        b[...] = a
        a, b = b, a


def stencil(a: np.ndarray, b: np.ndarray, steps: int) -> None:
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2])
        a, b = b, a


def report_bandwidth(device: str, steps: int) -> None:
    a, b = np.ones((2, 5000, 5000), np.float32)
    rates = []
    for function in (copy, stencil):
        seconds = time_without_transfers(plait.jit(function, device=device), lambda: (a, b, steps))
        rates.append(2 * a.nbytes * steps / seconds / 1e9)
    print(
        f"\nOn 5000 by 5000 float32, a kernel that copies moves {rates[0]:.1f} GB/s,"
        f" and a five-point stencil {rates[1]:.1f} GB/s, or {rates[1] / rates[0]:.0%} of that."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help='"vulkan", or the id of one of plait.devices()')
    parser.add_argument("only", nargs="*", help="names of workloads; by default those that fuse")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.only if not (WORKLOADS / f"{name}.py").exists()]:
        parser.error(f"no workload called {', '.join(unknown)}")
    probe = plait.jit(copy, device=arguments.device)
    probe(np.ones(9), np.ones(9), 1)
    chosen = next(each for each in plait.devices() if each.id == _core.statistics(probe)["device"])
    print(f"Device: {chosen.name} ({chosen.kind}).")
    if chosen.kind == "software":
        print("It runs on the CPU, so these times say nothing about a GPU.")
    print("", HEADING, ROW.format(*COLUMNS).rstrip(), sep="\n")
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", plait.CompilerBugWarning)
        agreements = [report_workload(name, arguments.device) for name in arguments.only or FUSED_WORKLOADS]
        if not arguments.only:
            report_bandwidth(arguments.device, steps=2 if chosen.kind == "software" else 200)
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
