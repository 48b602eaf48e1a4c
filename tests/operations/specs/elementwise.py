from operations.bounds import EQUAL, ULPS
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    COMPLEX,
    INEXACT,
    REAL,
    anything,
    arrays,
    between,
    booleans,
    integers,
    numbers,
    one_of,
    operands,
    ordinary,
    whole,
)


def alike(dtypes=ALL, values=anything):
    return operands(dtypes, "...? n", values=values)


SPECS = [
    Spec("np.where(c, a, b)", c=alike(), a=alike(), b=alike()),
    Spec("np.where(a)", a=arrays()).in_any_order().refusing("is deprecated"),
    Spec("np.clip(a, low, high)", a=alike(), low=alike(REAL), high=alike(REAL)).within(EQUAL),
    Spec(
        "a.clip({side}=bound)", a=arrays(REAL, "... n"), side=one_of("min", "max"), bound=alike(REAL)
    ).within(EQUAL),
    Spec(
        "np.{f}(a, decimals)", f=each("round around"), a=arrays(INEXACT), decimals=integers(-3, 20)
    ).in_any_order(),
    Spec("a.clip(low, high)", a=arrays("i1"), low=one_of(-1, -300, None), high=one_of(1, 300, None)),
    Spec("a.round(decimals)", a=arrays("i8", values=ordinary), decimals=integers(-1, 1)),
    Spec("a.round({decimals})", a=arrays(REAL, values=ordinary), decimals=integers(-1, 3)),
    Spec("np.{f}(a)", f=each("real imag nan_to_num"), a=operands()),
    Spec("a.{f}()", f=each("conj conjugate"), a=arrays()),
    Spec("np.angle(a, {degrees})", a=operands(), degrees=booleans()).within(ULPS),
    Spec(
        "np.nan_to_num(a, nan=x, posinf=y)", a=arrays(), x=numbers(["f8"], values=ordinary), y=one_of(None, 7)
    ),
    Spec(
        "np.isclose(a, b, atol=tolerance, equal_nan=nans)",
        a=alike(),
        b=alike(),
        tolerance=one_of(1e-8, 2.5),
        nans=booleans(),
    ),
    Spec(
        "np.real_if_close(a, tolerance)",
        a=arrays(COMPLEX + ALL, values=whole),
        tolerance=one_of(100, 0.5, 1e17),
    ),
    Spec("np.sinc(a)", a=operands(REAL, values=ordinary)).within(ULPS),
    Spec("np.{f}(a)", f=each("fix isposinf isneginf"), a=operands(REAL)),
    Spec("np.kaiser(n, beta)", n=integers(-1, 40), beta=numbers(["f8", "i8"], values=between(0, 14))).within(
        ULPS
    ),
    Spec("np.i0(a)", a=operands(REAL)).within(ULPS),
]
