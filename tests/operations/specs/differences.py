import numpy as np

from operations.bounds import ARITHMETIC
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    FLOAT,
    REAL,
    arrays,
    axes_of,
    axis_of,
    between,
    numbers,
    one_of,
    operands,
    ordinary,
    whole,
)

distance = operands(REAL, (), values=between(1, 3))


def coordinates(a):
    rising = arrays(
        REAL, a.shape[-1:], values=between(1, 3), then=lambda steps: np.cumsum(steps, dtype=steps.dtype)
    )
    return rising | arrays(FLOAT, a.shape[-1:], then=lambda x: np.arange(x.size, dtype=x.dtype) / 2)


SPECS = [
    Spec("np.diff(a, n, {axis})", a=arrays(rank=(1, 3)), n=one_of(2, 0, 1, 11, -1), axis=axis_of),
    Spec("np.ediff1d(a)", a=operands()),
    Spec("np.ediff1d(a, x, b)", a=arrays(REAL), x=numbers(["i8", "f8"]), b=arrays(ALL, values=whole)),
    Spec("np.gradient(a, axis={axis})", a=arrays([*REAL, "?"], least=1), axis=axes_of),
    Spec(
        "np.gradient(a, h, edge_order={order})",
        order=each(1, 2),
        a=arrays(REAL, rank=(1, 3), least=2),
        h=distance,
    ),
    Spec(
        "np.gradient(a, 0.3, x, edge_order={order})",
        order=each(1, 2),
        a=arrays(REAL, rank=2, least=2),
        x=coordinates,
    ),
    Spec("np.gradient(a)", a=arrays(["c16", "c8"], least=2, values=ordinary)).within(ARITHMETIC),
]
