from functools import partial

import numpy as np
from scipy import linalg, special

from operations.bounds import ULPS
from operations.spec import Spec as PlainSpec
from operations.spec import each
from operations.strategies import (
    FLOAT,
    INEXACT,
    NUMERIC,
    REAL,
    WRITEABLE,
    arrays,
    axes_of,
    axis_or_none,
    booleans,
    one_of,
    operands,
    ordinary,
)


def Spec(code, **arguments):
    return PlainSpec(code, **arguments).seeing(linalg=linalg, special=special)


def positive_definite(a):
    return (a @ a.conj().mT + np.eye(a.shape[-1])).astype(a.dtype)


matrices = partial(arrays, [*INEXACT, "i8"], values=ordinary, layouts=WRITEABLE)
square, oblong, vector, several = matrices("n n"), matrices("m n"), matrices("n"), matrices("n k")
definite = matrices("n n", then=positive_definite)
small = partial(arrays, INEXACT, values=lambda *how: ordinary(*how) / 8)

SPECS = [
    Spec("special.{f}(a)", f=each("gammaln digamma j0 airy zeta lambertw"), a=operands(values=ordinary)),
    Spec("special.{f}(a, b)", f=each("beta jv"), a=operands(REAL, "..."), b=operands(REAL, "...?")),
    Spec("special.{f}(a)", f=each("expit log_expit erf"), a=operands(REAL)).within(ULPS),
    Spec("special.xlogy(a, b)", a=operands(FLOAT, "..."), b=operands(REAL, "...?")).within(ULPS),
    Spec("special.expit(a[::-1], out=a)", a=arrays(FLOAT, rank=(1, 2))).within(ULPS),
    Spec("special.i0(a, out=b)", a=arrays("f8", "...?"), b=arrays("f8", "... n")),
    Spec("special.gamma(a, dtype=np.float32)", a=arrays(REAL)),
    Spec(
        "special.logsumexp(a, {axis}, keepdims=keep, return_sign=sign)",
        a=arrays(NUMERIC),
        axis=axes_of,
        keep=booleans(),
        sign=booleans(),
    ),
    Spec("special.logsumexp(a, -1, b)", a=arrays(FLOAT, "...? n"), b=arrays(FLOAT, "... n")),
    Spec("special.{f}(a, axis)", f=each("softmax log_softmax"), a=arrays(FLOAT), axis=axis_or_none),
    Spec("linalg.{f}(a)", f=each("inv det eig eigvals eigh eigvalsh pinvh lu_factor schur"), a=square),
    Spec("linalg.{f}(a)", f=each("expm sqrtm"), a=small("... n n")),
    Spec("linalg.{f}(a)", f=each("svdvals orth null_space"), a=oblong),
    Spec("linalg.pinv(a, return_rank=flag)", a=oblong, flag=booleans()),
    Spec("linalg.lu(a, flag)", a=oblong, flag=booleans()),
    Spec("linalg.hessenberg(a, flag)", a=square, flag=booleans()),
    Spec(
        "linalg.qr(a, mode=mode, pivoting=flag)",
        a=oblong,
        mode=one_of("full", "r", "economic"),
        flag=booleans(),
    ),
    Spec("linalg.svd(a, full, uv)", a=oblong, full=booleans(), uv=booleans()),
    Spec("linalg.eig(a, b, left, right)", a=square, b=square, left=booleans(), right=booleans()),
    Spec("linalg.eigh(a, b, eigvals_only=flag)", a=square, b=definite, flag=booleans()),
    Spec("linalg.cholesky(a, lower)", a=definite, lower=booleans()),
    Spec("linalg.cho_solve(linalg.cho_factor(a, lower), b)", a=definite, lower=booleans(), b=several),
    Spec("linalg.lu_solve(linalg.lu_factor(a), b, trans=1)", a=square, b=vector),
    Spec("linalg.{f}(a, b)", f=each("solve solve_triangular"), a=square, b=vector | several),
    Spec("linalg.solve_banded((1, 2), a, b)", a=matrices("4 n"), b=vector | several),
    Spec("linalg.solve_toeplitz((c, r), b)", c=vector, r=vector, b=vector | several),
    Spec("linalg.solve_sylvester(a, b, q)", a=matrices("m m"), b=square, q=oblong),
    Spec("linalg.solve_continuous_lyapunov(a, q)", a=square, q=square),
]
