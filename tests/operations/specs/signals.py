from functools import partial

import numpy as np
from hypothesis import strategies as st

from operations.bounds import EQUAL
from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    FLOAT,
    REAL,
    SIGNED,
    arrays,
    axis_of,
    one_of,
    summable,
    summable_floats,
    whole,
)

samples = partial(arrays, values=whole)
MODES = one_of("'full'", "'same'", "'valid'")

SPECS = [
    Spec(
        "np.{f}(a, v, {mode})",
        f=each("convolve correlate"),
        a=samples(ALL, "n"),
        v=samples(ALL, "m"),
        mode=MODES,
    ).within(EQUAL),
    Spec(
        "np.{f}(a, v)",
        f=each("convolve correlate"),
        a=arrays(FLOAT, "n", values=summable),
        v=arrays(FLOAT, "m", values=summable),
    ).within(EQUAL),
    Spec(
        "np.trapezoid(a, dx=dx, axis={axis})",
        a=samples(rank=(1, 3)),
        dx=one_of(1.0, 0.25, 2),
        axis=one_of(-1, 0),
    ).within(EQUAL),
    Spec(
        "np.trapezoid(a, x)",
        a=arrays(REAL, "... n", values=summable_floats),
        x=st.one_of(samples(REAL, "n"), samples(REAL, "...? n")),
    ).within(EQUAL),
    Spec("np.unwrap(a, axis=axis)", a=arrays(FLOAT + SIGNED), axis=axis_of),
    Spec(
        "np.unwrap(a, jump, period=period)",
        a=samples(FLOAT + SIGNED, rank=(1, 2)),
        jump=one_of(None, 3),
        period=one_of(4, 5, 2.0, np.float32(3)),
    ),
]
