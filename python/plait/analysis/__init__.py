"""The analyses that the compiler runs, for use on their own."""

import typing as _typing

from plait import _lazy

if _typing.TYPE_CHECKING:
    from plait.analysis import bytecode, calls, loops, source
else:
    __getattr__, __dir__ = _lazy.members(
        __name__, bytecode="bytecode", calls="calls", loops="loops", source="source"
    )

__all__ = ["bytecode", "calls", "loops", "source"]
