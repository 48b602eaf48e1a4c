from functools import partial

import numpy as np
from hypothesis import strategies as st

from operations.bounds import ARITHMETIC, EQUAL, roundings
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    BOOL,
    FLOAT,
    INTEGER,
    REAL,
    arrays,
    axes_of,
    between,
    booleans,
    dtypes,
    mask_of,
    one_of,
    operands,
    shapes,
    summable_floats,
    whole,
)

terms = partial(arrays, values=summable_floats)
# The sum for the mean is exact, which leaves the roundings of a sum of squares.
SQUARES = roundings("np.log2(a.size + 1) + 16")


def weights_for(a, axis):
    return arrays(REAL, [a.shape, a.shape[axis:][:1]], values=between(1, 5), then=np.round)


def table(shape, dtypes=ALL):
    return arrays(dtypes, shape, least=1, values=whole)


# Each sum for a covariance is of products of deviations, which are at most 15 in size.
COVARIANCE = roundings("a.size + 8", of="2 * 15 * 15")

SPECS = [
    Spec(
        "np.{f}(a, {axis}, keepdims={keep})", f=each("mean nanmean"), a=terms(), axis=axes_of, keep=booleans()
    ).within(ARITHMETIC),
    Spec(
        "a.mean({axis}, {dtype}, where=mask)", a=terms(REAL), axis=axes_of, dtype=dtypes(FLOAT), mask=mask_of
    ),
    Spec(
        "np.{f}(a, {axis}, ddof=ddof, keepdims={keep})",
        f=each("var std nanvar nanstd"),
        a=terms(),
        axis=axes_of,
        ddof=one_of(0, 1, 2.5),
        keep=booleans(),
    ).within(SQUARES),
    Spec("a.{f}({axis}, where=mask)", f=each("var std"), a=terms(), axis=axes_of, mask=mask_of).within(
        SQUARES
    ),
    Spec("np.nanvar(a, {axis}, where=mask)", a=terms(), axis=axes_of, mask=mask_of).within(SQUARES),
    Spec(
        "np.{f}(a, -1, mean=centre, correction=1)",
        f=each("var nanstd"),
        a=terms(REAL, "... n"),
        centre=arrays("f8", "... 1", values=whole),
    ).within(SQUARES),
    Spec("np.average(a, {axis}, returned={returned})", a=terms(), axis=axes_of, returned=booleans()).within(
        ARITHMETIC
    ),
    Spec(
        "np.average(a, {axis}, w, {returned})",
        a=terms(REAL, rank=(1, 3)),
        axis=one_of(0, -1),
        w=weights_for,
        returned=booleans(),
    ).within(EQUAL),
    Spec("np.ptp(a, {axis})", a=arrays(REAL), axis=axes_of).within(EQUAL),
    Spec("np.allclose(a, b, atol=5)", a=arrays(ALL, "...? n"), b=operands(ALL, "...? n")),
    Spec(
        "np.array_equal(a, b, nans), np.array_equal(a, a.copy(), nans)",
        a=arrays(),
        b=arrays(),
        nans=booleans(),
    ),
    Spec(
        "np.array_equiv(a, b), np.array_equiv(a, a[None])",
        a=arrays(values=between(1, 1)),
        b=arrays(values=between(1, 1)),
    ),
    Spec("np.array_equiv(a, b)", a=arrays(BOOL, "...? 2"), b=operands(ALL, "...? 1", values=between(0, 1))),
    Spec(
        "np.cov(a, rowvar=rows, bias={bias})", a=table(shapes((0, 2))), rows=booleans(), bias=booleans()
    ).within(COVARIANCE),
    Spec("np.cov(a, b, ddof=ddof)", a=table("m n"), b=table("n"), ddof=one_of(None, 0, 2))
    .within(COVARIANCE)
    .in_any_order(),
    Spec(
        "np.cov(a, fweights=f, aweights=w)",
        a=arrays(ALL, "m n", least=2, values=whole),
        f=st.one_of(arrays(INTEGER, "n", least=2, values=between(1, 3)), st.none()),
        w=st.one_of(arrays(FLOAT, "n", least=2, values=between(1, 3)), st.none()),
    ).within(COVARIANCE),
    Spec(
        "np.corrcoef(a, b)",
        a=arrays(ALL, "m n", least=2, values=whole),
        b=st.one_of(arrays(REAL, "n", least=2, values=whole), st.none()),
    ).within(roundings("a.size + 8", of="1")),
]
