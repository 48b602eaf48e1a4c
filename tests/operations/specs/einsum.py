from functools import partial

from operations.bounds import EQUAL
from operations.spec import Spec
from operations.strategies import (
    ALL,
    REAL,
    WRITEABLE,
    arrays,
    whole,
)

factors = partial(arrays, ALL, values=whole)


def einsum(subscripts, *shapes, options="", dtypes=ALL):
    operands = {
        name: arrays(dtypes, shape, values=whole) for name, shape in zip("abcde", shapes, strict=False)
    }
    return Spec(f"np.einsum({subscripts!r}, {', '.join(operands)}{options})", **operands).within(EQUAL)


def optimized(subscripts, *shapes):
    return einsum(subscripts, *shapes, options=", optimize=True", dtypes=["f8", "c16"]).in_any_order()


SPECS = [
    einsum("ji", "j i"),
    einsum("iij->ji", "i i j"),
    einsum("...ii", "... i i"),
    einsum("ijk->ki", "i j k"),
    einsum("i,i", "i", "i"),
    einsum("ij,jk", "i j", "j k"),
    einsum("ij,ji->i", "i j", "j i"),
    einsum("Bi, a -> aBi", "b i", "a"),
    einsum("ij,kj->k", "i j", "k 1"),
    einsum("...ij,...kj->...ki", "...? i j", "...? k j"),
    einsum("ibj,jkb->kbi", "i b j", "j k b"),
    einsum("ijkl,jlm->imk", "i j 3 l", "j l m"),
    einsum("i,ij,j->", "i", "i j", "j"),
    einsum(",ij->ij", "", "i j", options=", order='F'"),
    einsum("ij,j", "i j", "j", options=", dtype=np.float64"),
    Spec(
        "np.einsum(a, [0, 1, ...], b, [1, 30], [30, ..., 0])", a=factors("i j ..."), b=factors("j k")
    ).within(EQUAL),
    Spec(
        "np.einsum('ij,jk', a, b, out=c)",
        a=arrays(REAL, "i j", values=whole),
        b=arrays(REAL, "j k", values=whole),
        c=arrays("f8", "i k", layouts=WRITEABLE),
    ).within(EQUAL),
    optimized("ij,jk,kl", "i j", "j k", "k l"),
    optimized("ij,jk->i", "i j", "j k"),
    optimized("i,ij,j", "i", "i j", "j").refusing("depends on NumPy's path"),
    optimized("pi,qj,ijk,kr->pqr", "p i", "q j", "i j k", "k r"),
    optimized("bi,bj,bk->ijk", "b i", "b j", "b k"),
]
