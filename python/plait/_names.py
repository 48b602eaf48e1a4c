"""The names by which the compiler's tables know the routines of Python and NumPy."""

import sys
import types
from typing import Any

import numpy as np

_ROUTINE_TYPES = (type, types.FunctionType, types.BuiltinFunctionType, np.ufunc, type(np.sum))
_INDEXERS = ("mgrid", "ogrid", "r_", "c_", "s_", "index_exp")


def is_known_by_name(function: types.FunctionType) -> bool:
    """Whether a function that is written in Python is found in the tables, and not compiled from source."""
    module = function.__globals__.get("__name__")
    return isinstance(module, str) and module.partition(".")[0] == "numpy"


def name_of(value: Any) -> str | None:
    """The qualified name from which `look_up` gives this very routine, if it has one."""
    if not isinstance(value, _ROUTINE_TYPES):
        return next((f"numpy.{name}" for name in _INDEXERS if getattr(np, name) is value), None)
    module = "numpy" if isinstance(value, np.ufunc) else value.__module__
    name = value.__name__
    return f"{module}.{name}" if getattr(sys.modules.get(module), name, None) is value else None


def look_up(name: str) -> Any:
    """The member of a loaded module with this qualified name."""
    if name == "builtins.NoneType":
        return types.NoneType
    module, _, member = name.rpartition(".")
    return getattr(sys.modules[module], member)
