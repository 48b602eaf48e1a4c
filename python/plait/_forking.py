"""What a `fork` must wait for in Python. For the rest, see src/runtime/compiling.h."""

import importlib
import os
import sys

_IMPORTED_BY_A_FIRST_CALL = ("plait._host", "plait._library")


def _finish_imports() -> None:
    """A child would wait for ever for a module that another thread was importing."""
    if len(sys._current_frames()) > 1:
        for name in _IMPORTED_BY_A_FIRST_CALL:
            importlib.import_module(name)


def guard_forks() -> None:
    os.register_at_fork(before=_finish_imports)
