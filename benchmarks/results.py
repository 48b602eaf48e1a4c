"""What was measured of each workload, and the summaries of that."""

from dataclasses import astuple, dataclass
from statistics import geometric_mean, median

from measuring import COMPILED_BY_NUMBA, Measurement, has_numba_port, measure

ROUNDS = 2


@dataclass(frozen=True)
class Result:
    workload: str
    numpy: Measurement
    plait: Measurement
    port: Measurement | None
    numba: Measurement | None  # Of the workload as it stands.

    def speed_up_over(self, other: Measurement) -> float:
        return other.seconds / self.plait.seconds


def best_of(measurements: list[Measurement]) -> Measurement:
    return Measurement(*map(min, zip(*map(astuple, measurements), strict=True)))


def run_workload(workload: str) -> Result:
    """The implementations take turns, since the speed of a shared machine drifts."""
    applies = {"port": has_numba_port(workload), "numba": workload in COMPILED_BY_NUMBA}
    taken = {name: [] for name in ("numpy", "plait", "port", "numba")}
    for _ in range(ROUNDS):
        for name, measurements in taken.items():
            if applies.get(name, True):
                measurements.append(measure(workload, name))
    return Result(workload, **{name: best_of(each) if each else None for name, each in taken.items()})


def summary(results: list[Result]) -> list[str]:
    """One sentence for each comparison that these results allow."""
    whole = [each for each in results if not each.plait.breaks]
    lines = []
    for rival, title in (
        ("numpy", "NumPy"),
        ("port", "the tuned ports"),
        ("numba", "Numba on the same source"),
    ):
        ratios = {
            each.workload: each.speed_up_over(other) for each in whole if (other := getattr(each, rival))
        }
        if ratios:
            lowest = min(ratios, key=ratios.get)
            lines.append(
                f"Speed against {title}, over {len(ratios)} without breaks: geometric mean"
                f" {geometric_mean(ratios.values()):.2f}x; lowest {ratios[lowest]:.2f}x ({lowest})."
            )
    if ported := [each for each in results if each.port]:
        ours, theirs = (
            median(getattr(each, who).compile_seconds for each in ported) for who in ("plait", "port")
        )
        lines.append(
            f"Median compile time, over {len(ported)} with a port: {ours:.2f} s against {theirs:.2f} s."
        )
    return lines
