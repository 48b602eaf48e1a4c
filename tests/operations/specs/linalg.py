from functools import partial

import numpy as np

from operations.bounds import roundings
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    FLOAT,
    INEXACT,
    REAL,
    arrays,
    booleans,
    integers,
    numbers,
    one_of,
    ordinary,
    whole,
)

# Whole numbers make some matrices singular. There are no NaNs or infinities, on which LAPACK may hang.
matrices = partial(arrays, INEXACT + ALL, values=whole)
square = matrices("... n n")


def positive_definite(a):
    return (a @ a.conj().mT + np.eye(a.shape[-1])).astype(a.dtype)


def eliminated(call, axes):
    """The bound for what is computed in line. The elements along `axes` solve one system of equations."""
    condition = "np.linalg.cond(a)" + ("[..., None]" * len(axes))
    largest = f"abs({call}).max({axes}, keepdims=True, initial=0)"
    return roundings("4 * a.shape[-1]", of=f"{condition} * {largest}")


SPECS = [
    Spec("np.linalg.inv(a)", a=square).within(eliminated("np.linalg.inv(a)", (-2, -1))),
    Spec("np.linalg.det(a)", a=square).within(eliminated("np.linalg.det(a)", ())),
    Spec("np.linalg.{f}(a)", f=each("slogdet eig eigvals eigh eigvalsh"), a=square),
    Spec("result = np.linalg.eig(a); result.eigenvalues, result.eigenvectors.T", a=square),
    Spec("np.linalg.{f}(a, UPLO='U')", f=each("eigh eigvalsh"), a=square),
    Spec("np.linalg.{f}(a)", f=each("pinv svdvals matrix_rank cond"), a=matrices(rank=(1, 3))),
    Spec("np.linalg.cond(a, {p})", a=square, p=one_of(1, -2, "np.inf", "'fro'", None)),
    Spec("np.linalg.matrix_rank(a, tol, hermitian=h)", a=square, tol=one_of(0.5, None), h=booleans()),
    Spec("np.linalg.pinv(a, rtol=1e-3, hermitian=h)", a=square, h=booleans()),
    Spec(
        "np.linalg.cholesky(a, upper=upper)",
        a=arrays(INEXACT, "... n n", values=whole, then=positive_definite),
        upper=booleans(),
    ),
    Spec("np.linalg.solve(a, b)", a=matrices("...? n n"), b=matrices("...? n k")).within(
        eliminated("np.linalg.solve(a, b)", (-2, -1))
    ),
    Spec("np.linalg.solve(a, b=b)", a=square, b=matrices("n")).within(
        eliminated("np.linalg.solve(a, b)", (-1,))
    ),
    Spec("np.linalg.lstsq(a, b)", a=matrices("m n"), b=matrices("m k")),
    Spec("np.linalg.lstsq(a, b, rcond=r)", a=matrices("m n"), b=matrices("m"), r=one_of(None, -1, 0.1)),
    Spec("np.linalg.qr(a, '{mode}')", mode=each("reduced complete r raw"), a=matrices("... m n")),
    Spec("np.linalg.svd(a, full, compute_uv=uv)", a=matrices("... m n"), full=booleans(), uv=booleans()),
    Spec("np.linalg.svd(a, hermitian=True)", a=square),
    Spec("np.linalg.tensorsolve(a, b)", a=arrays(INEXACT, (6, 2, 3), values=ordinary), b=matrices((6,))),
    Spec("np.linalg.tensorinv(a, ind=1)", a=arrays(INEXACT, (6, 2, 3), values=ordinary)),
    Spec("np.roots(p)", p=arrays(ALL, "n", values=whole)),
    Spec(
        "np.polyfit(x, y, deg, full=full)",
        x=arrays(REAL, "m", values=whole, then=lambda x: x | 1 if x.dtype.kind in "iu" else x + 0.5),
        y=arrays(REAL, "m k", values=ordinary),
        deg=integers(-1, 3),
        full=booleans(),
    ),
    Spec(
        "np.polyfit(x, y, 1, rcond, w=w, cov={cov})",
        x=arrays(FLOAT, "m", values=ordinary),
        y=arrays(INEXACT, "m", values=ordinary),
        w=arrays(FLOAT, "m", values=ordinary),
        rcond=numbers(["f8"], values=lambda *_: 1e-9),
        cov=one_of(True, "'unscaled'", False),
    ),
]
