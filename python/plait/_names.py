"""The names by which the compiler's tables know the routines of Python, NumPy and SciPy."""

import sys
import types
from typing import Any

import numpy as np

_ROUTINE_TYPES = (type, types.FunctionType, types.BuiltinFunctionType, np.ufunc, type(np.sum))
_GENERATORS = ("Generator", "RandomState")
INDEXER_NAMES = ("mgrid", "ogrid", "r_", "c_", "s_", "index_exp")


def is_known_by_name(function: types.FunctionType) -> bool:
    """Whether a function that is written in Python is found in the tables, and not compiled from source."""
    module = function.__globals__.get("__name__")
    return isinstance(module, str) and module.partition(".")[0] in ("copy", "numpy", "scipy")


def name_of(value: Any) -> str | None:
    """The qualified name from which `look_up` gives this very routine, if it has one."""
    # Each version of Cython has a type of its own.
    if not isinstance(value, _ROUTINE_TYPES) and type(value).__name__ != "cython_function_or_method":
        return next((f"numpy.{name}" for name in INDEXER_NAMES if getattr(np, name) is value), None)
    name = value.__name__
    for generator in _generator_types():
        if vars(generator).get(name) is value:
            return f"{generator.__name__}.{name}"
    homes = (module for module in _homes(value) if getattr(sys.modules.get(module), name, None) is value)
    return next((f"{module}.{name}" for module in homes), None)


def _homes(routine: Any) -> tuple[str, ...]:
    """The modules that a routine may be a member of. SciPy's own are named after their public package."""
    if isinstance(routine, np.ufunc):
        return "numpy", "scipy.special"
    module = routine.__module__
    if str(module).startswith("numpy.random."):  # Before NumPy 2.2.
        return ("numpy.random",)
    return (module.partition("._")[0] if str(module).startswith("scipy.") else module,)


def _generator_types() -> tuple[type, ...]:
    """None until the program has imported them."""
    return tuple(getattr(np.random, name) for name in _GENERATORS) if "numpy.random" in sys.modules else ()


def look_up(name: str) -> Any:
    """The member of a loaded module, or the method of a random generator, with this qualified name."""
    if name == "builtins.NoneType":
        return types.NoneType
    module, _, member = name.rpartition(".")
    return getattr(getattr(np.random, module) if module in _GENERATORS else sys.modules[module], member)
