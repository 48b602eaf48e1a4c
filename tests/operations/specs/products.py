from functools import partial

import numpy as np

from operations.bounds import EQUAL, roundings
from operations.spec import Spec, each
from operations.strategies import ALL, INTEGER, arrays, ordinary, summable, whole

factors = partial(arrays, ALL, values=whole)

SPECS = [
    Spec("a @ b", a=factors("...? m k"), b=factors("...? k n")).within(EQUAL).in_any_order(),
    Spec("np.matmul(a, b)", a=factors("k"), b=factors("... k n")).within(EQUAL).in_any_order(),
    Spec("a @ b", a=arrays("f8", "m k", values=ordinary), b=arrays("f8", "k", values=ordinary)).within(
        roundings("len(b)", of="abs(a) @ abs(b)")
    ),
    Spec("a.dot(b)", a=arrays("i1", "m k", values=summable), b=arrays(INTEGER[:7], "k n", values=summable)),
    Spec("np.{f}(a, b)", f=each("dot inner"), a=factors("... k"), b=factors("k")).within(EQUAL),
    Spec(lambda a, b: np.vdot(a, b), a=factors("m n"), b=factors("n m")).within(EQUAL),
]
