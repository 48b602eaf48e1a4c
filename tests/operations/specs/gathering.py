from functools import partial

import numpy as np
from hypothesis import strategies as st

from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    BOOL,
    FLOAT,
    INTEGER,
    REAL,
    SIGNED,
    WRITEABLE,
    arrays,
    axis_of,
    axis_or_none,
    between,
    booleans,
    indices_into,
    integers,
    numbers,
    one_of,
    operands,
    whole,
)

target = partial(arrays, layouts=WRITEABLE)
mode = one_of("raise", "wrap", "clip")
small = numbers(["i8", "f8"], values=whole)
bound = st.one_of(integers(-9, 9), st.none())
slices = st.builds(slice, bound, bound, one_of(None, 2, -1, 5))
conditions = arrays(BOOL, "...?", values=whole)


def along(a, axis):
    shape = tuple(3 if k == axis % a.ndim else extent for k, extent in enumerate(a.shape))
    return indices_into(a.shape[axis % a.ndim], shape)


def mask(a):
    return arrays(["?", "?", "i8"], [a.shape] * 3 + [(a.size,), (3,)], values=whole)


def supply(a):
    return st.one_of(
        small, arrays([a.dtype.str, "?", "f8"], [a.shape, (3,), (0,), (2, 5)], values=between(0, 9))
    )


def key(a):
    return st.one_of(slices, integers(-a.size - 1, a.size), indices_into(a.size), st.just(...))


def number_points(a):
    numbers = np.empty(a.shape, int)
    for number, point in enumerate(np.ndindex(a.shape)):
        numbers[point] = number
    return numbers


def copy_by_points(a):
    copy = np.empty(a.shape, a.dtype)
    for point, value in np.ndenumerate(a):
        copy[point] = value
    return copy


def running_sums(a):
    """Each item is read when its turn comes."""
    for position, value in enumerate(a.flat):
        a.flat[(position + 1) % a.size] += value


SPECS = [
    Spec(number_points, a=arrays(rank=(1, 3))),
    Spec(copy_by_points, a=arrays(rank=(1, 3))),
    Spec(running_sums, a=target(REAL)),
    Spec(
        "np.take(a, k, {axis}, mode='{mode}')",
        mode=each("raise wrap clip"),
        # NumPy never finishes wrapping an index round an empty axis.
        a=lambda mode: arrays(least=int(mode == "wrap")),
        k=operands(SIGNED, values=whole),
        axis=axis_or_none,
    ),
    Spec("a.take(k, 0, out)", a=arrays("f8", "5 n"), k=indices_into(5, "m"), out=target("f8", "m n")),
    Spec("np.take_along_axis(a, k, {axis})", a=arrays(rank=(1, 3)), axis=axis_of, k=along),
    Spec("np.take_along_axis(a, k, None)", a=arrays(), k=lambda a: indices_into(a.size, rank=1)),
    Spec("np.put_along_axis(a, k, v, {axis})", a=target(rank=(1, 3)), axis=axis_of, k=along, v=small),
    Spec(
        "np.put_along_axis(a, k, v, 1)",
        a=target(REAL, "m 5"),
        k=indices_into(5, "m n"),
        v=arrays(REAL, "m n", values=between(0, 9)),
    ),
    Spec(
        "np.compress(c, a, axis)",
        a=arrays(),
        c=arrays(ALL, [(3,), (1,), (6,)], values=whole),
        axis=axis_or_none,
    ),
    Spec("a.compress([True, False, True], 0)", a=arrays()),
    Spec("np.extract(c, a)", a=arrays(), c=mask),
    Spec(
        "np.choose(k, (a, x, b), mode='{mode}')",
        k=operands(SIGNED, "...?", values=between(0, 2.5)),
        a=arrays(ALL, "...?"),
        x=small,
        b=operands(ALL, "...?"),
        mode=mode,
    ),
    Spec(
        "k.choose(a, mode='{mode}')", k=arrays(SIGNED, "m n", values=whole), a=arrays(ALL, "k n"), mode=mode
    ),
    Spec(
        "np.select([c, d], [a, b], x)",
        c=conditions,
        d=conditions,
        a=arrays(ALL, "...?"),
        b=operands(ALL, "...?"),
        x=small,
    ),
    Spec("np.select([a < 0, a > 2], [-a, 1.5])", a=arrays(FLOAT)),
    Spec(
        "np.piecewise(a, [a < 1, a > -2], {pieces})",
        a=arrays(REAL, rank=(1, 3)),
        pieces=one_of([1, 2.5], [1, 2, 3], [-1, 0], [1]),
    ),
    Spec(
        "np.piecewise(a, [a < 1, a > 2], [lambda x, k: k - x, lambda x, k: x.max(), 7], 3)",
        a=arrays(FLOAT, rank=(1, 3)),
    ),
    Spec(
        "np.put(a, k, v, '{mode}')",
        a=target(),
        k=operands(SIGNED, values=whole),
        v=supply,
        mode=each("raise wrap clip"),
    ),
    Spec("a.put([0, -1], v)", a=target(), v=supply),
    Spec("np.{f}(a, m, v)", f=each("putmask place"), a=target(), m=mask, v=supply),
    Spec(
        "np.fill_diagonal(a, v, wrap)",
        a=target(ALL, [(9, 3), (3, 7), (7, 1), (3, 3, 3), (5, 0)]),
        v=supply,
        wrap=booleans(),
    ),
    Spec("a.flat[k]", a=arrays(), k=key),
    Spec("a.flat[k] = v; None", a=target(rank=(1, 3)), k=key, v=supply).refusing("one item of flat"),
    Spec("len(a.flat), a.flat.copy()", a=arrays()),
    Spec("a[flag], a[..., flag, None]", a=arrays(), flag=booleans()),
    Spec("a[a.sum() > 0] = v; None", a=target(REAL, values=whole), v=small),
    Spec(
        "np.packbits(a, {axis}, bitorder='{order}')",
        a=arrays(INTEGER + BOOL + FLOAT),
        axis=axis_or_none,
        order=one_of("big", "little"),
    ),
    Spec(
        "np.unpackbits(a, {axis}, count=n, bitorder='{order}')",
        a=arrays("u1", least=1, values=between(0, 255)),
        axis=axis_or_none,
        n=one_of(None, 11, -3, 300, -300),
        order=one_of("big", "little"),
    ),
]
