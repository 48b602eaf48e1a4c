"""How far a float may be from NumPy's: the rows of docs/differences.md, and nothing looser.

A bound is a function of our result, NumPy's, and a function that evaluates source text on the example's
arguments. It tells which elements are acceptable.
"""

import numpy as np

from numerics import MAX_ULPS, ulps


def _equal(got, want):
    return (got == want) | (np.isnan(got) & np.isnan(want))


def EXACT(got, want, evaluate):
    """The same bits, but for those of a NaN."""
    if want.dtype.kind == "c":
        return EXACT(got.real, want.real, evaluate) & EXACT(got.imag, want.imag, evaluate)
    return _equal(got, want) & ((np.signbit(got) == np.signbit(want)) | np.isnan(want))


def EQUAL(got, want, evaluate):
    """As `EXACT`, but a zero may have either sign: for extremes, and for sums that are exact in any order."""
    return _equal(got, want)


def ULPS(got, want, evaluate):
    """For transcendental functions and powers."""
    return ulps(got, want) <= MAX_ULPS


def ARITHMETIC(got, want, evaluate):
    """Real arithmetic is exact, and complex arithmetic within `ULPS`."""
    return (ULPS if want.dtype.kind == "c" else EXACT)(got, want, evaluate)


def roundings(count, of=None):
    """For a result that goes through `count` roundings, which may come in another order than NumPy's.

    Each is of a number no larger than `of`, which for a sum is the sum of its terms' magnitudes. Without it,
    the result's own magnitude is meant, as for a product. Both are source text, in which the arguments are
    visible. The precision is that of the result.
    """

    def bound(got, want, evaluate):
        info = np.finfo(want.dtype)
        scale = np.abs(want if of is None else evaluate(of))
        allowed = evaluate(str(count)) * (info.eps * scale + info.smallest_subnormal)
        return _equal(got, want) | (np.isfinite(want) & (np.abs(got - want) <= allowed))

    return bound
