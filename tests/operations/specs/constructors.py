from functools import partial

from hypothesis import strategies as st

from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    REAL,
    arrays,
    between,
    booleans,
    broadcastable,
    dtypes,
    integers,
    numbers,
    one_of,
    operands,
    ordinary,
    scalars,
    shapes,
)

ORDERS = one_of("'C'", "'F'")
small = integers(-2, 9)
moderate = partial(numbers, values=ordinary)

SPECS = [
    Spec(
        "np.{f}(shape, {dtype}, {order})", f=each("zeros ones"), shape=shapes(), dtype=dtypes(), order=ORDERS
    ),
    Spec(
        "a = np.empty(shape, {dtype}, {order}); a[...] = 1; a", shape=shapes(), dtype=dtypes(), order=ORDERS
    ),
    Spec("np.full(shape, x)", shape=shapes(), x=lambda shape: operands(ALL, broadcastable(shape))),
    Spec(
        "np.{f}(a, {dtype})",
        f=each("zeros_like ones_like"),
        a=operands(),
        dtype=st.one_of(st.none(), dtypes()),
    ),
    Spec("b = np.empty_like(a); b[...] = a; b", a=arrays()),
    Spec("np.full_like(a, x)", a=arrays(), x=numbers(["f8", "i8", "?"], values=between(0, 9))),
    Spec("np.eye(n, m, k, {dtype})", n=small, m=st.one_of(st.none(), small), k=small, dtype=dtypes()),
    Spec("np.identity(n, {dtype})", n=small, dtype=dtypes()),
    Spec("np.arange(stop)", stop=moderate(["i8", "f8"])),
    Spec(
        "np.arange(start, stop, step)",
        start=moderate(["i8", "f8"]),
        stop=moderate(["i8", "f8"]),
        step=one_of(1, -2, 0.3, -0.25, 0),
    ),
    Spec(
        "np.linspace(start, stop, n, {ends})",
        start=moderate(["f8", "i8"]),
        stop=scalars(REAL, values=ordinary),
        n=small,
        ends=booleans(),
    ),
]
