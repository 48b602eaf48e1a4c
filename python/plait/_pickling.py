"""Sends jitted functions to other processes: by name where that finds them, and otherwise by value."""

import functools
import os
import sys
from types import CodeType
from typing import Any

from plait import _core, _jit

# How many functions that have arrived keep their compiled code while nothing else refers to them.
_MOST_KEPT = 256

_MISSING = object()


def reduce(jitted: Any) -> str | tuple[Any, ...]:
    """The ``__reduce__`` of a jitted function."""
    # A pickler does not tell who it is, but the nearest frame does.
    caller = sys._getframe().f_back
    is_for_child = caller is not None and caller.f_globals.get("__name__") == "multiprocessing.reduction"
    if (reduced := reduce_by_name(jitted, is_for_child=is_for_child)) is not None:
        return reduced
    from plait import _parcels  # It needs cloudpickle, which takes a while to import.

    return _parcels.unpack, _parcels.pack(jitted)


def reduce_by_name(jitted: Any, *, is_for_child: bool = False) -> str | tuple[Any, ...] | None:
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
            return reduce_around(jitted, found)
    return None


def reduce_around(jitted: Any, function: object) -> tuple[Any, ...]:
    """For a pickler that can send ``function``, which is what was jitted or a jitted form of that."""
    plain = _core.without_jit(jitted)
    attributes = {
        name: value
        for name, value in vars(jitted).items()
        if name not in ("__wrapped__", _jit.OPTIONS) and value is not getattr(plain, name, _MISSING)
    }
    options = tuple(getattr(jitted, _jit.OPTIONS).items())
    return jit_again, (function, options), attributes, None, None, set_attributes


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
def _arrivals(code: CodeType, identity: int, options: object) -> dict[str, object]:
    """What the functions with this very code and these options share. Equal code would be compiled again."""
    return {}


def jit_again(found: object, options: tuple[tuple[str, Any], ...]) -> object:
    """Each arrival has its own globals and cells, and shares compiled code with the earlier ones."""
    function = _core.without_jit(found)
    jitted = _jit.compile_lazily(function, **dict(options))
    if _core.without_jit(jitted) is jitted:
        return jitted  # This process has `PLAIT_DISABLE`.
    first = _arrivals(function.__code__, id(function.__code__), options).setdefault("first", jitted)
    twin = _core.make_twin(function, first)
    vars(twin).update(vars(jitted))
    return twin


def set_attributes(jitted: Any, attributes: dict[str, object]) -> None:
    if (function := _core.without_jit(jitted)) is not jitted:
        options = getattr(jitted, _jit.OPTIONS)
        setattr(_jit.pass_for(jitted, function), _jit.OPTIONS, options)
    vars(jitted).update(attributes)
