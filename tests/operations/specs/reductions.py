from functools import partial

from operations.bounds import EQUAL, roundings
from operations.spec import Spec, each, numpy_is_before
from operations.strategies import (
    FLOAT,
    INEXACT,
    INTEGER,
    NUMERIC,
    REAL,
    WRITEABLE,
    arrays,
    axes_of,
    axis_of,
    axis_or_none,
    between,
    booleans,
    dtypes,
    mask_of,
    ordinary,
    summable,
    tame,
    whole,
)

# Complex numbers with several NaNs have no agreed extreme.
ordered = partial(arrays, values=tame)
terms = partial(arrays, values=summable)
# Powers of two, whose products are exact and stay in range.
factors = partial(
    arrays, values=lambda random, dtype, shape: random.choice([1, 1, 1, -1, 2, 0.5], shape).astype(dtype)
)

SPECS = [
    Spec(
        "np.{f}(a, {axis}, keepdims={keep})", f=each("sum nansum"), a=terms(), axis=axes_of, keep=booleans()
    ),
    Spec(
        "a.sum(axis, {dtype}, initial=3, where=mask)",
        a=arrays(REAL, rank=(1, 3), values=whole),
        axis=axis_of,
        dtype=dtypes(NUMERIC),
        mask=mask_of,
    ),
    Spec("a.sum({axis})", a=arrays(INEXACT, values=ordinary), axis=axes_of).within(
        roundings("np.log2(a.size + 1) + 16", of="abs(a).sum({axis})")
    ),
    Spec(
        "np.{f}(a, -1, out=out)",
        f=each("sum max"),
        a=arrays(FLOAT, "... n", values=summable),
        out=arrays(FLOAT, "...", layouts=WRITEABLE),
    )
    .within(EQUAL)
    .unless(
        lambda f, a: numpy_is_before("2.1") and f == "max" and a.strides[-1] < 0,
        "NumPy 2.0 may not read it all",
    ),
    Spec("np.{f}(a, {axis})", f=each("prod nanprod"), a=factors(REAL), axis=axes_of).within(EQUAL),
    Spec("a.prod(-1)", a=arrays(INEXACT, rank=(1, 3), values=between(0.5, 2))).within(
        roundings("2 * a.shape[-1]")
    ),
    Spec("np.nanprod(a, 0)", a=arrays(FLOAT, "3 n", values=summable)),
    Spec(
        "np.{f}(a, {axis}, keepdims={keep})",
        f=each("min max amin amax nanmin nanmax"),
        a=ordered(),
        axis=axes_of,
        keep=booleans(),
    ).within(EQUAL),
    Spec(
        "a.{f}({axis}, initial=2, where=mask)", f=each("min max"), a=ordered(), axis=axes_of, mask=mask_of
    ).within(EQUAL),
    Spec("np.nanmax(a, {axis}, initial=2, where=mask)", a=ordered(), axis=axes_of, mask=mask_of).within(
        EQUAL
    ),
    Spec("np.{f}(a, {axis})", f=each("all any count_nonzero"), a=arrays(), axis=axes_of),
    Spec("a.{f}({axis}, where=mask)", f=each("all any"), a=arrays(), axis=axes_of, mask=mask_of),
    Spec(
        "np.{f}(a, axis, keepdims={keep})",
        f=each("argmin argmax nanargmin nanargmax"),
        a=arrays(),
        axis=axis_or_none,
        keep=booleans(),
    ),
    Spec("a.argmin(), a.argmax()", a=arrays()),
    Spec("np.{f}(a, axis)", f=each("cumsum nancumsum"), a=arrays(), axis=axis_or_none),
    Spec("np.{f}(a, {axis})", f=each("cumprod nancumprod"), a=arrays(REAL), axis=axis_or_none),
    Spec("a.cumsum(dtype={dtype}), a.cumprod(dtype={dtype})", a=arrays(INTEGER), dtype=dtypes(REAL)),
    Spec(
        "np.{f}(a, axis={axis}, include_initial={first})",
        f=each("cumulative_sum cumulative_prod"),
        a=arrays(REAL),
        axis=axis_or_none,
        first=booleans(),
    )
    .in_any_order()
    .since("2.1"),
    Spec("np.nonzero(a), a.nonzero(), np.flatnonzero(a)", a=arrays())
    .in_any_order()
    .refusing("is deprecated"),
]
