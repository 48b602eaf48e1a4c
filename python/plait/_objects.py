"""What the objects that a function is given, or gives back, are made of; and faithful copies of them."""

import collections
import copy
import enum
import functools
import random
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from plait._host import attribute_names

Array = np.ndarray[Any, Any]

# These have no parts that a call would change, and a copy of one is itself.
_ATOMS = (
    *(bool, int, float, complex, str, bytes, types.NoneType, np.number, np.bool_, np.dtype, enum.Enum),
    *(type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, np.ufunc),
)

# A copy has the same address modulo this, since NumPy picks its loops by alignment.
_ALIGNMENT = 64


def is_atom(value: object) -> bool:
    return isinstance(value, _ATOMS)


def is_random_generator(value: object) -> bool:
    return isinstance(
        value, (np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random)
    )


def state_of(generator: Any) -> Any:
    if isinstance(generator, random.Random):
        return None if isinstance(generator, random.SystemRandom) else generator.getstate()
    if isinstance(generator, np.random.RandomState):
        return generator.get_state(legacy=False)
    return getattr(generator, "bit_generator", generator).state


def restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    elif not isinstance(generator, random.Random):
        getattr(generator, "bit_generator", generator).state = state
    elif state is not None:
        generator.setstate(state)


def parts_of(value: Any) -> dict[str, Any]:
    """The objects within one, each under what is written after the whole to get it: ``[0]`` or ``.name``."""
    if is_atom(value):
        return {}
    if isinstance(value, np.ma.MaskedArray):
        return {".mask": np.ma.getmaskarray(value), ".compressed()": value.compressed()}
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.names:
            return {f"[{name!r}]": value[name] for name in value.dtype.names}  # type: ignore[index]
        return {subscript(at): item for at, item in np.ndenumerate(value)} if value.dtype == object else {}
    if isinstance(value, functools.partial):
        return {".func": value.func, ".args": value.args, ".keywords": value.keywords}
    if isinstance(value, types.MethodType):
        return {".__self__": value.__self__}
    return _items_of(value) | _attributes_of(value)


def subscript(position: Iterable[Any]) -> str:
    return f"[{', '.join(map(str, position)) or '()'}]"


def _items_of(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        # A key that is shown with its address is another in each copy.
        keys = (
            f"[{key!r}]" if " at 0x" not in repr(key) else f".values()[{k}]" for k, key in enumerate(value)
        )
        return dict(zip(keys, value.values(), strict=True))
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {f".{name}": item for name, item in zip(value._fields, value, strict=True)}
    is_sequence = isinstance(value, tuple | list | collections.deque)
    return {f"[{k}]": item for k, item in enumerate(value)} if is_sequence else {}


def _attributes_of(value: Any) -> dict[str, Any]:
    """By name, since the order in which they were added means nothing."""
    own = getattr(value, "__dict__", {})
    names = (name for name in sorted(attribute_names(value), key=str) if name in own or hasattr(value, name))
    return {f".{name}": own[name] if name in own else getattr(value, name) for name in names}


def within(
    roots: Iterable[Any], step: Callable[[Any], Iterable[Any]] = lambda value: parts_of(value).values()
) -> list[Any]:
    """The roots, and all that any number of steps reach from them, each once."""
    reached: dict[int, Any] = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if id(value) not in reached:
            reached[id(value)] = value
            pending += step(value)
    return list(reached.values())


def overlapping(arrays: Sequence[Array]) -> Iterator[list[int]]:
    """The positions of the arrays, in groups that have no stretch of memory in common."""
    group: list[int] = []
    end = 0
    for (low, high), position in sorted((byte_bounds(array), k) for k, array in enumerate(arrays)):
        if group and low >= end:
            yield group
            group = []
        group.append(position)
        end = max(end, high)
    if group:
        yield group


def copy_all(values: Sequence[Any]) -> list[Any]:
    """Deep copies, among which objects and memory are shared as they are among the originals.

    Arrays keep their strides and their writeability. What cannot be copied, such as a file, stays itself.
    """
    reached = within(values, lambda value: parts_of(value).values() if _can_be_copied(value) else ())
    arrays = [value for value in reached if type(value) is np.ndarray and not value.dtype.hasobject]
    copies = {id(value): value for value in reached if not _can_be_copied(value)}
    for group in overlapping(arrays):
        originals = [arrays[position] for position in group]
        copies.update(zip(map(id, originals), _copy_together(originals), strict=True))
    return [_copy_or_share(value, copies) for value in values]


def _can_be_copied(value: Any) -> bool:
    """Whatever may be the case with its parts."""
    try:
        return hasattr(value, "__deepcopy__") or bool(value.__reduce_ex__(4))
    except Exception:
        return False


def _copy_or_share(value: Any, copies: dict[int, Any]) -> Any:
    attempt = dict(copies)
    try:
        twin = copy.deepcopy(value, attempt)
    except (RecursionError, MemoryError):
        raise
    except Exception:
        return value
    copies.update(attempt)
    return twin


def _copy_together(arrays: list[Array]) -> list[Array]:
    lows, highs = zip(*map(byte_bounds, arrays), strict=True)
    storage = np.zeros(max(highs) - min(lows) + _ALIGNMENT, np.uint8)
    shift = (min(lows) - storage.ctypes.data) % _ALIGNMENT - min(lows)
    twins = []
    for array in arrays:
        twin: Array = np.ndarray(array.shape, array.dtype, storage, array.ctypes.data + shift, array.strides)
        twin[...] = array
        twin.flags.writeable = array.flags.writeable
        twins.append(twin)
    return twins
