"""Members of a package that are imported on first use, so that importing the package is quick."""

import importlib
import sys
from collections.abc import Callable


def members(package: str, /, **homes: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """A package's ``__getattr__`` and ``__dir__``. A home is the submodule that a member is, or is in."""
    namespace = vars(sys.modules[package])

    def get(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = importlib.import_module(f"{package}.{homes[name]}")
        namespace[name] = home if homes[name] == name else getattr(home, name)
        return namespace[name]

    return get, lambda: sorted({*namespace, *homes})
