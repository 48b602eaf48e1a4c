"""The example call from which an export takes its types."""

import functools
import inspect
from collections.abc import Sequence
from types import FunctionType, MethodType
from typing import Any, NamedTuple, NoReturn

from plait import _core
from plait._errors import Failure, UnsupportedError


class Example(NamedTuple):
    function: Any  # The Python function underneath any `jit`, method or partial.
    arguments: dict[str, Any]  # One for each parameter.
    passed: set[str]  # The parameters that are neither defaults nor held by a method or a partial.

    def fail(self, failure: Failure | str) -> NoReturn:
        """``failure`` may be the text of a fault in the compiler."""
        if isinstance(failure, tuple):
            raise UnsupportedError(*failure)
        raise RuntimeError(
            f"a fault in Plait stopped the export of {self.function.__qualname__}(): {failure}"
        )


def bind_example(exporter: str, fn: Any, args: Sequence[Any]) -> Example:
    if not isinstance(args, tuple | list):
        raise TypeError(f"args must be a tuple of example arguments, not {type(args).__name__!r}")
    leading: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    while not isinstance(fn := _core.without_jit(fn), FunctionType):
        if isinstance(fn, functools.partial):
            fn, leading, keywords = fn.func, (*fn.args, *leading), fn.keywords | keywords
        elif isinstance(fn, MethodType):
            fn, leading = fn.__func__, (fn.__self__, *leading)
        elif callable(fn) and isinstance(_core.without_jit(type(fn).__call__), FunctionType):
            fn, leading = type(fn).__call__, (fn, *leading)
        else:
            raise TypeError(f"{exporter} needs a function written in Python, not {type(fn).__name__!r}")

    signature = inspect.signature(fn, follow_wrapped=False)
    try:
        bound = signature.bind(*leading, *args, **keywords)
    except TypeError as error:
        raise TypeError(f"args do not fit {fn.__qualname__}{signature}: {error}") from None
    captured = signature.bind_partial(*leading, **keywords).arguments
    passed = {name for name in bound.arguments if name not in captured}
    if inspect.getargs(fn.__code__).varargs in captured and args:
        raise TypeError(
            f"a partial of {fn.__qualname__}() is exported only if it leaves all of *args or none"
        )
    bound.apply_defaults()
    return Example(fn, dict(bound.arguments), passed)
