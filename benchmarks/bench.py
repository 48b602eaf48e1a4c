"""Times each workload under NumPy, Plait and its hand-tuned Numba port, after checking their results."""

import argparse
import sys
from dataclasses import dataclass
from statistics import geometric_mean

import one_liners
import overheads
import plait
from conformance.core import CORE_WORKLOADS
from measuring import WORKLOADS, Measurement, MeasurementError, has_numba_port, measure

LEGEND = """\
Time is the best of several runs on fresh inputs. Compile is what the first run took beyond that.
Peak memory is how far a run raises resident memory above its inputs."""
GROUPS = f"{'':21}{'time (ms)':>27}{'Plait speed-up over':>22}{'compile (s)':>16}{'peak memory (MiB)':>24}"
ROW = "{:21}{:>9}{:>9}{:>9}{:>13}{:>9}{:>9}{:>7}{:>10}{:>7}{:>7}  {}"
EVERYONE = ("NumPy", "Plait", "Numba")
COLUMNS = ("workload", *EVERYONE, "NumPy", "Numba", "Plait", "Numba", *EVERYONE)


@dataclass(frozen=True)
class Result:
    workload: str
    numpy: Measurement
    plait: Measurement
    numba: Measurement | None

    def speed_up_over(self, other: Measurement) -> float:
        return other.seconds / self.plait.seconds

    def __str__(self) -> str:
        everyone = (self.numpy, self.plait, self.numba)
        return ROW.format(
            self.workload,
            *(f"{each.seconds * 1e3:.1f}" if each else "-" for each in everyone),
            *(f"{self.speed_up_over(each):.2f}x" if each else "-" for each in (self.numpy, self.numba)),
            *(f"{each.compile_seconds:.2f}" if each else "-" for each in (self.plait, self.numba)),
            *(f"{each.peak_bytes / 2**20:.1f}" if each else "-" for each in everyone),
            f"{self.plait.breaks} breaks" if self.plait.breaks else "",
        ).rstrip()


def run_workload(workload: str) -> Result:
    return Result(
        workload,
        numpy=measure(workload, "numpy"),
        plait=measure(workload, "plait"),
        numba=measure(workload, "numba") if has_numba_port(workload) else None,
    )


def summarise(title: str, results: list[Result]) -> None:
    if not results:
        return
    over_numpy = {result.workload: result.speed_up_over(result.numpy) for result in results}
    over_numba = [result.speed_up_over(result.numba) for result in results if result.numba]
    lowest = min(over_numpy, key=over_numpy.get)
    print(f"\nGeometric mean over {title} ({len(results)} measured)")
    print(f"  {geometric_mean(over_numpy.values()):.2f}x NumPy; lowest {over_numpy[lowest]:.2f}x ({lowest})")
    if over_numba:
        print(f"  {geometric_mean(over_numba):.2f}x Numba, on the {len(over_numba)} with a port")


def chosen_workloads() -> list[str]:
    others = sorted({path.stem for path in WORKLOADS.glob("*.py")} - {*CORE_WORKLOADS})
    known = [*CORE_WORKLOADS, *others]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=known, help='names, or "core"; by default all')
    names = parser.parse_args().workloads
    if unknown := {*names} - {*known, "core"}:
        parser.error(f"no workload called {', '.join(sorted(unknown))}; choose from core, {', '.join(known)}")
    return [name for name in known if name in names or ("core" in names and name in CORE_WORKLOADS)]


def main() -> int:
    workloads = chosen_workloads()
    print(f"{LEGEND} Threads: {plait.get_num_threads()}.\n")
    print(GROUPS, ROW.format(*COLUMNS, "").rstrip(), sep="\n", flush=True)

    results = []
    for workload in workloads:
        try:
            results.append(run_workload(workload))
            print(results[-1], flush=True)
        except MeasurementError as error:
            print(f"FAILED {error}", flush=True)

    core = [result for result in results if result.workload in CORE_WORKLOADS]
    summarise("the core workloads", core)
    if len(results) > len(core):
        summarise("the workloads without breaks", [each for each in results if not each.plait.breaks])
        print()
        overheads.report()
        print()
        one_liners.report()
    failed = len(workloads) - len(results)
    if failed:
        print(f"\n{failed} failed, and count in no mean.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
