from hypothesis import strategies as st

from operations.spec import Spec
from operations.strategies import (
    INEXACT,
    INTEGER,
    arrays,
    axis_of,
    between,
    integers,
    numbers,
    operands,
    ordinary,
    scalars,
)

SPECS = [
    Spec(
        "a.shape, a.ndim, a.size, a.dtype, a.itemsize, a.nbytes, a.real, a.imag",
        a=st.one_of(arrays(), scalars()),
    ),
    Spec(
        "a.strides, a.flags.c_contiguous, a.flags.contiguous, a.flags.f_contiguous, a.flags.writeable",
        a=arrays(),
    ),
    Spec("np.shape(a), np.ndim(a), np.size(a)", a=operands()),
    Spec("np.size(a, axis)", a=arrays(rank=(1, 3)), axis=axis_of),
    Spec("a.item(k)", a=arrays(values=ordinary), k=integers(-5, 5)),
    Spec("a.fill(x); a", a=arrays(), x=numbers(values=between(0, 9))),
    Spec("a.dtype.kind, a.dtype.name, a.dtype.itemsize, a.dtype.type(1)", a=arrays()),
    Spec("f = np.finfo(a.dtype); f.eps, f.min, f.max, f.tiny, f.smallest_normal, f.bits", a=arrays(INEXACT)),
    Spec("i = np.iinfo(a.dtype); i.min, i.max, i.bits", a=arrays(INTEGER)),
]
