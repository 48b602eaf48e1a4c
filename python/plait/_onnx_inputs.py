"""The names of what lies within the arguments of an export."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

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


def _fields_of(value: Any) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, tuple | list):
        return zip(getattr(value, "_fields", range(len(value))), value, strict=True)
    if isinstance(value, dict):
        return value.items()
    if is_atom(_core.without_jit(value)) or is_random_generator(value) or isinstance(value, np.ndarray):
        return ()
    return ((name, getattr(value, name)) for name in attribute_names(value) if hasattr(value, name))


class Names:
    """Each array and number goes by the path to it, such as ``layers.0.weight``."""

    def __init__(self, arguments: Mapping[str, Any], passed: Collection[str]) -> None:
        self._parameters = [(name, name in passed) for name in arguments]
        self._containers: dict[int, str] = {}
        self.leaves: dict[str, Any] = {}
        pending = [(name, value) for name, value in reversed(list(arguments.items())) if name in passed]
        while pending:
            name, value = pending.pop()
            if is_tensor(value):
                if name in self.leaves:
                    raise ValueError(f"two inputs would both be called {name!r}")
                self.leaves[name] = value
            elif isinstance(value, tuple) or id(value) not in self._containers:
                self._containers.setdefault(id(value), name)
                pending += reversed([(f"{name}.{key}", item) for key, item in _fields_of(value)])

    def of_parameter(self, position: int) -> tuple[str, bool]:
        """Its name, and whether it was passed, as against bound beforehand or left to its default."""
        return self._parameters[position]

    def of_container(self, container: object) -> str | None:
        return self._containers.get(id(container))
