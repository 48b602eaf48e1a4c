import numpy as np

from operations.bounds import ARITHMETIC, EQUAL, ULPS, roundings
from operations.spec import Spec, each, numpy_is_before
from operations.strategies import (
    ALL,
    BOOL,
    COMPLEX,
    FLOAT,
    INEXACT,
    INTEGER,
    REAL,
    SIGNED,
    WRITEABLE,
    anything,
    arrays,
    between,
    broadcastable,
    dtypes,
    mask_of,
    one_of,
    operands,
    scalars,
    tame,
)


def unary(names, dtypes=ALL, values=anything):
    return Spec("np.{f}(a)", f=each(names), a=operands(dtypes, values=values))


def binary(names, dtypes=ALL, values=anything):
    return Spec(
        "np.{f}(a, b)",
        f=each(names),
        a=operands(dtypes, "...? n", values=values),
        b=operands(dtypes, "...? n", values=values),
    )


WHOLE = INTEGER + BOOL
NOT_COMPLEX = REAL + BOOL

SPECS = [
    unary("negative positive conjugate isnan isinf isfinite logical_not rint"),
    unary("square reciprocal", values=tame)
    .within(ARITHMETIC)
    .unless(lambda a: np.result_type(a).kind in "iub" and not np.all(a), "1 / 0 is cast out of range"),
    unary("absolute sign sqrt", NOT_COMPLEX),
    unary("absolute sign sqrt", COMPLEX).within(ULPS),
    unary("signbit", NOT_COMPLEX).refusing("float16"),
    unary("fabs floor ceil trunc modf frexp spacing degrees rad2deg radians deg2rad", NOT_COMPLEX),
    unary("invert bitwise_count", WHOLE),
    unary("exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh").within(ULPS),
    unary("arcsin arccos arctan arcsinh arccosh arctanh")
    .within(ULPS)
    .unless(
        lambda a: numpy_is_before("2.3") and np.iscomplexobj(a) and np.isnan(a).any(), "these follow glibc"
    ),
    unary("cbrt", NOT_COMPLEX).within(ULPS),
    binary("add subtract equal not_equal less less_equal greater greater_equal"),
    binary("logical_and logical_or logical_xor"),
    binary("multiply divide", NOT_COMPLEX),
    binary("multiply divide", COMPLEX, tame).within(ULPS),
    binary("minimum maximum fmin fmax").within(EQUAL),
    binary("floor_divide remainder divmod fmod copysign nextafter heaviside", NOT_COMPLEX).unless(
        lambda f, b: f == "copysign" and np.isnan(b).any(), "a NaN's sign may differ"
    ),
    binary("gcd lcm bitwise_and bitwise_or bitwise_xor left_shift right_shift", WHOLE),
    binary("power float_power hypot arctan2", NOT_COMPLEX).within(ULPS),
    # The result is a sum, whose terms may cancel.
    binary("logaddexp logaddexp2", NOT_COMPLEX).within(roundings(4, of="1 + abs(np.maximum(a, b) * 1.0)")),
    Spec("np.ldexp(a, b)", a=operands(FLOAT, "...? n"), b=operands(SIGNED, "...? n")),
    Spec(
        "np.add(a, b, out=c, where=mask)",
        c=arrays(layouts=WRITEABLE),
        a=lambda c: arrays(c.dtype, broadcastable(c.shape)),
        b=lambda c: operands([c.dtype, *ALL], broadcastable(c.shape)),
        mask=lambda c: mask_of(c),
    ),
    Spec(
        "np.subtract(a, b, dtype={dtype})", a=arrays(REAL, "n"), b=operands(REAL, "n"), dtype=dtypes(INEXACT)
    ),
    Spec(
        "a {op} b",
        op=each("+ - * / // % < >= =="),
        a=arrays(NOT_COMPLEX, "...? n"),
        b=operands(NOT_COMPLEX, "...? n"),
    ),
    Spec(
        "np.{f}(a, b, c, casting='unsafe')",
        f=each("multiply hypot less bitwise_or"),
        a=arrays(REAL, "n", values=between(0, 9), then=lambda a: a // 1),
        b=operands(REAL, "n", values=between(0, 9)),
        c=arrays(ALL, "n", layouts=WRITEABLE),
    )
    .within(ULPS)
    .refusing("float16"),
    Spec("np.add(a, b, order={order})", a=arrays(), b=scalars(), order=one_of("'F'", "'C'", "'K'")),
    Spec("a {op} b", op=each("& | ^ << >>"), a=arrays(WHOLE, "...? n"), b=operands(WHOLE, "...? n")),
    Spec(
        "a {op}= b; a",
        op=each("+ * //"),
        a=arrays(REAL, "... n", layouts=WRITEABLE),
        b=operands(REAL, "...? n"),
    ),
    Spec("a ** {p}", a=arrays(NOT_COMPLEX), p=one_of(2, 3, 0.5, -1, 0, 1, 1.5, -2.0)).within(ULPS),
]
