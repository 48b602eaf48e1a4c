"""Rehearsals of library calls on small stand-ins, and the state of random generators, for src/bindings."""

import contextlib
import functools
import sys
import traceback
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plait._isolation import is_from_signal, no_warnings
from plait._names import name_of

# What a vector and a matrix hold, by the names that the compiler's tables use. Every dtype can hold these.
_IDENTITY = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
_SAMPLES: dict[str, tuple[Any, Any]] = {
    # Valid as positions, quantiles and weights; positive definite; with real roots and eigenvalues.
    "plain": ([1, 1, 0], _IDENTITY),
    "distinct": ([1, 2, 3], _IDENTITY),
    # With complex roots and eigenvalues.
    "cyclic": ([1, 1, 1], [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    # With a negative eigenvalue.
    "reflection": ([1, 1, 0], [[0, 1, 0], [1, 0, 0], [0, 0, 1]]),
    "leading": ([1, 0, 0], _IDENTITY),
    "ones": ([1] * 3, [[1] * 3] * 3),
    "threes": ([3] * 3, [[3] * 3] * 3),
    "zeros": ([0] * 3, [[0] * 3] * 3),
    "nan": ([np.nan] * 3, [[np.nan] * 3] * 3),
}


def stand_in(dtype: np.dtype[Any], shape: Sequence[int], order: Sequence[int], sample: str) -> Any:
    """An array whose axes lie in memory as `order` lists them. It is broadcast along the others."""
    contents = np.array(
        _SAMPLES[sample if sample != "nan" or dtype.kind in "fc" else "plain"][len(shape) > 1]
    )
    contents = contents[tuple(slice(extent) for extent in shape[-2:])] if shape else contents[0]
    strides = [0] * len(shape)
    size = 1
    # Broadcasting loses elements, and matters only for the order of a result with several axes.
    if sample != "plain" or len(shape) == 1:
        order = [*order, *(axis for axis in range(len(shape)) if axis not in order)]
    for axis in reversed(order):
        strides[axis] = size * dtype.itemsize
        size *= max(shape[axis], 1)
    array = np.ndarray(shape, dtype, bytearray(size * dtype.itemsize), strides=strides)
    once = tuple(slice(None if stride else 1) for stride in strides)
    array[once] = np.broadcast_to(contents, shape)[once]
    return array


def private_generator(name: str) -> Any:
    """A `Generator` or a `RandomState` whose stream is nobody's."""
    return getattr(np.random, name)(np.random.PCG64(0))


def bookmark(generator: Any) -> Callable[[], None]:
    """A function that puts a generator back to where its stream is now. `None` means the global one."""
    if isinstance(generator, np.random.Generator):
        return functools.partial(setattr, generator.bit_generator, "state", generator.bit_generator.state)
    # Unlike its bit generator's state, this includes the second of a pair of normal deviates.
    legacy = np.random if generator is None else generator
    return functools.partial(legacy.set_state, legacy.get_state(legacy=False))


def rehearse(routine: Callable[..., Any], arguments: Sequence[Any], keywords: Sequence[str]) -> Any:
    """What the routine returns or raises, with no warning. The last arguments go by keyword."""
    if name_of(routine) == "numpy.random.seed":
        routine = np.random.RandomState().seed
    count = len(arguments) - len(keywords)
    special = sys.modules.get("scipy.special")
    special_errors = special.errstate(all="ignore") if special else contextlib.nullcontext()
    with no_warnings(), np.errstate(all="ignore"), special_errors:
        try:
            return routine(*arguments[:count], **dict(zip(keywords, arguments[count:], strict=True)))
        except Exception as error:
            if is_from_signal(error):
                raise
            return error


def forget_arguments(error: BaseException | None) -> None:
    """Empties the routine's frames in a traceback, since they hold views of memory that is soon freed."""
    outer = sys.exception()
    while error is not None and error is not outer:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__
