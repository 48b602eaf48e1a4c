"""Which names the rest of a frame uses, from its bytecode alone.

Answers are sound: a set may hold a name too many, never one too few.
"""

import dataclasses as _dataclasses
import operator as _operator
import types as _types

from plait import _core, _isolation

__all__ = ["UsedNames", "used_names"]


@_dataclasses.dataclass(frozen=True, slots=True)
class UsedNames:
    """What the paths from one instruction use."""

    reads: frozenset[str]
    """Local, cell and free variables that some path reads before writing them."""
    writes: frozenset[str]
    """Local, cell and free variables that some path stores or deletes."""
    globals: frozenset[str]
    """Global and builtin names that some path loads, stores or deletes."""
    cells: frozenset[str]
    """All cell and free variables of the code, which other functions can reach at any time."""


def used_names(code: _types.CodeType, offset: int, stop: int | None = None) -> UsedNames:
    """Looks at every path that starts at the instruction at byte ``offset``, that instruction included.

    ``offset`` may be any ``f_lasti``: one in an inline cache means the instruction that owns it. With
    ``stop``, a path ends on reaching any offset that is at least ``stop``.

    Raises ``ValueError`` for an odd or out-of-range offset, a negative ``stop``, or an unknown opcode.
    """
    if not isinstance(code, _types.CodeType):
        raise TypeError(f"expected a code object, got {type(code).__name__}")
    analysis, size, cells = _analyses.get(code) or _analyze(code)
    offset = _operator.index(offset)
    stop = size if stop is None else _operator.index(stop)
    if offset % 2 or not 0 <= offset < size:
        raise ValueError(f"offset {offset} is not an even number from 0 to {size - 2}")
    if stop < 0:
        raise ValueError(f"stop {stop} is negative")
    return UsedNames(*analysis.used_names(offset, min(stop, size)), cells)


# The analysis, the size in bytes and the cells of a code object.
_Entry = tuple[_core.BytecodeNames, int, frozenset[str]]

_analyses: _isolation.CodeNotes[_Entry] = _isolation.CodeNotes()


def _analyze(code: _types.CodeType) -> _Entry:
    entry = _core.BytecodeNames(code), len(code.co_code), frozenset(code.co_cellvars + code.co_freevars)
    return _analyses.setdefault(code, entry)
