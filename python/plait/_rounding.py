"""How far a compiled function's floats may be from the interpreter's, judging by what its code names."""

import contextlib
import dataclasses
import dis
import gc
import re
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from plait import _core
from plait._names import is_known_by_name
from plait._objects import Array, within

_REORDERED = re.compile(
    r"(nan)?(sum|prod|mean|var|std)|average|reduce(at)?|trace|trapezoid|(vector_|matrix_)?norm|einsum"
    r"|convolve|correlate|cov|corrcoef|histogram(2d|dd)?|(v|vec|tensor|multi_)?dot|inner|matmul|matvec"
    r"|vecmat|matrix_power|@=?"
)
_APPROXIMATED = re.compile(
    r"\*\*=?|(float_)?pow(er)?|cbrt|hypot|dist|angle|interp|(log|geom)space|sinc|i0|kaiser|hanning|hamming"
    r"|blackman|exp(2|m1)?|log(2|10|1p|addexp2?)?|(a|arc)?(sin|cos|tan)[h2]?|erfc?|l?gamma|scipy"
    # These make complex numbers.
    r"|c(single|double)|complex(64|128)?|i?[rh]?fft[2n]?|eig(vals)?|roots"
)
_CHOOSE_AMONG_ZEROS = re.compile(r"(a|f|nan)?(min|max)(imum)?|clip|ptp")
_LIBRARIES = sys.stdlib_module_names | {"numpy", "scipy"}
_NARROW_FLOATS = {"float16": np.float16, "half": np.float16, "float32": np.float32, "single": np.float32}

# Errors add up over a program, so no count of ULPs bounds them. The last quarter of the digits may differ.
_SHARE_OF_DIGITS_THAT_AGREE = 3 / 4
# The error of a sum that cancels is in proportion to its terms: this many epsilons of their norm.
_ERROR_OF_SUMS = 8


@dataclasses.dataclass(frozen=True)
class Rounding:
    is_allowed: bool
    zeros_keep_signs: bool
    epsilon: float  # Of the narrowest floats that take part.
    cancelled: float  # The size of the terms of a sum, if there is one.

    def allowance(self, values: Array) -> float:
        """How far each of these floats may be off."""
        if not self.is_allowed:
            return 0.0
        limits = np.finfo(values.dtype)
        epsilon = max(self.epsilon, float(limits.eps))
        largest = max(float(np.abs(values[np.isfinite(values)]).max(initial=0)), float(limits.tiny))
        return float(
            largest * epsilon**_SHARE_OF_DIGITS_THAT_AGREE + _ERROR_OF_SUMS * epsilon * self.cancelled
        )


def rounding_of(used: Iterable[Any], arguments: Iterable[Any], *, rounds_freely: bool) -> Rounding:
    """For a call that can use these objects, as `all_used` finds them."""
    words: set[str] = set()
    dtypes: set[Any] = set()
    for value in used:
        if isinstance(value, types.CodeType):
            words.update(value.co_names, _operators_in(value))
        elif isinstance(value, np.ndarray | np.generic | complex):
            dtypes.add(np.asarray(value).dtype)
        elif isinstance(value, str | np.dtype):
            words.add(str(value))
        elif callable(value) or isinstance(value, types.ModuleType):
            words.update(_names_of(value))
    dtypes.update(np.dtype(_NARROW_FLOATS[word]) for word in words & _NARROW_FLOATS.keys())

    reorders = any(map(_REORDERED.fullmatch, words))
    is_complex = any(dtype.kind == "c" for dtype in dtypes)
    is_allowed = rounds_freely or reorders or is_complex or any(map(_APPROXIMATED.fullmatch, words))
    return Rounding(
        is_allowed,
        zeros_keep_signs=not is_allowed and not any(map(_CHOOSE_AMONG_ZEROS.fullmatch, words)),
        epsilon=max((float(np.finfo(dtype).eps) for dtype in dtypes if dtype.kind in "fc"), default=0.0),
        cancelled=max(map(_norm, arguments), default=0.0) if reorders else 0.0,
    )


def _operators_in(code: types.CodeType) -> Iterator[str]:
    return (step.argrepr for step in dis.get_instructions(code) if step.opname == "BINARY_OP")


def _names_of(routine: Any) -> list[str]:
    name = str(getattr(routine, "__name__", ""))
    is_scipys = isinstance(routine, np.ufunc) and getattr(np, name, None) is not routine
    return [name.partition(".")[0], "scipy" if is_scipys else ""]


def _norm(value: Any) -> float:
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "fc":
        return 0.0
    sizes = np.abs(np.asarray(value)[np.isfinite(np.asarray(value))]).astype(np.float64)
    return float(np.hypot.reduce(sizes, initial=0.0))


def all_used(roots: Iterable[Any]) -> list[Any]:
    """What code may reach from these: parts, methods, captured values and the globals that it names."""
    return within(roots, _used_by)


def _used_by(value: Any) -> Iterable[Any]:
    if (function := _core.without_jit(value)) is not value:
        return (function,)
    if isinstance(value, types.FunctionType):
        return () if is_known_by_name(value) else _used_by_function(value)
    if isinstance(value, types.CodeType):
        return value.co_consts
    if isinstance(value, type):
        is_library = str(value.__module__).partition(".")[0] in _LIBRARIES
        return () if is_library else (*vars(value).values(), *value.__bases__)
    return () if isinstance(value, types.ModuleType) else gc.get_referents(value)


def _used_by_function(function: types.FunctionType) -> Iterator[Any]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    names = _names_within(function.__code__)
    values = [function.__globals__.get(name) for name in names]
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    # The list grows, by what may be read from each module in it.
    for value in values:
        if isinstance(value, types.ModuleType):
            members = (vars(value).get(name) for name in names)
            values += [member for member in members if not any(member is known for known in values)]
    yield from values


def _names_within(code: types.CodeType) -> set[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*map(_names_within, inner))
