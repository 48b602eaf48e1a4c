"""A jitted function by value.

cloudpickle packs the function and what it uses. This adds the source of each code object, and makes the same
code arrive as the same object each time, since that is what compiled code is guarded by.
"""

import functools
import importlib.util
import io
import linecache
import marshal
import os
import pickle
import platform
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from plait import _core, _pickling, _source
from plait._isolation import CodeNotes

_Packed = tuple[bytes, str | None]  # The code, and its source.

# Each is noted once, since `marshal` does not give the same bytes each time.
_packed: CodeNotes[_Packed] = CodeNotes()


def reduce_for_cloudpickle(jitted: object) -> tuple[Any, ...]:
    """It packs the function itself, which so goes on sharing globals with the rest of the pickle."""
    function = _core.without_jit(jitted)
    finder = _FunctionFinder()
    finder.dump(function)
    arguments = _SameVersion(), function, _pickling.options_of(jitted), finder.found
    # With all its attributes, since a recursive function is jitted before the whole of it has arrived.
    return arrive, arguments, _pickling.attributes_of(jitted), None, None, _pickling.set_attributes


def reduce_for_others(jitted: object) -> tuple[Any, ...]:
    return pickle.loads, (cloudpickle.dumps(jitted),)


def arrive(_: None, function: object, options: Any, codes: list[tuple[FunctionType, _Packed]]) -> object:
    for each, packed in codes:
        each.__code__ = _unpack_code(*packed)
    return _pickling.jit_again(function, options)


class _SameVersion:
    """Raises as it is unpickled by another version of Python, before any code has been."""

    def __reduce__(self) -> tuple[Any, ...]:
        return require_version, (platform.python_version(), importlib.util.MAGIC_NUMBER)


def require_version(python: str, bytecode_version: bytes) -> None:
    if bytecode_version != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError(
            f"a jitted function was pickled by value under Python {python}, whose bytecode Python "
            f"{platform.python_version()} cannot run; use one version, or put the function in a module"
        )


class _FunctionFinder(cloudpickle.Pickler):  # type: ignore[misc]
    """Rehearses a pickle, for the plain functions that go by value. Jitted ones will see to their own."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO())
        self.found: list[tuple[FunctionType, _Packed]] = []

    def reducer_override(self, value: object) -> Any:
        if _core.without_jit(value) is not value or (type(value) is np.ndarray and not value.dtype.hasobject):
            return object, ()
        reduced = super().reducer_override(value)
        if type(value) is FunctionType and reduced is not NotImplemented:
            self.found.append((value, _pack_code(value)))
        return reduced


def _pack_code(function: FunctionType) -> _Packed:
    code = function.__code__
    return _packed.get(code) or _packed.setdefault(
        code, (marshal.dumps(code), _source.text_around(code, function.__globals__))
    )


@functools.lru_cache(maxsize=4096)
def _unpack_code(marshalled: bytes, text: str | None) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    _packed.setdefault(code, (marshalled, text))
    if text is not None:
        _source.attach(code, text)
        _show_in_tracebacks(code.co_filename, text)
    return code


def _show_in_tracebacks(filename: str, text: str) -> None:
    """Unless that name means something else here. Without a time, `linecache` never finds an entry stale."""
    if filename not in ("<string>", "<stdin>") and not os.path.exists(filename):
        linecache.cache[filename] = len(text), None, list(io.StringIO(text)), filename
