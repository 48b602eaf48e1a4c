"""``plait run``: runs a script as Python would, and then reports on its jitted functions."""

import argparse
import atexit
import builtins
import contextlib
import importlib.machinery
import os
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from types import CodeType, ModuleType
from typing import NoReturn

from plait import _core
from plait._commands.files import replace_contents
from plait._commands.python_file import PythonFile
from plait._commands.run_report import RunReport


def register(parser: ArgumentParser) -> None:
    parser.description = "Runs a script, and then reports on each jitted function to standard error."
    parser.usage = "%(prog)s [-h] [--explain] [--html PAGE] SCRIPT [ARGUMENT ...]"
    parser.allow_abbrev = False
    parser.add_argument("--explain", action="store_true", help="also show what became of each line")
    parser.add_argument("--html", type=Path, metavar="PAGE", help="write the report there, as one HTML page")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT", help="and its own arguments")
    parser.set_defaults(run=run, json=False)


def run(arguments: Namespace) -> NoReturn:
    """The status and the output are the script's, so there is no outcome."""
    command = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not command:
        raise ValueError("run needs a script")
    code = PythonFile(command[0]).code()
    page = arguments.html and _checked(arguments.html)

    _core.start_profile()
    # That is after the script's threads have ended, and after its own handlers.
    atexit.register(_report, code.co_filename, page, arguments.explain, time.perf_counter(), os.getpid())
    sys.exit(_run_as_main(code, command))


def _checked(page: Path) -> Path:
    """Its absolute path, since the script may change folder. Complains now, and not after a long run."""
    if page.suffix == ".py":
        raise ValueError(f"{page}: --html takes the page to write, and this is a Python file")
    if page.is_dir():
        raise ValueError(f"{page}: --html takes the page to write, and this is a folder")
    if not page.parent.is_dir():
        raise ValueError(f"{page}: there is no folder {page.parent}")
    if not os.access(page if page.exists() else page.parent, os.W_OK):
        raise ValueError(f"{page}: it cannot be written")
    return page.absolute()


def _run_as_main(code: CodeType, argv: list[str]) -> int:
    """Unlike `runpy`, it leaves the script as ``__main__``, which its threads and its pickles may need."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", code.co_filename)
    vars(main).update(__file__=code.co_filename, __cached__=None, __loader__=loader, __builtins__=builtins)
    if sys.version_info < (3, 14):
        main.__annotations__ = {}
    sys.argv = argv
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(code.co_filename))
    try:
        exec(code, vars(main))
    except SystemExit:
        raise
    except BaseException as error:
        error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)  # Without this frame.
        sys.excepthook(type(error), error, error.__traceback__)
        return 128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _report(script: str, page: Path | None, explains: bool, start: float, process: int) -> None:
    seconds, traces = time.perf_counter() - start, _core.finish_profile()
    if os.getpid() != process:
        return  # The script has forked.
    report = RunReport(script, seconds, traces, explains=explains)
    if page is None:
        message = report.as_text()
    else:
        try:
            replace_contents(page, report.as_html().encode())
            message = f"plait: wrote {page}"
        except OSError as error:
            message = f"{report.as_text()}\nplait: {error.filename}: {error.strerror}"
    with contextlib.suppress(OSError, ValueError, AttributeError):  # The script may have closed it.
        sys.stdout.flush()
    print(message, file=sys.__stderr__)
