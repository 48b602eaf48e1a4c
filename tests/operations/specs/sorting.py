from hypothesis import strategies as st

from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    FLOAT,
    REAL,
    arrays,
    axes_of,
    axis_of,
    axis_or_none,
    between,
    booleans,
    integers,
    numbers,
    one_of,
    operands,
    ordinary,
)

some = arrays(rank=(1, 3))
METHODS = ["linear", "lower", "nearest", "midpoint", "inverted_cdf", "median_unbiased"]

SPECS = [
    Spec("np.{f}(a)", f=each("sort argsort sort_complex"), a=arrays()),
    Spec("np.{f}(a, axis, kind='stable')", f=each("sort argsort"), a=some, axis=axis_or_none),
    Spec("a.argsort({axis}, stable=stable)", a=some, axis=axis_or_none, stable=booleans()),
    Spec("a.sort(axis)", a=some, axis=axis_or_none),
    Spec("a[::-1].sort(stable=True)", a=some),
    Spec(
        "np.{f}(a, k, axis)", f=each("partition argpartition"), a=some, k=integers(-3, 3), axis=axis_or_none
    ),
    Spec(
        "a.{f}([0, k], axis={axis})",
        f=each("partition argpartition"),
        a=some,
        k=integers(-3, 3),
        axis=axis_of,
    ),
    Spec("np.lexsort((a, b), axis)", a=arrays(shape="... n"), b=arrays(shape="... n"), axis=axis_of),
    Spec("np.lexsort(a, axis=axis)", a=some, axis=one_of(-1, 0, 1)),
    Spec("np.{f}(a)", f=each("unique unique_values unique_counts unique_inverse unique_all"), a=arrays()),
    Spec(
        "np.unique(a, index, {inverse}, return_counts=True, axis={axis}, equal_nan=same)",
        a=some,
        index=booleans(),
        inverse=booleans(),
        axis=axis_or_none,
        same=booleans(),
    ),
    Spec("np.{f}(a, b)", f=each("union1d intersect1d setdiff1d setxor1d"), a=arrays(), b=operands()),
    Spec("np.intersect1d(a, [1, 2, 4], return_indices=indices)", a=some, indices=booleans()),
    Spec("np.{f}(a, axis)", f=each("median nanmedian"), a=arrays(), axis=axis_or_none),
    Spec(
        "np.{f}(a, axis={axis}, keepdims=keep)",
        f=each("median nanmedian"),
        a=arrays(FLOAT, rank=(1, 3)),
        axis=axes_of,
        keep=booleans(),
    ),
    Spec("np.{f}(a[a > 0], [5, 50])", f=each("percentile nanpercentile"), a=arrays(REAL, rank=(1, 2))),
    Spec(
        "np.{f}(a, q, {axis}, method=method, keepdims={keep})",
        f=each("quantile nanquantile percentile nanpercentile"),
        a=arrays(REAL, rank=(1, 3)),
        q=operands(["f8", "f4", "i8"], rank=(0, 1), values=between(0, 1.05)),
        axis=axes_of,
        method=st.sampled_from(METHODS),
        keep=booleans(),
    ),
    Spec(
        "np.quantile(a, q, axis=-1, method='inverted_cdf', weights=w)",
        a=arrays(ALL, "... n", values=ordinary),
        q=numbers(["f8"], values=between(0, 1)),
        w=arrays(REAL, "n", values=between(1, 3)),
    ),
]
