"""What a caller can see of a call, and whether the contract lets two calls differ as they do."""

import contextlib
import ctypes
import dataclasses
import io
import platform
import re
import traceback
import warnings

import numpy as np

import plait
from fuzzer.program import arguments_of
from fuzzer.verdict import Verdict
from plait._differences import Differ
from plait._rounding import Rounding, all_used, rounding_of

SAME_BITS = Rounding(is_allowed=False, zeros_keep_signs=True, epsilon=0.0, cancelled=0.0)

_LIBM = ctypes.CDLL("libm.so.6")
_FE_INEXACT = {"x86_64": 0x20, "aarch64": 0x10}[platform.machine()]
# What can bring arrays of different memory orders together, which leaves the order of a result open.
_MIXES_ORDERS = re.compile(r"\.m?T\b|transpose|swapaxes|moveaxis|rot90|fortran|einsum|kron|window|broadcast")


@dataclasses.dataclass
class Outcome:
    arguments: list
    result: object = None
    error: Exception | None = None
    line: int | None = None
    printed: str = ""
    has_rounded: bool = False  # Whether any operation on floats was inexact.
    has_wild_cast: bool = False  # Whether a float was cast to an integer dtype that it does not fit.

    @property
    def memory(self):
        """The arguments, and the whole of the arrays that they are views of."""
        return self.arguments, [getattr(argument, "base", None) for argument in self.arguments]


def observe(function, call, run=None):
    """Calls `function`, or `run` in its place. A refusal and a fault in Plait are raised."""
    outcome = Outcome(arguments_of(function, call))
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        warnings.simplefilter("error", plait.CompilerBugWarning)
        _LIBM.feclearexcept(_FE_INEXACT)
        try:
            outcome.result = (run or function)(*outcome.arguments)
        except (plait.UnsupportedError, plait.CompilerBugWarning):
            raise
        except Exception as error:
            outcome.error, outcome.line = error, _line_of(error)
        outcome.has_rounded = bool(_LIBM.fetestexcept(_FE_INEXACT))
    outcome.printed = printed.getvalue()
    outcome.has_wild_cast = any("encountered in cast" in str(warning.message) for warning in warned)
    return outcome


def _line_of(error):
    """The innermost of a program's own, whose file names are in angle brackets."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename.endswith(">")]
    return lines[-1] if lines else None


def held_to_contract(text, function, want, got, *, rounds_freely):
    """The verdict on a compiled call, `got`."""
    verdict = Verdict.of(*["raised"] * bool(want.error))
    if not difference(text, want, got, SAME_BITS):
        return verdict
    rounding = rounding_of(all_used([function, want.arguments]), want.arguments, rounds_freely=rounds_freely)
    # If the interpreter has rounded nothing, then neither should a device or another order of terms.
    rounding = dataclasses.replace(rounding, is_allowed=rounding.is_allowed and want.has_rounded)
    found = difference(text, want, got, rounding)
    if found and (rounding.is_allowed or want.has_wild_cast):
        # A comparison or a cancellation can blow a last bit up to any size.
        return verdict | Verdict.of("undecided", detail=found.detail)
    return verdict | (found or Verdict.of("inexact"))


def difference(text, want, got, rounding):
    """None, or a verdict whose fault is the aspect in which two outcomes of a program first differ."""
    if type(want.error) is not type(got.error):
        return Verdict("exception", f"raised {got.error!r:.300}, expected {want.error!r:.300}")
    if want.line != got.line:
        return Verdict("line", f"raised {got.error!r:.300} at line {got.line}, expected line {want.line}")
    differ = Differ(rounding)
    with np.errstate(all="ignore"):
        found = (
            differ.in_objects("result", want.result, got.result)
            or differ.in_objects("arguments", want.memory, got.memory)
            or differ.in_sharing()
            or differ.in_text("printed", want.printed, got.printed)
        )
    if found:
        return Verdict(
            found.aspect, f"{found.output}: {found.compiled}, expected {found.plain}. {found.amount}"
        )
    if not _MIXES_ORDERS.search(text) and _in_c_order(want.result) - _in_c_order(got.result):
        return Verdict("order", "a result is not in C order")
    return None


def _in_c_order(result):
    items = enumerate(result if isinstance(result, tuple) else [result])
    return {k for k, item in items if isinstance(item, np.ndarray) and item.flags.c_contiguous}
