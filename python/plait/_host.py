"""Answers to the compiler's questions about Python and NumPy. Called from src/bindings."""

import abc
import collections
import dataclasses
import enum
import functools
import inspect
import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait import _stand_ins
from plait._blame import blame as blame
from plait._blame import is_stand_in_code as is_stand_in_code
from plait._breaks.codes import tidy_traceback as tidy_traceback
from plait._isolation import is_from_signal as is_from_signal
from plait._names import INDEXER_NAMES, is_known_by_name, name_of
from plait._names import look_up as look_up

# The context variable behind `numpy.errstate`, which NumPy does not export.
ERROR_STATE = sys.modules["numpy._core._multiarray_umath"]._extobj_contextvar

_major, _minor = map(int, np.__version__.split(".")[:2])
NUMPY_VERSION = 100 * _major + _minor
VERSIONS = f"Python {sys.version}, NumPy {np.__version__}"

ENUM = enum.Enum
STAND_INS_MODULE = _stand_ins
VECTORIZE = np.vectorize
FIELD = dataclasses.Field
PARTIAL = functools.partial
INDEXERS = tuple(getattr(np, name) for name in INDEXER_NAMES)

# The members of classes that are understood: the name of each sort, and a function that gives its parts.
DESCRIPTORS: dict[type, tuple[str, Callable[[Any], tuple[object, ...]]]] = {
    property: ("property", operator.attrgetter("fget", "fset")),
    staticmethod: ("staticmethod", lambda member: (member.__func__,)),
    classmethod: ("classmethod", lambda member: (member.__func__,)),
    functools.cached_property: ("cached_property", lambda member: (member.func,)),
    type(vars(collections.namedtuple("Any", "field"))["field"]): (
        "field",
        lambda member: member.__reduce__()[1][:1],
    ),
    types.MemberDescriptorType: ("slot", lambda member: ()),
}

# A weak operand is Python's int, float or complex.
_Operand = np.dtype[Any] | type


class Declined(Exception):
    """The question is about something that is not compiled. The message says what."""


class Failure:
    """An exception that NumPy raises, for compiled code to raise in its turn."""

    def __init__(self, exception: str, message: str) -> None:
        self.exception = exception
        self.message = message


def require_plain_globals(function: Any) -> None:
    if type(function.__globals__) is not dict or type(function.__builtins__) is not dict:
        raise Declined(f"the globals of {function.__qualname__}() are no plain dict")


# Their objects are there to be changed by another thread, which compiled code would not see.
_SHARED_BY_THREADS = ("asyncio", "concurrent", "multiprocessing", "queue", "threading")


def describe(value: object) -> str:
    """What an input is, for saying that it is not compiled."""
    if type(value) is np.ndarray:
        dtype = value.dtype
        alias = "" if dtype.type.__name__ == dtype.name else f" ({dtype.type.__name__})"
        return f"an array of {dtype}{alias} and rank {value.ndim}"
    if type(value) is int:
        return "an int of more than 64 bits"
    if type(value) in (tuple, str):
        return f"a very long or deeply nested {type(value).__name__}"
    # The program's own `__getattr__` might do anything.
    is_named = callable(value) and not hasattr(type(value), "__getattr__")
    if is_named and isinstance(name := getattr(value, "__name__", None), str):
        return f"the callable {name}"
    return f"an object of type {type(value).__qualname__}"


def classify(value: Any, is_plain_class: bool = False) -> tuple[str, str]:
    """The category and the name of a module, a class or a callable."""
    if isinstance(value, types.ModuleType):
        return "module", value.__name__
    # An enumeration has constants for attributes, as a module has.
    if _is_plain_enum(value if isinstance(value, type) else type(value)):
        return ("module", value.__name__) if isinstance(value, type) else ("member", type(value).__name__)
    if isinstance(value, type) and issubclass(value, BaseException):
        return "exception", value.__qualname__
    if (
        isinstance(value, types.FunctionType)
        and str(value.__module__).partition(".")[0] in _SHARED_BY_THREADS
    ):
        return "opaque", describe(value)
    if isinstance(value, types.FunctionType) and not is_known_by_name(value):
        return "function", value.__qualname__
    if is_plain_class and _is_users(value):
        return "abstract" if inspect.isabstract(value) else "class", value.__name__
    if value is tuple.__new__:
        return "builtin", "builtins.tuple.__new__"
    if name := name_of(value):
        return "builtin", name
    return "opaque", describe(value)


def _is_plain_enum(cls: type) -> bool:
    """Whether ``cls`` is an enumeration of nothing but members, which are plain or small ints."""
    if not issubclass(cls, enum.Enum) or cls.__bases__ not in ((enum.Enum,), (enum.IntEnum,)):
        return False
    if any(isinstance(member, int) and member.bit_length() > 63 for member in cls):
        return False
    own = (member for name, member in vars(cls).items() if member is not getattr(cls.__base__, name, None))
    methods = (member for member in own if isinstance(member, types.FunctionType | property))
    return all(getattr(method, "__module__", None) == "enum" for method in methods)


def _is_users(cls: type) -> bool:
    """Whether calling a class makes an instance in the usual way, by code that is not NumPy's."""
    if cls is types.SimpleNamespace:
        return True
    return type(cls) in (type, abc.ABCMeta) and cls.__module__.partition(".")[0] not in ("numpy", "types")


def attribute_names(instance: Any) -> tuple[Any, ...]:
    """Those in an instance's ``__dict__``, and those of its slots, which may be empty."""
    members = (
        item for cls in type(instance).__mro__ if "__slots__" in vars(cls) for item in vars(cls).items()
    )
    slots = (name for name, member in members if isinstance(member, types.MemberDescriptorType))
    return *getattr(instance, "__dict__", ()), *slots


def holds_constants(owner: object) -> bool:
    """Whether a module's numbers, or a function's defaults, are constants and not a program's settings."""
    if isinstance(owner, types.FunctionType):
        # Defaults are also a way to capture values: `lambda x, k=k: ...`.
        return not owner.__code__.co_flags & inspect.CO_NESTED and owner.__code__.co_name != "<lambda>"
    return getattr(owner, "__name__", None) in ("numpy", "math", "cmath")


def remake_partial(
    sort: str, callee: Any, arguments: Sequence[object], keywords: Sequence[str], values: Sequence[object]
) -> object:
    if sort == "method" and isinstance(callee, types.FunctionType) and is_stand_in_code(callee.__code__):
        return getattr(arguments[0], callee.__name__)  # Of the real set or queue.
    if sort == "method":
        return types.MethodType(callee, *arguments)
    return functools.partial(callee, *arguments, **dict(zip(keywords, values, strict=True)))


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


def is_subclass(derived: type, base: type) -> bool:
    # Any other metaclass may look at the instance, and not only at its type.
    if type(base) not in (type, abc.ABCMeta):
        raise Declined(f"isinstance is not compiled for {base}")
    return issubclass(_stand_ins.original_of(derived), _stand_ins.original_of(base))


def join(parts: Sequence[object]) -> str:
    return "".join(map(format, parts))


def floating_errors_are_quiet() -> bool:
    """Whether all that NumPy would do about a floating-point error is to warn."""
    return set(np.geterr().values()) <= {"ignore", "warn"}
