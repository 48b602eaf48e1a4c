"""Every function of the standard library, as source and as code."""

import ast
import sysconfig
import tokenize
import warnings
from pathlib import Path
from types import CodeType

ROOT = Path(sysconfig.get_path("stdlib"))
NOT_LIBRARY = {"site-packages", "dist-packages", "test", "tests", "idle_test"}


def files(initials):
    """The modules and packages whose names start with one of these letters."""
    paths = (path.relative_to(ROOT) for path in ROOT.glob(f"[{initials}]*"))
    for path in sorted(path for path in paths if path.name not in NOT_LIBRARY):
        found = [ROOT / path] if path.suffix == ".py" else sorted((ROOT / path).glob("**/*.py"))
        yield from (file for file in found if NOT_LIBRARY.isdisjoint(file.relative_to(ROOT).parts))


INITIALS = ["_a-c", "d-h", "i-l", "m-p", "q-t", "u-z"]


def load(path):
    """The tree of a file, and all of its code objects."""
    with tokenize.open(path) as file, warnings.catch_warnings(action="ignore"):
        tree = ast.parse(file.read())
        codes = [compile(tree, str(path), "exec", dont_inherit=True)]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return tree, codes
