"""Arrays of every dtype and layout, and a way to check one line of NumPy on them."""

import functools

import numpy as np

from harness import check, define

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16"]
# One of each kind, and both sides of NumPy's widening of small integers.
SOME_DTYPES = ["?", "i1", "u2", "i8", "f4", "c16"]
LAYOUTS = ["C", "F", "strided", "reversed", "rotated", "broadcast"]


def sample(*shape, dtype="f8", layout="C"):
    """Small whole numbers with repeats and zeros among them, so that sums are exact in any order."""
    random = np.random.default_rng(shape)
    numbers = random.integers(0 if np.dtype(dtype).kind in "ub" else -4, 6, shape)
    if np.dtype(dtype).kind == "c":
        numbers = numbers + 1j * random.integers(-3, 4, shape)
    return laid_out(np.asarray(numbers).astype(dtype), layout)


def laid_out(a, layout):
    match layout:
        case "C":
            return a
        case "F":
            return np.asfortranarray(a)
        case "strided":
            return np.repeat(a, 2, axis=-1)[..., ::2]
        case "reversed":
            return np.flip(np.flip(a).copy())
        case "rotated":
            return np.moveaxis(np.moveaxis(a, -1, 0).copy(), 0, -1)
        case "broadcast":
            return np.broadcast_to(a[:1], a.shape)
    raise ValueError(layout)


@functools.cache
def function_of(code, parameters):
    *steps, result = code.split("; ")
    return define("\n    ".join([f"def function({', '.join(parameters)}):", *steps, f"return {result}"]))


def agree(code, exact=None, **arguments):
    """Checks `code`: an expression, perhaps after statements that each end in a semicolon."""
    return check(function_of(code, tuple(arguments)), *arguments.values(), exact=exact)
