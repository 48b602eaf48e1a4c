"""Calls a function, and reports what became of each of its lines."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from types import CodeType, MethodType
from typing import Any

from plait import _core
from plait._blame import blame, is_programs_own
from plait._errors import Failure
from plait._jit import dispatcher_for
from plait._report import Break, Kernel, LibraryCall, Place, Remark, Report, Transfers


def _by_line(failures: Iterable[Failure]) -> list[Break]:
    """One break a line, with each of its reasons."""
    reasons: dict[Place, dict[str, None]] = {}
    for file, line, reason in failures:
        # A part of an expression may have been given a variable, whose name would mean nothing.
        reasons.setdefault(Place(file, line), {})[re.sub(r"'\.t\d+'", "a value here", reason)] = None
    return [Break(place, "; ".join(reasons[place])) for place in sorted(reasons)]


def explain(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Report:
    """Call a function once, compiled, and report what was compiled, fused and threaded, and what was not.

    The call has its usual effects, and an exception that it raises is passed on.

    Args:
        fn: A plain function, or a jitted one, whose options and compiled code are then used.
        *args: Its arguments.
        **kwargs: Likewise.
    """
    if not callable(fn):
        raise TypeError(f"explain needs a function, not {type(fn).__name__!r}")
    if isinstance(fn, MethodType):
        return explain(fn.__func__, fn.__self__, *args, **kwargs)
    if isinstance(fn, functools.partial):
        return explain(fn.func, *fn.args, *args, **fn.keywords | kwargs)

    function = _core.without_jit(fn)
    trace = _core.trace(fn if function is not fn else dispatcher_for(fn, warns=False), args, kwargs)
    name = getattr(function, "__qualname__", type(function).__name__)
    return report_on(trace, name, getattr(function, "__code__", None))


def report_on(trace: "_core._Trace", name: str, entry: CodeType | None) -> Report:
    """``entry`` is the code of the function that was called."""

    def own(places: Sequence[tuple[CodeType, int]]) -> list[Place]:
        kept = ((code, line) for code, line in places if is_programs_own(code, entry or code))
        return sorted({Place(code.co_filename, line) for code, line in kept})

    def remarks(notes: Iterable[tuple[Sequence[tuple[CodeType, int]], str]]) -> list[Remark]:
        distinct = dict.fromkeys(Remark(tuple(own(places)), reason) for places, reason in notes)
        return [remark for remark in distinct if remark.places]

    failures = [*trace["breaks"], *(failure for plan in trace["plans"] for failure in plan.origin.breaks)]
    calls = {
        LibraryCall(Place(*blame(traceback, "")[:2]), name) for traceback, name in trace["library_calls"]
    }
    codes = [*filter(None, [entry]), *(plan.origin.code for plan in trace["plans"])]
    return Report(
        name=name,
        functions=[code for code in codes + [code for code, _ in trace["lines"]] if own([(code, 0)])],
        compiled=set(own(trace["lines"])),
        breaks=_by_line(failures),
        overflows=sorted({Place(*blame(traceback, "")[:2]) for traceback in trace["overflows"] if traceback}),
        library_calls=sorted(calls),
        kernels=[Kernel(tuple(own(places)), *facts) for places, *facts in trace["kernels"]],
        not_fused=remarks(trace["not_fused"]),
        on_cpu=remarks(trace["on_cpu"]),
        transfers=Transfers(*trace["transfers"]),
        temporaries=trace["temporaries"],
        cache_hit=not trace["has_compiled"] and bool(trace["lines"]),
    )
