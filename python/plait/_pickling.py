"""Sends jitted functions to other processes: by name where that finds them, and otherwise by value."""

import functools
import os
import sys
from types import CellType, CodeType, FunctionType
from typing import Any

from plait import _core, _jit

# How many functions that have arrived keep their compiled code while nothing else refers to them.
_MOST_KEPT = 256

_MISSING = object()


def reduce(jitted: Any) -> str | tuple[Any, ...]:
    """The ``__reduce__`` of a jitted function."""
    # A pickler does not tell who it is, but the nearest frame does.
    caller = sys._getframe().f_back
    pickler = str(caller.f_globals.get("__name__")) if caller is not None else ""
    if (reduced := _reduce_by_name(jitted, is_for_child=pickler == "multiprocessing.reduction")) is not None:
        return reduced
    from plait import _parcels  # It needs cloudpickle, which takes a while to import.

    # Joblib and Ray have copies of it.
    is_cloudpickle = pickler.endswith("cloudpickle.cloudpickle")
    return _parcels.reduce_for_cloudpickle(jitted) if is_cloudpickle else _parcels.reduce_for_others(jitted)


def _reduce_by_name(jitted: Any, *, is_for_child: bool) -> str | tuple[Any, ...] | None:
    """None unless the receiver can import the function, jitted or not."""
    function = _core.without_jit(jitted)
    for each in (jitted, function):
        module, name = each.__module__, each.__qualname__
        if not _can_import(module, is_for_child):
            continue
        found: object = sys.modules[module]
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is jitted and each is jitted:
            return str(name)
        if _core.without_jit(found) is function:
            return _reduce_around(jitted, found)
    return None


def _reduce_around(jitted: Any, found: object) -> tuple[Any, ...]:
    """``found`` can be imported, and is what was jitted or a jitted form of that."""
    plain = _core.without_jit(jitted)
    attributes = attributes_of(jitted).items()
    own = {name: value for name, value in attributes if value is not getattr(plain, name, _MISSING)}
    return jit_again, (found, options_of(jitted)), own, None, None, set_attributes


def options_of(jitted: object) -> tuple[tuple[str, Any], ...]:
    return tuple(getattr(jitted, _jit.OPTIONS).items())


def attributes_of(jitted: object) -> dict[str, object]:
    remade = "__wrapped__", "__code__", _jit.OPTIONS
    return {name: value for name, value in vars(jitted).items() if name not in remade}


def _can_import(module: str | None, is_for_child: bool) -> bool:
    if module is None or module not in sys.modules:
        return False
    main = sys.modules["__main__"]
    if sys.modules[module] is main:
        # A child of `multiprocessing` has the script, and its globals there may be its own.
        return is_for_child and os.path.isfile(getattr(main, "__file__", None) or "")
    cloudpickle = sys.modules.get("cloudpickle")
    by_value = cloudpickle.list_registry_pickle_by_value() if cloudpickle else ()
    return not any(f"{module}.".startswith(f"{package}.") for package in by_value)


@functools.lru_cache(maxsize=_MOST_KEPT)
def _lender(code: CodeType, identity: int, options: tuple[tuple[str, Any], ...]) -> object:
    """Holds the compiled code of all the functions with this very code, and none of their data."""
    empty_cells = tuple(CellType() for _ in code.co_freevars)
    return _jit.dispatcher_for(FunctionType(code, {}, closure=empty_cells), **dict(options))


def jit_again(found: object, options: tuple[tuple[str, Any], ...]) -> object:
    """Each arrival has its own globals and cells, and shares compiled code with the earlier ones."""
    function = _core.without_jit(found)
    jitted = _jit.compile_lazily(function, **dict(options))
    if _core.without_jit(jitted) is jitted:
        return jitted  # This process has `PLAIT_DISABLE`.
    twin = _core.make_twin(function, _lender(function.__code__, id(function.__code__), options))
    vars(twin).update(vars(jitted))
    return twin


def set_attributes(jitted: object, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(jitted, name, value)
