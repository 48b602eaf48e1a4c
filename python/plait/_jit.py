"""The decorator."""

import functools
import operator
import os
import re
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, TypeVar, cast, overload

from plait import _autoreload, _core, _forking
from plait._breaks.family import Entry, Family

_Function = TypeVar("_Function", bound=Callable[..., Any])

# The attribute in which a jitted function has the keywords of `compile_lazily`, for pickling.
OPTIONS = "_plait_options"

_forking.guard_forks()


def _device_number(device: object) -> int | None:
    """None for the CPU, and -1 for whichever Vulkan device is best."""
    if device == "cpu":
        return None
    if not isinstance(device, str) or not (match := re.fullmatch(r"vulkan(?::([0-9]{1,4}))?", device)):
        raise ValueError(
            f"unknown device {device!r}; use 'cpu', 'vulkan', or the id of one of plait.devices()"
        )
    return int(match[1] or -1)


def compile_lazily(fn: Any, **options: Any) -> Any:
    if isinstance(fn, staticmethod | classmethod):
        return type(fn)(compile_lazily(fn.__func__, **options))
    if isinstance(fn, MethodType):
        return MethodType(compile_lazily(fn.__func__, **options), fn.__self__)
    if not callable(fn):
        raise TypeError(f"jit needs a function, not {type(fn).__name__!r}; its options are keywords")
    if os.environ.get("PLAIT_DISABLE", "0") not in ("", "0"):
        return fn
    _autoreload.teach_ipython()
    jitted = dispatcher_for(fn, **options)
    setattr(jitted, OPTIONS, options)
    return jitted


def pass_for(dispatcher: Callable[..., Any], function: FunctionType) -> Any:
    # With these, `inspect` sees whether it is a generator or a coroutine.
    copied = (*functools.WRAPPER_ASSIGNMENTS, "__code__", "__defaults__", "__kwdefaults__")
    return functools.update_wrapper(dispatcher, function, copied)


def dispatcher_for(
    fn: Any,
    *,
    strict: bool = False,
    fastmath: bool = False,
    device: int | None = None,
    cache: bool = True,
    warns: bool = True,
) -> Any:
    """Without ``warns``, it gives no `FallbackWarning`."""
    function = _core.without_jit(fn)
    entry = Entry(
        Family(function, strict=strict, fast_math=fastmath, device=device, cache=cache, warns=warns)
    )
    if isinstance(function, FunctionType):
        return pass_for(_core.make_dispatcher(function, entry, strict, fastmath, device, cache), function)

    @functools.wraps(function, updated=())
    def uncompiled(*args: Any, **kwargs: Any) -> Any:
        entry.declined(
            ("<unknown>", 0, f"it is a {type(function).__name__}, not a function written in Python")
        )
        return function(*args, **kwargs)

    return uncompiled


@overload
def jit(
    fn: _Function, *, strict: bool = False, device: str = "cpu", fastmath: bool = False, cache: bool = True
) -> _Function: ...
@overload
def jit(
    fn: None = None, *, strict: bool = False, device: str = "cpu", fastmath: bool = False, cache: bool = True
) -> Callable[[_Function], _Function]: ...
def jit(
    fn: _Function | None = None,
    *,
    strict: bool = False,
    device: str = "cpu",
    fastmath: bool = False,
    cache: bool = True,
) -> _Function | Callable[[_Function], _Function]:
    """Compile a function, and the functions that it calls, when it is first called.

    Args:
        fn: The function. Leave it out to pass options: ``@jit(strict=True)``.
        strict: Raise `UnsupportedError` for what cannot be compiled. Otherwise just that part runs in
            the interpreter, and `explain` lists it.
        device: Where the array work runs: ``"cpu"``, ``"vulkan"`` for the best GPU there is, or the id of one
            of `devices`. If there is no such device, the first call raises `RuntimeError`.
        fastmath: Let a product and a sum be rounded once, together, which changes the last bits.
        cache: Keep compiled code on disk, for other processes to use. It is never stale.
    """
    number = _device_number(device)

    def decorate(function: _Function) -> _Function:
        return cast(
            "_Function",
            compile_lazily(
                function, strict=bool(strict), fastmath=bool(fastmath), device=number, cache=bool(cache)
            ),
        )

    return decorate if fn is None else decorate(fn)


def get_num_threads() -> int:
    """How many threads share a large loop. At first ``PLAIT_NUM_THREADS``, or else the number of CPUs."""
    return _core.thread_count()


def set_num_threads(n: int) -> None:
    """Set how many threads share a large loop, for the whole process. Results do not depend on it."""
    _core.set_thread_count(operator.index(n))
