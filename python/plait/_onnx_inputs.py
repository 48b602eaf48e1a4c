"""The names of what lies within the arguments of an export."""

import functools
import gc
from collections.abc import Collection, Iterable, Iterator, Mapping
from types import FunctionType, MemberDescriptorType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from plait import _core
from plait._host import attribute_names
from plait._objects import is_atom, is_random_generator

_INT64 = np.iinfo(np.int64)


def is_tensor(value: object) -> bool:
    """Whether it is an array or a number that compiled code takes as such."""
    if type(value) is int:
        return _INT64.min <= value <= _INT64.max
    if type(value) is np.ndarray or isinstance(value, np.generic):
        return value.dtype.kind in "biufc" and value.dtype.char not in "egG" and value.dtype.isnative
    return type(value) in (bool, float, complex)


def _has_fields(value: object) -> bool:
    if is_atom(_core.without_jit(value)) or is_random_generator(value):
        return False
    return not isinstance(value, np.ndarray | MethodType)


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def _fields_of(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, tuple | list):
        return zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    if isinstance(value, dict):
        return value.items()
    own = getattr(value, "__dict__", {})
    names = (name for name in attribute_names(value) if name in own or hasattr(value, name))
    return ((name, own[name] if name in own else getattr(value, name)) for name in names)


def _held_by(function: Any) -> list[Any]:
    """What a closure, a partial or a method has captured."""
    function = _core.without_jit(function)
    if isinstance(function, FunctionType):
        return [*gc.get_referents(*function.__closure__ or ()), *(function.__defaults__ or ())]
    if isinstance(function, functools.partial):
        return [*_held_by(function.func), *function.args, *function.keywords.values()]
    return [function.__self__] if isinstance(function, MethodType) else []


def _blank_like(container: Any) -> Any:
    """An empty one, made without running its class's code; or None, if compiled code has no use for such."""
    cls = type(container)
    if cls in (list, dict):
        return cls()
    try:
        return (SimpleNamespace if cls is SimpleNamespace else object).__new__(cls)
    except TypeError:
        return None


def _fill(blank: Any, fields: Mapping[Any, Any]) -> None:
    for name, value in fields.items():
        if isinstance(blank, list):
            blank.append(value)
        elif isinstance(blank, dict):
            blank[name] = value
        elif isinstance(slot := getattr(type(blank), str(name), None), MemberDescriptorType):
            slot.__set__(blank, value)
        else:
            vars(blank)[name] = value


class _Passed(NamedTuple):
    name: str
    original: Any
    copy: Any


class Names:
    """Each array and number goes by the path to it, such as ``layers.0.weight``.

    The compiler knows a container by its address. So it is given ``arguments``, in which each path leads to a
    copy of its own, and nothing is read-only.
    """

    def __init__(self, arguments: Mapping[str, Any], passed: Collection[str]) -> None:
        self._parameters = [(name, name in passed) for name in arguments]
        self._passed: list[_Passed] = []
        self._copies: dict[int, _Passed] = {}
        self._enclosing: dict[int, _Passed] = {}  # by the addresses of the originals, as is the next
        self._not_copied: dict[int, str] = {}
        self.leaves: dict[str, Any] = {}
        self.arguments = tuple(
            self._copy(name, value) if name in passed else value for name, value in arguments.items()
        )

    def of_parameter(self, position: int) -> tuple[str, bool]:
        """Its name, and whether it was passed, as against bound beforehand or left to its default."""
        return self._parameters[position]

    def of_container(self, container: object) -> str | None:
        return self._copies[id(container)].name if id(container) in self._copies else None

    def why_not_copied(self, container: object) -> str | None:
        """Something, if it is one of the caller's that a path still leads to."""
        return self._not_copied.get(id(container))

    def aliases_of(self, copy: object, reached: Iterable[object]) -> Iterator[str]:
        """The other ways to its original, given all the containers that the function has reached."""
        own = self._copies[id(copy)]
        for other in self._passed:
            if other.original is own.original and other is not own:
                yield repr(other.name)
        if copy is not own.original and any(container is own.original for container in reached):
            yield "a global or captured"

    def _copy(self, name: str, value: Any) -> Any:
        if is_tensor(value):
            if name in self.leaves:
                raise ValueError(f"two inputs would both be called {name!r}")
            self.leaves[name] = value
            return np.empty_like(value) if type(value) is np.ndarray and not value.flags.writeable else value
        if isinstance(value, MethodType) and id(value.__self__) in self._enclosing:
            owner = self._enclosing[id(value.__self__)].copy
            return value if owner is None else MethodType(value.__func__, owner)
        for held in (value, *_held_by(value)):
            if enclosing := self._enclosing.get(id(held)):
                self._not_copied[id(held)] = f"'{enclosing.name}' holds itself, by way of '{name}'"
        if id(value) in self._not_copied or not _has_fields(value):
            return value
        if hasattr(type(value), "__del__"):
            self._not_copied[id(value)] = f"'{name}' has a finaliser, so it cannot be copied to be an example"
            return value
        return self._copy_container(name, value)

    def _copy_container(self, name: str, container: Any) -> Any:
        copy = _blank_like(container)
        originals = dict(_fields_of(container))
        earlier_leaves = len(self.leaves)
        self._enclosing[id(container)] = _Passed(name, container, copy)
        fields = {key: self._copy(f"{name}.{key}", item) for key, item in originals.items()}
        del self._enclosing[id(container)]
        if len(self.leaves) == earlier_leaves and all(fields[key] is originals[key] for key in fields):
            copy = container  # It is all fixed, and may be a sentinel.
        elif type(container) is tuple or _is_named_tuple(container):
            copy = tuple.__new__(type(container), fields.values())
        elif copy is None:
            return container
        else:
            _fill(copy, fields)
        self._passed.append(_Passed(name, container, copy))
        self._copies.setdefault(id(copy), self._passed[-1])
        return copy
