"""A program is the text of a module, so that all of it can be shrunk, and kept as a file.

It defines the function `f`, and `inputs(call)`, which gives the arguments by name for each of `CALLS`.
"""

import contextlib
import inspect
import math
import resource
from pathlib import Path

import numpy as np

from harness import define

CALLS = (0, 1)
_MOST_BYTES = 2**27


def draw(seed, shape, dtype, awkward=False):
    """Small whole numbers, on which floats are exact too. `awkward` mixes in the ends of the dtype."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    values = rng.integers(0 if dtype.kind in "ub" else -9, 2 if dtype.kind == "b" else 10, shape)
    values = np.array(values + 1j * rng.integers(-9, 10, shape) if dtype.kind == "c" else values, dtype)
    if awkward and dtype.kind in "iuf":
        is_float = dtype.kind == "f"
        ends = [np.nan, np.inf, -np.inf, -0.0] if is_float else [np.iinfo(dtype).min, np.iinfo(dtype).max]
        places = rng.random(shape) < min(0.3, 8 / max(values.size, 1))
        values[places] = rng.choice(np.array(ends, dtype), np.count_nonzero(places))
    return values


NAMES = {"np": np, "math": math, "contextlib": contextlib, "draw": draw}


def load(text, *, has_source=True):
    """The function `f`."""
    if has_source:
        return define(text, **NAMES).__globals__["f"]
    namespace = dict(NAMES)
    exec(compile(text, "<no source>", "exec"), namespace)
    return namespace["f"]


def arguments_of(function, call):
    inputs = function.__globals__["inputs"](call)
    return [inputs[name] for name in inspect.signature(function).parameters]


@contextlib.contextmanager
def little_memory():
    """Makes a vast array a `MemoryError`, before it can fill the machine."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    limit = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + _MOST_BYTES
    resource.setrlimit(
        resource.RLIMIT_AS, (limit if soft == resource.RLIM_INFINITY else min(limit, soft), hard)
    )
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


# The BLAS maps its buffers when it is first used, and ends the process if it cannot.
np.ones((300, 300)) @ np.ones((300, 300))
