"""docs/supported.md lists what the compiler's tables hold."""

import runpy
from pathlib import Path

import pytest

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "list_supported.py"))


@pytest.mark.parametrize("name", ["fused", "library", "neither"])
def test_list_is_current(name):
    page = SCRIPT["PAGE"].read_text()
    if name == "neither" and f"| In NumPy {SCRIPT['NUMPY_VERSION']} |" not in page:
        pytest.skip("the page lists the routines of another version of NumPy")

    assert SCRIPT["updated"](page, {name: SCRIPT["current_lists"]()[name]}) == page, "run `make docs`"
