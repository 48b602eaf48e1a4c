from functools import partial

from operations.bounds import EQUAL, roundings
from operations.spec import Spec, each
from operations.strategies import (
    BOOL,
    FLOAT,
    INEXACT,
    INTEGER,
    NUMERIC,
    REAL,
    SIGNED,
    WRITEABLE,
    arrays,
    axes_of,
    axis_of,
    between,
    booleans,
    dtypes,
    indices_into,
    mask_of,
    one_of,
    operands,
    summable,
    tame,
    whole,
)

WHOLE = INTEGER + BOOL
vectors = partial(arrays, rank=(1, 3))
targets = partial(arrays, least=1, layouts=WRITEABLE)
positive = between(0.5, 4)
# Every step rounds, and is given what the last one made.
STEPS = roundings("4 * a.size")


def starts_in(a, axis):
    return arrays(SIGNED, "starts", values=between(0, max(a.shape[axis] - 1, 0)))


SPECS = [
    Spec("np.add.reduce(a)", a=arrays(values=summable)),
    Spec(
        "np.{f}.reduce(a, {axis}, keepdims={keep})",
        f=each("maximum fmin logical_or logical_xor"),
        a=arrays(values=tame),
        axis=axes_of,
        keep=booleans(),
    ).within(EQUAL),
    Spec(
        "np.{f}.reduce(a, {axis})",
        f=each("multiply bitwise_and bitwise_or bitwise_xor gcd lcm"),
        a=arrays(WHOLE),
        axis=axes_of,
    ),
    Spec("np.{f}.reduce(a, axis)", f=each("subtract divide remainder"), a=vectors(REAL), axis=axis_of),
    Spec(
        "np.{f}.reduce(a, {axis}, initial=6, where=mask)",
        f=each("subtract gcd"),
        a=arrays(INTEGER),
        axis=axes_of,
        mask=mask_of,
    ),
    Spec("np.equal.reduce(a, -1)", a=vectors(BOOL + FLOAT)),
    Spec(
        "np.{f}.reduce(a, {axis})", f=each("hypot logaddexp"), a=arrays(FLOAT, values=positive), axis=axes_of
    ).within(STEPS),
    Spec(
        "np.{f}.accumulate(a, {axis})",
        f=each("add subtract multiply divide logical_and"),
        a=vectors(REAL),
        axis=axis_of,
    ),
    Spec("np.{f}.accumulate(a, axis)", f=each("maximum fmax"), a=vectors(values=tame), axis=axis_of).within(
        EQUAL
    ),
    Spec(
        "np.{f}.accumulate(a, dtype={dtype})",
        f=each("bitwise_xor gcd"),
        a=vectors(WHOLE),
        dtype=dtypes(INTEGER),
    ),
    Spec("np.logaddexp.accumulate(a)", a=vectors(FLOAT, values=positive)).within(STEPS),
    Spec(
        "np.{f}.reduceat(a, starts, {axis})",
        f=each("add minimum fmax subtract"),
        a=vectors(values=summable),
        axis=one_of(0, -1),
        starts=starts_in,
    ).within(EQUAL),
    Spec(
        "np.{f}.outer(a, b)",
        f=each("subtract less divmod"),
        a=operands(REAL, rank=(0, 2)),
        b=operands(REAL, rank=(0, 1)),
    ).in_any_order(),
    Spec(
        "np.add.outer(a, b, out=c)",
        a=arrays(REAL, "m"),
        b=arrays(REAL, "n"),
        c=arrays(FLOAT, "m n", layouts=WRITEABLE),
    ),
    Spec(
        "np.{f}.at(a, i, b)",
        f=each("add subtract maximum"),
        a=targets(INEXACT, "n"),
        i=lambda a: indices_into(len(a), "..."),
        b=operands(REAL, "...?"),
    ).within(EQUAL),
    Spec(
        "np.{f}.at(a, i, b)",
        f=each("multiply bitwise_or"),
        a=targets(INTEGER, "m n"),
        i=lambda a: indices_into(len(a), "k"),
        b=operands(SIGNED, "n", values=whole),
    ).unless(lambda a: a.dtype == "u8", "floats are cast out of range"),
    Spec(
        "np.add.at(a, (i, j), 1)",
        a=targets(shape="m n"),
        i=lambda a: indices_into(len(a), "...?"),
        j=lambda a: indices_into(a.shape[1], "...?"),
    ),
    Spec(
        "np.add.at(a, (slice(None, None, -2), j), b)",
        a=targets(FLOAT, "m n"),
        j=lambda a: indices_into(a.shape[1], "k"),
        b=arrays(FLOAT, "k"),
    ),
    Spec("np.add.at(a, mask, 0.1)", a=targets(FLOAT, "m n"), mask=arrays(BOOL, "m", least=1)),
    Spec("np.negative.at(a, [0, -1, 0])", a=targets(NUMERIC, rank=(1, 3))),
]
