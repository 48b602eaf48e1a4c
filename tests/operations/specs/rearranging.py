from operations.spec import Spec, each
from operations.strategies import (
    INEXACT,
    NUMERIC,
    REAL,
    WRITEABLE,
    arrays,
    axis_of,
    axis_or_none,
    booleans,
    dtypes,
    extents,
    indices_into,
    integers,
    one_of,
    operands,
    summable,
)

offsets = integers(-4, 4)

SPECS = [
    Spec("np.roll(a, shift, {axis})", a=arrays(), shift=integers(-40, 40), axis=axis_or_none),
    Spec("np.tri(n, m, k, {dtype})", n=extents(), m=extents(), k=offsets, dtype=dtypes()),
    Spec("np.{f}(a, k)", f=each("triu tril diag"), a=arrays(), k=offsets),
    Spec(
        "np.fill_diagonal(a, b)", a=arrays(INEXACT, rank=2, layouts=WRITEABLE), b=operands(REAL, rank=(0, 1))
    ),
    Spec("np.trace(a, k), a.trace()", a=arrays(values=summable), k=offsets),
    Spec("np.diff(a, {n}, axis)", a=arrays(), n=integers(0, 3), axis=axis_of),
    Spec("np.diff(a, prepend=b)", a=arrays(NUMERIC, "... n"), b=operands(NUMERIC, "... m")),
    Spec(
        "np.take(a, i, {axis}), a.take(0)",
        a=arrays(rank=(1, 3)),
        axis=one_of(0, -1),
        i=lambda a, axis: indices_into(a.shape[axis], rank=(0, 2)),
    ),
    Spec(
        "np.meshgrid(a, b, sparse={sparse}, indexing={indexing})",
        a=arrays(rank=1),
        b=arrays(rank=(0, 1)),
        sparse=booleans(),
        indexing=one_of("'xy'", "'ij'"),
    ),
]
