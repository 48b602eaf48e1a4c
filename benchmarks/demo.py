"""Runs a few real programs plain and under `plait.jit`, and shows that they agree and how fast they are."""

import os
import sys

from measuring import WORKLOADS, MeasurementError, measure

PROGRAMS = {
    "heat3d": "3-D heat conduction, with slices",
    "nbody_leapfrog": "N-body gravity, with broadcasting",
    "escape_time": "the Mandelbrot set, with masks",
    "gauss_seidel": "electrostatics, with Python loops",
}
ROW = "{:16}{:35}{:>9}{:>10}{:>10}{:>9}  {}"


def main() -> int:
    print(f"\nEach program in {os.path.relpath(WORKLOADS)}/ runs as written, then under plait.jit.\n")
    print(ROW.format("program", "", "NumPy", "Plait", "speed-up", "compile", "results"), flush=True)
    for name, description in PROGRAMS.items():
        try:
            plain, compiled = measure(name, "numpy"), measure(name, "plait")
        except MeasurementError as error:
            print(f"FAILED {error}")
            return 1
        row = ROW.format(
            name,
            description,
            f"{plain.seconds * 1e3:.0f} ms",
            f"{compiled.seconds * 1e3:.1f} ms",
            f"{plain.seconds / compiled.seconds:.1f}x",
            f"{compiled.compile_seconds:.2f} s",
            "agree (with breaks)" if compiled.breaks else "agree",
        )
        print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
