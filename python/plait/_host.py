"""Answers to the compiler's questions about Python and NumPy. Called from src/bindings."""

import abc
import ast
import dataclasses
import inspect
import sys
import types
from collections.abc import Sequence
from typing import Any

import numpy as np

from plait import _source
from plait._names import is_known_by_name, look_up, name_of

# The context variable behind `numpy.errstate`, which NumPy does not export.
ERROR_STATE = sys.modules["numpy._core._multiarray_umath"]._extobj_contextvar

NUMPY_VERSION = 100 * np.lib.NumpyVersion(np.__version__).major + np.lib.NumpyVersion(np.__version__).minor

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

# A weak operand is Python's int, float or complex.
_Operand = np.dtype[Any] | type


class Declined(Exception):
    """The question is about something that is not compiled. The message says what."""


@dataclasses.dataclass
class Failure:
    """An exception that NumPy raises, for compiled code to raise in its turn."""

    exception: str
    message: str


def definition(function: Any) -> ast.FunctionDef:
    """The verified source of a function."""
    name = function.__qualname__
    if function.__code__.co_flags & _SUSPENDS:
        raise Declined(f"{name}() is a generator or a coroutine, which is not compiled")
    if type(function.__globals__) is not dict or type(function.__builtins__) is not dict:
        raise Declined(f"the globals of {name}() are no plain dict")
    try:
        return _source.read_function(function.__code__, function.__globals__)
    except _source.SourceUnavailable as error:
        raise Declined(f"{name}() has no usable source: {error.reason}") from None
    except RecursionError:
        raise Declined(f"the source of {name}() is nested too deeply") from None


def describe(value: object) -> str:
    """What an input is, for saying that it is not compiled."""
    if type(value) is np.ndarray:
        dtype = value.dtype
        alias = "" if dtype.type.__name__ == dtype.name else f" ({dtype.type.__name__})"
        return f"an array of {dtype}{alias} and rank {value.ndim}"
    if type(value) is int:
        return "an int of more than 64 bits"
    if type(value) in (tuple, list, str):
        return f"a very long or deeply nested {type(value).__name__}"
    if callable(value) and isinstance(getattr(value, "__name__", None), str):
        return f"the callable {value.__name__}"
    return f"an object of type {type(value).__qualname__}"


def classify(value: Any) -> tuple[str, str]:
    """The category and the name of a module or a callable."""
    if isinstance(value, types.ModuleType):
        return "module", value.__name__
    if isinstance(value, type) and issubclass(value, BaseException):
        return "exception", value.__qualname__
    if isinstance(value, types.FunctionType) and not is_known_by_name(value):
        return "function", value.__qualname__

    if name := name_of(value):
        return "builtin", name
    return "opaque", describe(value)


def holds_constants(module: types.ModuleType) -> bool:
    """Whether the numbers in a module are constants such as ``pi``, as against a program's settings."""
    return module.__name__ in ("numpy", "math", "cmath")


def distance_from_end(function: types.FunctionType, parameter: str) -> int:
    """1 for the last positional parameter, 2 for the one before...; 0 for one that is keyword-only."""
    code = function.__code__
    return max(code.co_argcount - code.co_varnames.index(parameter), 0)


def resolve(
    name: str,
    inputs: Sequence[_Operand],
    out: np.dtype[Any] | None,
    dtype: np.dtype[Any] | None,
    reduces: bool,
) -> tuple[np.dtype[Any], ...] | Failure:
    """The dtypes of the loop that a ufunc would use."""
    ufunc = getattr(np, name)
    try:
        if reduces:
            signature = (dtype, None, None)
            loop = ufunc.resolve_dtypes(
                (out, *inputs, None), signature=signature, casting="unsafe", reduction=True
            )
        else:
            signature = (None,) * ufunc.nin + (dtype,) * ufunc.nout
            loop = ufunc.resolve_dtypes((*inputs, *(out,) * ufunc.nout), signature=signature)
    except TypeError as error:
        return _failure(error)
    # Some loops are declared with `longlong`, which is another type than `int64` of the same layout.
    return tuple(np.dtype(member.str) for member in loop)


def _failure(error: TypeError) -> Failure:
    """NumPy's subclasses of `TypeError` take its own objects, so compiled code makes them with `remake`."""
    kind = type(error)
    if kind is TypeError:
        return Failure("builtins.TypeError", str(error))
    _UFUNC_ERRORS[str(error)] = error.__reduce__()
    return Failure(f"{__name__}.remake", str(error))


_UFUNC_ERRORS: dict[str, Any] = {}


def remake(message: str) -> Any:
    """A new exception like the one that `resolve` met with this message."""
    kind, arguments, *_ = _UFUNC_ERRORS[message]
    return kind(*arguments)


def result_type(operands: Sequence[_Operand]) -> np.dtype[Any]:
    return np.result_type(*(operand() if isinstance(operand, type) else operand for operand in operands))


def parse_dtype(text: str) -> np.dtype[Any]:
    try:
        return np.dtype(text)
    except (TypeError, ValueError, SyntaxError):
        raise Declined(f"{text!r} is no dtype") from None


def is_subclass(derived: str, base: str) -> bool:
    cls = look_up(base)
    # Any other metaclass may look at the instance, and not only at its type.
    if type(cls) not in (type, abc.ABCMeta):
        raise Declined(f"isinstance is not compiled for {base}")
    return issubclass(look_up(derived), cls)


def join(parts: Sequence[object]) -> str:
    return "".join(map(format, parts))


def floating_errors_are_quiet() -> bool:
    """Whether all that NumPy would do about a floating-point error is to warn."""
    return set(np.geterr().values()) <= {"ignore", "warn"}


def is_indexer(value: object) -> bool:
    return name_of(value) is not None
