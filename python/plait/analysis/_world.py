"""Answers to the call analysis's questions about live objects. Called from src/bindings.

Nothing here may run code of the analysed program, as ``isinstance`` would through a ``__class__`` property.
"""

import collections
import functools
import gc
import os
import sys
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")
_NUMPY = os.path.join(os.path.dirname(np.__file__), "")
_HEAP_TYPE = 1 << 9


def is_outside_libraries(function: FunctionType) -> bool:
    """Whether a function is neither of the standard library nor of NumPy."""
    return home_of(_file_of(function)) != "library"


def is_outside_packages(function: FunctionType) -> bool:
    """Whether it is of no other installed package either."""
    return home_of(_file_of(function)) == "program"


def _file_of(function: FunctionType) -> str:
    """Files tell more than module names, since a program may have a ``queue`` of its own."""
    file = function.__code__.co_filename
    if file != "<string>":
        return file
    # A generated method belongs with the module of its class, except a named tuple's, which has none.
    if dict.__contains__(function.__globals__, "_tuple_new"):
        return collections.__file__
    module_file = dict.get(function.__globals__, "__file__")
    return module_file if type(module_file) is str else file


@functools.lru_cache(maxsize=1024)
def home_of(file: str) -> str:
    if file.startswith((_NUMPY, "<frozen ")):
        return "library"
    if not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep)):
        return "package"
    return "library" if file.startswith(_STANDARD_LIBRARY) else "program"


def loaded_module(globals: dict[str, Any], name: str, level: int) -> ModuleType | None:
    """The module that ``import`` would find with ``level`` dots before ``name``, if it is loaded already."""
    if level > 0:
        package = dict.get(globals, "__package__")
        if type(package) is not str:
            return None
        name = f"{package.rsplit('.', level - 1)[0]}.{name}".removesuffix(".")
    return sys.modules.get(name)


def exposed_by(value: Any) -> tuple[object, ...]:
    """What other code can call once it has ``value``, or can find callables in."""
    kind = type(value)
    if kind is FunctionType:
        held: Iterable[object] = filter(callable, vars(value).values())
    elif issubclass(kind, type):
        held = [kind, *_members(value)]
    elif _is_of_library(kind):
        # Following all the state of a logger, say, would lead through the whole process.
        held = [kind, *filter(callable, _state(value))]
    else:
        held = [kind, *_state(value)]
    return tuple(member for member in held if not issubclass(type(member), ModuleType))


def _of_class(cls: type, name: str) -> Any:
    """A special attribute of a class, whatever its metaclass would say."""
    return vars(type)[name].__get__(cls)


def _members(cls: type) -> Iterator[object]:
    for base in _of_class(cls, "__mro__"):
        if _of_class(base, "__flags__") & _HEAP_TYPE:
            for name, member in _of_class(base, "__dict__").items():
                # Tables such as `__annotations__` describe the class, and are not called through.
                if not (type(member) is dict and type(name) is str and name.startswith("__")):
                    yield member


def _state(instance: object) -> Iterator[object]:
    for referent in gc.get_referents(instance):
        yield from referent.values() if type(referent) is dict else [referent]


def _is_of_library(cls: type) -> bool:
    if not _of_class(cls, "__flags__") & _HEAP_TYPE:
        return True
    module = _of_class(cls, "__dict__").get("__module__")
    package = module.partition(".")[0] if type(module) is str else ""
    return package == "numpy" or package in sys.stdlib_module_names
