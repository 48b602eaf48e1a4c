from functools import partial

import numpy as np

from operations.bounds import EQUAL, roundings
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    COMPLEX,
    INEXACT,
    INTEGER,
    REAL,
    SIGNED,
    WRITEABLE,
    arrays,
    between,
    integers,
    one_of,
    ordinary,
    summable,
    summable_floats,
    whole,
)

factors = partial(arrays, ALL, values=whole)


def unit_triangular(random, dtype, shape):
    """Their inverses are exact."""
    return (np.triu(whole(random, dtype, shape), 1) + np.eye(shape[-1])).astype(dtype)


def product(code, **arguments):
    return Spec(code, **arguments).within(EQUAL).in_any_order()


SPECS = [
    product("a @ b", a=factors("...? m k"), b=factors("...? k n")),
    product(
        "a @ b", a=arrays(REAL, "m k", values=summable_floats), b=arrays(REAL, "k n", values=summable_floats)
    ),
    product("np.{f}(a, b)", f=each("matmul linalg.matmul"), a=factors("k"), b=factors("... k n")),
    product(
        "np.matmul(a, b, out=c)",
        a=factors("...? m k"),
        b=factors("k n"),
        c=arrays(INEXACT, "... m n", layouts=WRITEABLE),
    ),
    Spec("a @ b", a=arrays("f8", "m k", values=ordinary), b=arrays("f8", "k", values=ordinary)).within(
        roundings("len(b)", of="abs(a) @ abs(b)")
    ),
    Spec("a.dot(b)", a=arrays("i1", "m k", values=summable), b=arrays(SIGNED, "k n", values=summable)),
    product("np.dot(a, b)", a=factors("... k"), b=factors("l k n")),
    product("np.inner(a, b)", a=factors("... k"), b=factors("n k")),
    Spec(lambda a, b: np.vdot(a, b), a=factors("m n"), b=factors("n m")).within(EQUAL),
    Spec("np.outer(a, b)", a=arrays(REAL, rank=(0, 2)), b=arrays(REAL, rank=(0, 1))),
    Spec("np.linalg.outer(a, b)", a=arrays(REAL, rank=1), b=arrays(REAL, rank=(1, 2))),
    Spec("np.tensordot(a, b)", a=factors("... k l"), b=factors("k l n")).within(EQUAL),
    Spec("np.tensordot(a, b, {count})", a=factors("m k"), b=factors("k ..."), count=one_of(1, 0)).within(
        EQUAL
    ),
    Spec("np.tensordot(a, b, ([2, 0], (0, -1)))", a=factors("k m l"), b=factors("l ... k")).within(EQUAL),
    Spec("np.linalg.tensordot(a, b, axes=(0, 0))", a=factors("k ..."), b=factors("k")).within(EQUAL),
    Spec("np.{f}(a, b)", f=each("vecdot linalg.vecdot"), a=factors("...? k"), b=factors("...? k")).within(
        EQUAL
    ),
    product(
        "np.vecdot(a, b, c, axis=0)",
        a=factors("k n"),
        b=factors("k ...?"),
        c=arrays(COMPLEX, "l m n", layouts=WRITEABLE),
    ),
    product("np.matvec(a, b)", a=factors("...? m k"), b=factors("...? k")).since("2.2"),
    product("np.vecmat(a, b)", a=factors("...? k"), b=factors("...? k n")).since("2.2"),
    Spec("np.kron(a, b)", a=arrays(REAL, rank=(0, 2)), b=arrays(REAL, rank=(0, 2))).in_any_order(),
    Spec("np.cross(a, b)", a=arrays(REAL, "...? 3"), b=arrays(REAL, "...? 3")),
    Spec(
        "np.cross(a, b, 0, axisc={axis})", a=factors("3 ...?"), b=factors("...? 3"), axis=one_of(0, -1, 1)
    ).within(EQUAL),
    Spec("np.linalg.cross(a, b, axis=0)", a=factors("3 ..."), b=factors("3 ...?")).within(EQUAL),
    Spec("np.linalg.trace(a, offset=k)", a=factors(rank=(1, 4)), k=integers(-3, 3)).within(EQUAL),
    Spec("np.linalg.diagonal(a, offset=k)", a=arrays(rank=(1, 4)), k=integers(-3, 3)),
    product("np.linalg.multi_dot([a, b, c])", a=factors("k"), b=factors("k l"), c=factors("l n")),
    product(
        "np.linalg.multi_dot((a, b, c, d))",
        a=factors("m k"),
        b=factors("k l"),
        c=factors("l n"),
        d=factors("n"),
    ),
    product("np.linalg.multi_dot([a, a, a, a, a, a, b])", a=arrays("i8", "k k"), b=arrays("i8", "k")),
    product(
        "np.linalg.matrix_power(a, {n})",
        a=arrays(ALL, "... k k", values=between(-1, 1), then=lambda a: np.rint(a).astype(a.dtype)),
        n=integers(0, 5),
    ),
    product(
        "np.linalg.matrix_power(a, n)", a=arrays(REAL, "... 3 3", values=unit_triangular), n=integers(-4, 4)
    ),
    product("np.linalg.matrix_power(a, n & 255)", a=arrays(INTEGER, "... k k"), n=integers(0, 100)),
]
