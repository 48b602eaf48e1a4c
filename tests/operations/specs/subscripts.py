from functools import partial

from hypothesis import strategies as st

from operations.spec import Spec
from operations.strategies import (
    ALL,
    BOOL,
    INEXACT,
    REAL,
    WRITEABLE,
    arrays,
    indices_into,
    integers,
    one_of,
    operands,
    scalars,
)

bounds = st.one_of(st.none(), integers(-8, 8))
slices = st.builds(slice, bounds, bounds, one_of(None, 2, -1, -3, 0))
targets = partial(arrays, INEXACT, layouts=WRITEABLE)


def rows_of(a):
    return indices_into(len(a), "...?")


def columns_of(a):
    return indices_into(a.shape[-1], "...?")


SPECS = [
    Spec("a[s, ..., k]", a=arrays(rank=(2, 4)), s=slices, k=integers(-3, 3)),
    Spec("a[None, {s}]", a=arrays(rank=(1, 3)), s=slices),
    Spec("a[i, ..., j]", a=arrays(rank=(2, 3)), i=rows_of, j=columns_of),
    Spec("a[s, j]", a=arrays(rank=2), s=slices, j=columns_of),
    Spec("a[mask]", a=arrays(ALL, "m ..."), mask=st.one_of(arrays(BOOL, "m"), arrays(BOOL, "m ..."))),
    Spec("a[s] = b; a", a=targets("m ..."), s=slices, b=operands(REAL, "...?")),
    Spec("a[i, j] = b; a", a=targets(rank=2), i=rows_of, j=columns_of, b=scalars(REAL)),
    Spec("a[mask] += b; a", a=targets("m n"), mask=arrays(BOOL, "m"), b=operands(REAL, "n")),
]
