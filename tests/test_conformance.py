"""Holds `plait.jit` against CPython and NumPy on every file under conformance/."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import plait
from conformance import conform

SUITE = Path(conform.__file__).parent
FILES = sorted(SUITE.glob("*/*.py"))

# Each of these has a case in which a Python int outgrows 64 bits.
BIG_INTEGER_FUNCTIONS = (
    "most_negative_value_has_no_opposite",
    "only_the_intermediate_overflows",
    "python_left_shift_grows",
    "repeated_tripling_outgrows_int64",
)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_conforms(path):
    skip = rf"^integers\.({'|'.join(BIG_INTEGER_FUNCTIONS)})$"
    command = [sys.executable, conform.__file__, path, f"--skip={skip}"]
    environment = os.environ | {"PYTHONPATH": str(Path(plait.__file__).parents[1])}

    run = subprocess.run(command, env=environment, capture_output=True, text=True)

    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::plait.FallbackWarning")
@pytest.mark.parametrize("name", BIG_INTEGER_FUNCTIONS)
def test_python_ints_overflow_rather_than_wrap(name):
    module = conform.load(SUITE / "semantics" / "integers.py", with_source=True)
    plain = getattr(module, name)
    cases = [(make_args, level) for function, make_args, level in module.CASES if function is plain]
    assert cases

    for make_args, level in cases:
        got = conform.observe(plait.jit(plain), make_args)
        fits_in_64_bits = level == "native"
        if fits_in_64_bits or got["raised"] is not OverflowError:
            assert conform.difference(conform.observe(plain, make_args), got, "exact") is None
