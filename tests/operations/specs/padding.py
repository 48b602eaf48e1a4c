from hypothesis import strategies as st

from operations.bounds import ARITHMETIC, EQUAL
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    REAL,
    SIGNED,
    arrays,
    axis_or_none,
    between,
    integers,
    numbers,
    one_of,
    operands,
    ordinary,
    shapes,
    whole,
)

width = one_of(2, 1, 0, 3, 9, 23, 1, 2, -1)
padded = arrays(rank=(1, 3))


def widths(a):
    pair = st.tuples(width, width)
    return st.one_of(width, pair, st.tuples(*[pair] * a.ndim), st.tuples(*[st.tuples(width)] * a.ndim))


def counts(a, axis):
    exists = axis is not None and -a.ndim <= axis < a.ndim
    return arrays(SIGNED, [(a.shape[axis] if exists else a.size,)] * 4 + [(1,), (6,)], values=between(0, 11))


SPECS = [
    Spec("np.pad(a, w)", a=padded, w=widths),
    Spec("np.pad(a, w, '{mode}')", mode=each("edge reflect symmetric wrap"), a=padded, w=widths),
    Spec("np.pad(a, {w}, mode='reflect') * 2", a=arrays(REAL, rank=2), w=widths),
    Spec("np.pad(a, w, 'edge')", a=arrays(rank=2), w=arrays(SIGNED, (2, 2), values=between(0, 3))),
    Spec("np.pad(a, w, constant_values=c)", a=padded, w=widths, c=numbers()),
    Spec("np.pad(a, 2, constant_values=(c, 7))", a=padded, c=numbers(["f8", "i8"])),
    Spec("np.pad(a, (1, 2), constant_values=((1, c), (3, 4)))", a=arrays(rank=2), c=numbers(["f8", "i8"])),
    Spec("np.pad(a, w, 'empty').shape", a=padded, w=widths),
    Spec(
        "np.pad(a, w, '{mode}', stat_length=n)",
        mode=each("maximum minimum"),
        a=arrays(REAL, rank=(1, 2)),
        w=widths,
        n=one_of(None, 2, (1, 50), 0),
    ).within(EQUAL),
    Spec("np.pad(a, w, 'mean')", a=arrays(REAL, rank=1, values=whole), w=widths).within(EQUAL),
    Spec(
        "np.pad(a, w, 'linear_ramp', end_values=(3, e))",
        a=arrays(REAL, rank=(1, 2), values=ordinary),
        w=widths,
        e=one_of(0, 2.5),
    ).within(ARITHMETIC),
    Spec("np.repeat(a, n, axis)", a=operands(), n=one_of(3, 1, 0, 17, -1), axis=axis_or_none),
    Spec("a.repeat({n}, axis={axis})", a=arrays(), n=one_of(2, 1, 0, 5), axis=axis_or_none),
    Spec("np.repeat(a, n, {axis})", a=arrays(rank=(1, 3)), axis=axis_or_none, n=counts),
    Spec("np.repeat(a, [2, n, 1])", a=arrays(ALL, (3,)), n=integers(-1, 3)),
    Spec("np.tile(a, n)", a=operands(), n=st.one_of(integers(-1, 5), shapes((0, 3)))),
    Spec("np.tile(a, {n})", a=arrays(), n=one_of(2, 1, (2, 1), (1, 1, 1), [3, 1, 2])),
    Spec("np.resize(a, shape)", a=operands(), shape=st.one_of(shapes(), integers(-1, 50))),
]
