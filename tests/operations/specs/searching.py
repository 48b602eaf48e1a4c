from functools import partial

import numpy as np
from hypothesis import strategies as st

from operations.bounds import ARITHMETIC, EQUAL
from operations.spec import Spec, each
from operations.strategies import (
    BOOL,
    FLOAT,
    INEXACT,
    INTEGER,
    REAL,
    SIGNED,
    arrays,
    between,
    booleans,
    numbers,
    one_of,
    operands,
    ordinary,
    summable_floats,
    whole,
)

# A search takes one more step at each power of two.
LENGTHS = [(5,), (32,), (1,), (31,), (3,), (1024,), (0,), (200,)]
table = partial(arrays, shape=LENGTHS, then=np.sort)
edges = table(REAL, shape=[(6,), (2,), (40,), (1,)], values=whole)
samples = partial(arrays, REAL, values=summable_floats)
limit = numbers(["i8", "f8"], values=ordinary)
labels = arrays(INTEGER + BOOL, "n", values=between(0, 30))


def ranges(low):
    return one_of((low, low + 7), (low, 9.5), (low, low), (low, -np.inf))


SPECS = [
    Spec("np.searchsorted(a, v, '{side}')", side=each("left right"), a=table(REAL + BOOL), v=operands(REAL)),
    Spec("a.searchsorted(v)", a=table(FLOAT, values=ordinary), v=arrays(FLOAT, values=ordinary)),
    Spec(
        "np.searchsorted(a, v, sorter=np.arange(len(a))[::-1])",
        a=arrays(REAL, LENGTHS, then=lambda a: np.sort(a)[::-1]),
        v=operands(REAL),
    ),
    Spec("np.digitize(x, bins, right)", x=operands(REAL), bins=table(REAL), right=booleans()),
    Spec(
        "np.digitize(x, bins[::-1], {right})",
        x=operands(REAL),
        bins=table(REAL, values=whole),
        right=booleans(),
    ),
    Spec("np.digitize(x, bins)", x=operands(REAL), bins=arrays(FLOAT, [(3,), (2,)], values=whole)),
    Spec("np.bincount(x, minlength=n)", x=labels, n=one_of(0, 50, 3, -1)).refusing("NumPy before 2.3"),
    Spec("np.bincount(x)", x=arrays(SIGNED + FLOAT, rank=(1, 2), values=between(-0.5, 9))),
    Spec("np.bincount(x, w)", x=labels, w=arrays(REAL + BOOL, "n")).refusing("NumPy before 2.3"),
    Spec("np.histogram(a, n)", a=samples(), n=one_of(10, 1, 7, 100, 0)),
    Spec("np.histogram(a)", a=arrays(REAL, values=ordinary)),
    Spec("np.histogram(a, n, r)", a=arrays(REAL), n=one_of(7, 1, 70), low=one_of(-4, 0, -0.3), r=ranges),
    Spec(
        "np.histogram(a, 6, (x, y), weights=w)",
        a=samples("m n"),
        x=limit,
        y=one_of(9, 10.5),
        w=arrays(REAL + BOOL, "m n", values=ordinary),
    ),
    Spec("np.histogram(a, bins, density=True)", a=samples(), bins=st.one_of(one_of(5), edges)),
    Spec("np.histogram(a, bins)", a=arrays(REAL), bins=table(REAL, values=whole)),
    Spec(
        "np.histogram(a, bins, weights=w)", a=samples("n"), bins=edges, w=arrays(REAL, "n", values=whole)
    ).within(EQUAL),
    Spec("np.histogram_bin_edges(a, 4)", a=samples()),
    Spec(
        "np.histogram2d(x, y, bins)",
        x=samples("n", values=whole),
        y=samples("n", values=ordinary),
        bins=st.one_of(one_of(4, (2, 5)), edges),
    ),
    Spec(
        "np.histogram2d(x, y, [3, e], [(-2, 2), None], True, w)",
        x=samples("n"),
        y=samples("n"),
        e=edges,
        w=arrays(REAL, "n", values=whole),
    ).within(EQUAL),
    Spec(
        "counts, edges = np.histogramdd(a, bins); counts, tuple(edges)",
        a=arrays(REAL, [(9, 3), (20, 1), (7,), (0, 2)], values=ordinary),
        bins=one_of(3, (2, 3, 4)),
    ),
    Spec(
        "np.interp(x, xp, fp)",
        x=operands(REAL),
        xp=table(REAL, values=whole),
        fp=lambda xp: arrays(REAL, xp.shape),
    ),
    Spec(
        "np.interp(x, xp, fp, -1, right=r)",
        x=arrays(FLOAT, values=ordinary),
        xp=table(FLOAT, values=between(-5, 5)),
        fp=lambda xp: arrays(INEXACT, xp.shape, values=ordinary),
        r=limit,
    ).within(ARITHMETIC),
    Spec(
        "np.interp(x, xp, fp, period=p)",
        x=operands(REAL),
        xp=arrays(FLOAT, "n", values=ordinary),
        fp=arrays(REAL, "n"),
        p=one_of(7, -2.5, 0),
    ),
    Spec(
        "np.isin(a, b)",
        a=arrays(SIGNED, values=between(-99, 99)),
        b=arrays(SIGNED, (40,), values=between(-60, 60)),
    ),
    Spec(
        "np.isin(a, b, invert=invert)",
        a=operands(REAL + BOOL),
        b=arrays(REAL, [(3,), (0,), (4, 4), (17,), (5, 40)]),
        invert=booleans(),
    ).refusing("isin.. is not compiled for"),
]
