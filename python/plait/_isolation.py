"""Keeps the compiler's own Python from disturbing the program's warnings and signals."""

import contextlib
import functools
import threading
import warnings
import weakref
from collections.abc import Iterator
from types import CodeType
from typing import Any, Generic, TypeVar

_Note = TypeVar("_Note")


class _InThisThread:
    """A pattern for a warning's message, which matches by who is asking."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def match(self, message: str) -> bool:
        return threading.get_ident() == self._thread


@contextlib.contextmanager
def no_warnings() -> Iterator[None]:
    """Unlike `warnings.catch_warnings`, leaves alone what other threads do meanwhile."""
    filters: Any = warnings.filters
    entry = ("ignore", _InThisThread(), Warning, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        with contextlib.suppress(ValueError):
            filters.remove(entry)


def is_from_signal(error: BaseException) -> bool:
    """Whether a signal's handler has raised it. That can happen at any line, and is no fault of the line."""
    import signal
    import traceback

    handlers = {_code_of(signal.getsignal(number)) for number in signal.valid_signals()}
    return any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__))


def _code_of(handler: Any) -> object:
    while isinstance(handler, functools.partial):
        handler = handler.func
    if not callable(handler):
        return None
    return getattr(handler, "__code__", None) or getattr(type(handler).__call__, "__code__", None)


class CodeNotes(Generic[_Note]):
    """Something for each of some code objects, by identity, for as long as it lives.

    Hashing one would take as long as it is. No Python runs when it dies, or a Ctrl-C just then would be lost.
    """

    def __init__(self) -> None:
        self._notes: dict[int, tuple[_Note, object]] = {}

    def get(self, code: CodeType) -> _Note | None:
        return self._notes.get(id(code), (None,))[0]

    def setdefault(self, code: CodeType, note: _Note) -> _Note:
        forget = functools.partial(self._notes.pop, id(code))
        return self._notes.setdefault(id(code), (note, weakref.ref(code, forget)))[0]
