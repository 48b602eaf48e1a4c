"""Which code is the program's own, and so which of its lines to name when something is not compiled."""

import os
from collections.abc import Sequence
from types import CodeType

from plait._errors import Failure
from plait.analysis._world import home_of

_OUR_FILES = os.path.dirname(__file__) + os.sep


def is_stand_in_code(code: CodeType) -> bool:
    """Whether it is Plait's own Python, whose lines would mean nothing to the user."""
    return code.co_filename.startswith(_OUR_FILES)


def _package_of(file: str) -> str:
    """The installed package that a file is in, or else the file."""
    folders = file.split(os.sep)
    within = [k for k, folder in enumerate(folders) if folder in ("site-packages", "dist-packages")]
    return folders[within[-1] + 1] if within else file


def is_programs_own(code: CodeType, entry: CodeType) -> bool:
    """Whether code is of no library, or else of the same one as the jitted function."""
    file = code.co_filename
    is_installed = home_of(file) != "program"
    return not is_stand_in_code(code) and (
        not is_installed or _package_of(file) == _package_of(entry.co_filename)
    )


def blame(traceback: Sequence[tuple[CodeType, int]], reason: str) -> Failure:
    """The innermost line of the program's own. If the cause lies in a library, the reason says which call."""
    entry = traceback[0][0]
    last = max((k for k, (code, _) in enumerate(traceback) if is_programs_own(code, entry)), default=0)
    code, line = traceback[last]
    reason = reason.removeprefix("builtins.")
    if libraries := [inner for inner, _ in traceback[last + 1 :] if not is_stand_in_code(inner)]:
        reason = f"{libraries[0].co_qualname}() is not compiled: within it, {reason}"
    return code.co_filename, line, reason
