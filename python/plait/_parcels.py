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
import weakref
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from plait import _core, _pickling, _source

_Packed = tuple[bytes, str | None]  # The code, and its source.

# By `id`. It is noted once, since `marshal` does not give the same bytes each time.
_packed: dict[int, _Packed] = {}


def pack(jitted: object) -> tuple[str, bytes, bytes]:
    """The arguments of `unpack`."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump(jitted)
    pickler.dump(pickler.attributes)
    return platform.python_version(), importlib.util.MAGIC_NUMBER, file.getvalue()


def unpack(python: str, bytecode_version: bytes, contents: bytes) -> object:
    if bytecode_version != importlib.util.MAGIC_NUMBER:
        raise pickle.UnpicklingError(
            f"a jitted function was pickled by value under Python {python}, whose bytecode Python "
            f"{platform.python_version()} cannot run; use one version, or put the function in a module"
        )
    unpickler = pickle.Unpickler(io.BytesIO(contents))
    jitted = unpickler.load()
    # Once more, since a recursive function has been jitted before all of it had arrived.
    for each, attributes in unpickler.load():
        _pickling.set_attributes(each, attributes)
    return jitted


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.attributes: list[tuple[object, object]] = []  # Of each jitted function that goes by value.
        self._globals: dict[
            int, dict[str, Any]
        ] = {}  # By the `id` of the code, whose source they may lead to.

    def reducer_override(self, value: object) -> Any:
        if (function := _core.without_jit(value)) is not value:
            if (reduced := _pickling.reduce_by_name(value)) is None:
                reduced = _pickling.reduce_around(value, function)
                self.attributes.append((value, reduced[2]))
            return reduced
        if type(value) is CodeType:
            return _unpack_code, _packed.get(id(value)) or self._pack_code(value)
        if type(value) is FunctionType:
            self._globals[id(value.__code__)] = value.__globals__
        return super().reducer_override(value)

    def _pack_code(self, code: CodeType) -> _Packed:
        return _note(code, (marshal.dumps(code), _source.text_around(code, self._globals.get(id(code), {}))))


def _note(code: CodeType, packed: _Packed) -> _Packed:
    weakref.finalize(code, _packed.pop, id(code), None)
    return _packed.setdefault(id(code), packed)


@functools.lru_cache(maxsize=4096)
def _unpack_code(marshalled: bytes, text: str | None) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    _note(code, (marshalled, text))
    if text is not None:
        _source.attach(code, text)
        _show_in_tracebacks(code.co_filename, text)
    return code


def _show_in_tracebacks(filename: str, text: str) -> None:
    """Unless that name means something else here. Without a time, `linecache` never finds an entry stale."""
    if filename not in ("<string>", "<stdin>") and not os.path.exists(filename):
        linecache.cache[filename] = len(text), None, list(io.StringIO(text)), filename
