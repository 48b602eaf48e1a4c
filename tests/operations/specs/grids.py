from functools import partial

import numpy as np
from hypothesis import strategies as st

from operations.bounds import ULPS, roundings
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    BOOL,
    FLOAT,
    INTEGER,
    REAL,
    SIGNED,
    arrays,
    axes_of,
    between,
    booleans,
    dtypes,
    integers,
    numbers,
    one_of,
    operands,
    ordinary,
    scalars,
    shapes,
    whole,
)

end = st.one_of(
    numbers(["i8", "f8"], values=whole), numbers(["f8"], values=ordinary), scalars(FLOAT, values=ordinary)
)
step = one_of(1, 2, 0.7, -1, 5j, 1j, None, 0)
count = one_of(7, 2, 1, 0, 40, -1)
subscripts = partial(arrays, INTEGER, "...?")
order = one_of("C", "F")

SPECS = [
    Spec("np.{grid}[x:y:s]", grid=each("mgrid ogrid"), x=end, y=end, s=step),
    Spec("np.{grid}[:n, x:y:s]", grid=each("mgrid ogrid"), n=integers(-1, 6), x=end, y=end, s=step),
    Spec("np.indices(shape, {dtype}, {sparse})", shape=shapes(), dtype=dtypes(REAL), sparse=booleans()),
    Spec("np.ix_(a, [2, 0], b)", a=arrays(INTEGER + BOOL, rank=1), b=arrays(SIGNED, rank=(1, 2))),
    Spec(
        "np.meshgrid(a, b, copy=False, indexing='{how}')",
        a=arrays(rank=1),
        b=arrays(rank=1),
        how=one_of("xy", "ij"),
    ),
    Spec("a[np.{f}[1:, ::n]]", f=each("s_ index_exp"), a=arrays(rank=2), n=one_of(2, -1)),
    Spec("np.diag_indices(n, {rank})", n=count, rank=one_of(2, 3, 0)),
    Spec("np.diag_indices_from(a)", a=arrays(ALL, [(5, 5), (2, 2, 2), (3, 4), (4,)])),
    Spec(
        "np.{f}(n, k, m)", f=each("triu_indices tril_indices"), n=count, k=integers(-3, 3), m=one_of(None, 5)
    ),
    Spec(
        "np.{f}(a, k)",
        f=each("triu_indices_from tril_indices_from"),
        a=arrays(rank=(2, 3)),
        k=integers(-3, 3),
    ),
    Spec("np.argwhere(a)", a=operands()),
    Spec(
        "np.unravel_index(k, shape, '{order}')",
        shape=shapes((1, 3)),
        k=lambda shape: operands(INTEGER, values=between(0, np.prod(shape) * 1.01)),
        order=order,
    ),
    Spec(
        "np.ravel_multi_index((i, j), (9, n), {mode}, '{order}')",
        i=subscripts(values=between(0, 8)),
        j=subscripts(values=whole),
        n=one_of(6, 3, 0),
        mode=one_of("'wrap'", "'clip'", "'raise'", ("raise", "wrap")),
        order=order,
    ),
    Spec(
        "np.linspace(x, y, n, endpoint, True, axis={axis})",
        x=operands(REAL, "...?"),
        y=arrays(FLOAT, "...?"),
        n=count,
        endpoint=booleans(),
        axis=one_of(0, -1, 1),
    ),
    Spec("np.linspace(x, y, n)", x=numbers(["c16"], values=ordinary), y=end, n=count).within(
        roundings(4, of="abs(x) + abs(y)")
    ),
    Spec("np.logspace(x, y, n, base=base)", x=end, y=end, n=count, base=one_of(10.0, 2)).within(ULPS),
    Spec("np.logspace(x, 3, dtype={dtype})", x=numbers(["f8"], values=ordinary), dtype=dtypes(FLOAT)).within(
        ULPS
    ),
    # Each ULP of a logarithm of at most 1 is about three of its power.
    Spec(
        "np.geomspace(sign * x, sign * y, n, endpoint)",
        sign=one_of(1, -1, 0),
        x=operands(["f8"], "...?", values=between(1, 9)),
        y=numbers(values=between(1, 9), dtypes=["f8", "i8"]),
        n=count,
        endpoint=booleans(),
    ).within(roundings(16)),
    Spec("np.{f}(n)", f=each("hanning hamming blackman"), n=count).within(roundings(4, of="1")),
    Spec("np.bartlett(n)", n=count),
    Spec("np.fft.{f}(n, d)", f=each("fftfreq rfftfreq"), n=count, d=end),
    Spec("np.fft.{f}(a, {axes})", f=each("fftshift ifftshift"), a=arrays(rank=(1, 3)), axes=axes_of).refusing(
        "at least one shift"
    ),
    Spec(
        "np.vander(x, n, increasing)",
        x=arrays(REAL + BOOL, rank=1),
        n=one_of(None, 3, 0, 1, 9, -1),
        increasing=booleans(),
    ),
    Spec("np.diagflat(a, k)", a=operands(rank=(0, 1)), k=integers(-2, 2)),
    Spec("np.ndarray(shape, {dtype}).nbytes", shape=shapes(), dtype=dtypes()),
]
