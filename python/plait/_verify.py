"""Runs a function plain and compiled, and compares all that its caller can see."""

import contextlib
import dataclasses
import functools
import inspect
import io
import itertools
import random
import types
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from plait import _core
from plait._differences import Differ, Difference
from plait._jit import jit
from plait._objects import copy_all, is_random_generator, restore, state_of, within
from plait._rounding import all_used, rounding_of

# How many items of a generator that is returned are compared. It may have no end.
_MAX_YIELDED = 10_000


class Comparison:
    """What `verify` has found. It is true if the two calls agree, and `str` tells how they do or do not."""

    def __init__(self, output: str | None, text: str) -> None:
        self._output = output
        self._text = text

    @property
    def output(self) -> str | None:
        """The first output that differs, such as ``"result[1]['x'][3, 4]"``; None if they all agree."""
        return self._output

    def __bool__(self) -> bool:
        return self._output is None

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Comparison: {self._text}>"


@dataclasses.dataclass
class _Outcome:
    arguments: dict[str, Any]
    result: Any = None
    error: Exception | None = None
    printed: str = ""


def verify(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Comparison:
    """Call a function in the interpreter and compiled, each on its own copy of the arguments, and compare.

    Compared are the results, the writes to arguments, the types of exceptions, what is printed, and which
    outputs are the same object or share memory. Floats must have the same bits, unless the function uses
    something that Plait may round differently.

    Args:
        fn: A plain function, or a jitted one, whose options are then kept.
        *args: Its arguments, which are left as they are.
        **kwargs: Likewise.
    """
    if not callable(fn):
        raise TypeError(f"verify needs a function, not {type(fn).__name__!r}")
    if isinstance(fn, types.MethodType):
        return verify(fn.__func__, fn.__self__, *args, **kwargs)
    if isinstance(fn, functools.partial):
        return verify(fn.func, *fn.args, *args, **fn.keywords | kwargs)

    function = _core.without_jit(fn)
    is_jitted = function is not fn
    used = all_used([function, args, kwargs])
    outcomes = []
    for version in (function, fn if is_jitted else jit(fn)):
        with _same_random_numbers(used):
            outcomes.append(_run(version, function, args, kwargs))
    with np.errstate(all="ignore"):
        options = _core.statistics(fn) if is_jitted else None
        rounds_freely = options is not None and (options["fast_math"] or options["device"] != "cpu")
        differ = Differ(rounding_of(used, within([args, kwargs]), rounds_freely=rounds_freely))
        difference = _first_difference(differ, *outcomes)

    name = f"{getattr(function, '__qualname__', type(function).__name__)}()"
    if difference is not None:
        return Comparison(difference.output, _describe(name, difference))
    error = outcomes[0].error
    manner = "exactly" if differ.is_exact else "within rounding"
    both = "" if error is None else f"; both raise {type(error).__name__}"
    return Comparison(None, f"{name} plain and compiled agree {manner}{both}")


@contextlib.contextmanager
def _same_random_numbers(used: Iterable[Any]) -> Iterator[None]:
    """Puts back the state of each generator that is no argument, and so is not copied."""
    states = [(value, state_of(value)) for value in used if is_random_generator(value)]
    pythons, numpys = random.getstate(), np.random.get_state(legacy=False)
    try:
        yield
    finally:
        for generator, state in states:
            restore(generator, state)
        random.setstate(pythons)
        np.random.set_state(numpys)


def _run(
    version: Callable[..., Any], function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> _Outcome:
    copies = copy_all([*args, *kwargs.values()])
    args, kwargs = tuple(copies[: len(args)]), dict(zip(kwargs, copies[len(args) :], strict=True))
    try:
        outcome = _Outcome(inspect.signature(function, follow_wrapped=False).bind(*args, **kwargs).arguments)
    except (TypeError, ValueError):
        outcome = _Outcome({str(position): value for position, value in enumerate(args)} | kwargs)

    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        # Compiled code does not issue NumPy's, and a filter could make them errors.
        warnings.filterwarnings("ignore", category=RuntimeWarning)
        try:
            outcome.result = version(*args, **kwargs)
            if isinstance(outcome.result, types.GeneratorType):
                outcome.result = list(itertools.islice(outcome.result, _MAX_YIELDED))
        except Exception as error:
            outcome.result, outcome.error = None, error
    outcome.printed = printed.getvalue()
    return outcome


def _first_difference(differ: Differ, plain: _Outcome, compiled: _Outcome) -> Difference | None:
    if type(plain.error) is not type(compiled.error):
        errors = (plain.error, compiled.error)
        return Difference("exception", "type", *(f"{type(e).__name__}: {e}" if e else "none" for e in errors))
    difference = differ.in_objects("result", plain.result, compiled.result)
    for name, value in plain.arguments.items():
        difference = difference or differ.in_objects(f"argument {name}", value, compiled.arguments[name])
    return (
        difference or differ.in_sharing() or differ.in_text("printed output", plain.printed, compiled.printed)
    )


def _describe(name: str, difference: Difference) -> str:
    lines = [
        f"{name} plain and compiled differ in {difference.output} ({difference.aspect})",
        f"  plain:    {difference.plain}",
        f"  compiled: {difference.compiled}",
    ]
    return "\n".join([*lines, f"  off by:   {difference.amount}"] if difference.amount else lines)
