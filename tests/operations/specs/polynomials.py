from functools import partial

from operations.bounds import EQUAL
from operations.spec import Spec, each
from operations.strategies import (
    REAL,
    arrays,
    integers,
    one_of,
    operands,
    whole,
)

coefficients = partial(arrays, rank=1)

SPECS = [
    Spec("np.polyval(p, x)", p=coefficients(REAL), x=operands(REAL)),
    Spec("np.polyval([2, -1.5, 0, 3, 1, 0.25], x)", x=operands(values=whole)).within(EQUAL),
    Spec("np.polynomial.polynomial.polyval(x, c)", x=operands(REAL), c=coefficients(REAL)),
    Spec("np.polyder(p, {m})", p=coefficients(REAL), m=integers(-1, 3)),
    Spec("np.polyint(p, {m}, k)", p=coefficients(REAL), m=integers(0, 3), k=one_of(None, 2, (1.5, 2, 3))),
    Spec("np.{f}(p, q)", f=each("polyadd polysub"), p=coefficients(), q=arrays(rank=(0, 1))),
    Spec("np.polymul(p, q)", p=coefficients(values=whole), q=arrays(rank=(0, 1), values=whole)).within(EQUAL),
]
