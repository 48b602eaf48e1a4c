from hypothesis import strategies as st

from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    BOOL,
    FLOAT,
    REAL,
    arrays,
    axis_of,
    axis_or_none,
    between,
    indices_into,
    integers,
    numbers,
    one_of,
    operands,
    whole,
)

bound = st.one_of(integers(-8, 8), st.none())
slices = st.builds(slice, bound, bound, one_of(None, 2, -1, 3, -2))
small = numbers(["i8", "f8"], values=whole)


def extent(a, axis):
    return a.shape[axis] if axis is not None and -a.ndim <= axis < a.ndim else a.size


def places(a, axis):
    return indices_into(extent(a, axis), [(3,), (7,), (1,), (0,), ()], ["i8", "i4"])


def flags(a, axis):
    return arrays(BOOL, [(extent(a, axis),)] * 3 + [(2,)], values=whole)


SPECS = [
    Spec(
        "tuple(np.split(a, {n}, axis))",
        a=arrays(ALL, [(6, 12), (12,), (0, 6), (5, 6, 3)]),
        n=one_of(3, 2, 1, 0, -1),
        axis=axis_of,
    ),
    Spec("tuple(np.array_split(a, {n}, {axis}))", a=arrays(rank=(1, 3)), n=one_of(3, 1, 8, 0), axis=axis_of),
    Spec(
        "tuple(np.{f}(a, [i, j]))",
        f=each("split hsplit vsplit dsplit"),
        a=arrays(rank=(2, 3)),
        i=integers(-7, 7),
        j=integers(0, 9),
    ),
    Spec("tuple(np.hsplit(a, at))", a=arrays(), at=arrays("i8", [(2,), (0,)], values=between(0, 6))),
    Spec("np.unstack(a, axis={axis})", a=arrays(ALL, [(3, 2), (4,), (2, 0, 1), ()]), axis=axis_of).since(
        "2.1"
    ),
    Spec("np.append(a, b)", a=operands(), b=operands()),
    Spec("np.append(a, b, {axis})", a=arrays(ALL, "m n"), b=arrays(ALL, "k n"), axis=one_of(0, -2, 1)),
    Spec("np.concat((a, b))", a=arrays(ALL, "m"), b=arrays(ALL, "n")),
    Spec("np.dstack((a, b))", a=arrays(), b=lambda a: arrays(ALL, a.shape)),
    Spec(
        "np.block([[a, b], [b.T, c]])", a=arrays(FLOAT, "m m"), b=arrays(REAL, "m n"), c=arrays("f8", "n n")
    ),
    Spec(
        "np.block({blocks})",
        blocks=one_of("[a, 1, a]", "[[a], [a]]", "a", "[a, [a]]", "[(a, a)]"),
        a=arrays(FLOAT),
    ),
    Spec("np.r_[a, x, b]", a=operands(rank=(0, 1)), x=numbers(), b=arrays(rank=1)),
    Spec("np.r_[x:y, 0, -1:y:5j, [1, 2]]", x=small, y=small),
    Spec("np.c_[a, b]", a=arrays(ALL, "m"), b=arrays(ALL, "m n")),
    Spec("np.c_[:n, a]", a=arrays(REAL, "m"), n=lambda a: len(a)),
    Spec("np.delete(a, k, {axis})", a=arrays(), axis=axis_or_none, k=integers(-5, 5)),
    Spec("np.delete(a, s, {axis})", a=arrays(), axis=axis_or_none, s=slices),
    Spec("np.delete(a, k, {axis})", a=arrays(rank=(1, 3)), axis=axis_or_none, k=each(places, flags)),
    Spec("np.insert(a, k, x, {axis})", a=arrays(), axis=axis_or_none, k=integers(-5, 5), x=small),
    Spec(
        "np.insert(a, {k}, x, axis=1)",
        a=arrays(ALL, "m n"),
        k=one_of(1, [0], -1),
        x=arrays(REAL, "m", values=whole),
    ),
    Spec("np.insert(a, k, np.arange(k.size), {axis})", a=arrays(rank=1), axis=axis_or_none, k=places),
    Spec("np.insert(a, k, 7, {axis})", a=arrays(rank=(1, 3)), axis=axis_or_none, k=each(places, slices)),
]
