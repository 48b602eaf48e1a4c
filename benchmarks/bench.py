"""Checks and times each workload under NumPy, Plait and Numba, and then some small programs."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import page
import plait
from conformance.core import CORE_WORKLOADS
from measuring import WORKLOADS, MeasurementError
from results import Result, run_workload, summary

LEGEND = """\
Time is the best of several runs on fresh inputs. Compile is what the first run took beyond that.
Peak memory is how far a run raises resident memory above its inputs. A port is a rewrite for Numba, tuned by
hand; "Numba" is the workload as it stands."""
GROUPS = f"{'':21}{'time (ms)':>27}{'Plait speed-up over':>29}{'compile (s)':>16}{'peak memory (MiB)':>24}"
ROW = "{:21}{:>9}{:>9}{:>9}{:>11}{:>9}{:>9}{:>9}{:>7}{:>10}{:>7}{:>7}  {}"
EVERYONE = ("NumPy", "Plait", "port")
COLUMNS = ("workload", *EVERYONE, "NumPy", "port", "Numba", "Plait", "port", *EVERYONE)
REPORTS = ("first_calls", "overheads", "interrupts", "one_liners", "scaling")


def row(result: Result) -> str:
    everyone, rivals = (result.numpy, result.plait, result.port), (result.numpy, result.port, result.numba)
    return ROW.format(
        result.workload,
        *(f"{each.seconds * 1e3:.1f}" if each else "-" for each in everyone),
        *(f"{result.speed_up_over(each):.2f}x" if each else "-" for each in rivals),
        *(f"{each.compile_seconds:.2f}" if each else "-" for each in (result.plait, result.port)),
        *(f"{each.peak_bytes / 2**20:.1f}" if each else "-" for each in everyone),
        f"{result.plait.breaks} breaks" if result.plait.breaks else "",
    ).rstrip()


def run_report(name: str, *arguments: str) -> str:
    with tempfile.TemporaryDirectory() as empty_cache:
        command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
        text = subprocess.check_output(command, env=os.environ | {"PLAIT_CACHE_DIR": empty_cache}, text=True)
    print(f"\n{text}", end="", flush=True)
    return text


def parse_arguments() -> argparse.Namespace:
    known = sorted(path.stem for path in WORKLOADS.glob("*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("only", nargs="*", default=[], help='names of workloads, or "core"; by default all')
    choice.add_argument("--page", action="store_true", help="put the figures into docs/performance.md")
    arguments = parser.parse_args()
    names = {*arguments.only, *(CORE_WORKLOADS if "core" in arguments.only else ())} - {"core"}
    if unknown := names - {*known}:
        parser.error(f"no workload called {', '.join(sorted(unknown))}; choose from core, {', '.join(known)}")
    arguments.workloads = sorted(names) or known
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print(f"{LEGEND} Threads: {plait.get_num_threads()}.\n")
    print(GROUPS, ROW.format(*COLUMNS, "").rstrip(), sep="\n", flush=True)

    results = []
    for workload in arguments.workloads:
        try:
            results.append(run_workload(workload))
            print(row(results[-1]), flush=True)
        except MeasurementError as error:
            print(f"FAILED {error}", flush=True)
    print("", *summary(results), sep="\n")
    reports = {} if arguments.only else {name: run_report(name) for name in REPORTS}
    reports["in_onnx_runtime"] = run_report("in_onnx_runtime", *arguments.workloads)

    if failed := len(arguments.workloads) - len(results):
        print(f"\n{failed} failed, and count in no mean.")
        return 1
    if arguments.page:
        page.write(results, reports)
    return 0


if __name__ == "__main__":
    sys.exit(main())
