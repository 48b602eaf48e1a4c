from functools import partial

import numpy as np

from operations.bounds import roundings
from operations.spec import Spec
from operations.strategies import (
    arrays,
    axes_of,
    axis_of,
    booleans,
    one_of,
    summable_floats,
    whole,
)

terms = partial(arrays, values=summable_floats)
NORM = roundings("np.log2(a.size + 1) + 16")
VECTOR_ORDERS = one_of(None, 1, 2, 0, 3, -1, 0.5, "np.inf", "-np.inf")
MATRIX_ORDERS = one_of(None, 1, -1, "np.inf", "-np.inf", "'fro'")
SPECTRAL_ORDERS = one_of(2, -2, "'nuc'")

SPECS = [
    Spec(
        "np.linalg.norm(a, {order}, (-1, 0), {keep})",
        a=arrays(rank=(2, 3), values=whole),
        order=SPECTRAL_ORDERS,
        keep=booleans(),
    )
    .within(NORM)
    .in_any_order(),
    Spec("np.linalg.norm(a, order)", a=arrays(rank=2, values=whole), order=one_of(1, 2, -np.inf, 3)).within(
        NORM
    ),
    Spec("np.linalg.norm(a, keepdims={keep})", a=terms(), keep=booleans()).within(NORM),
    Spec(
        "np.linalg.norm(a, {order}, {axis})", a=terms(rank=(1, 3)), order=VECTOR_ORDERS, axis=axis_of
    ).within(NORM),
    Spec("np.linalg.norm(a, order)", a=terms(rank=1), order=one_of(1, 2.0, np.inf, 3)).within(NORM),
    Spec(
        "np.linalg.norm(a, {order}, {axes}, {keep})",
        a=terms(rank=(2, 3)),
        order=MATRIX_ORDERS,
        axes=one_of((0, 1), (-1, 0), (1, 1)),
        keep=booleans(),
    ).within(NORM),
    Spec(
        "np.linalg.vector_norm(a, axis={axis}, keepdims={keep}, ord={order})",
        a=terms(),
        axis=axes_of,
        keep=booleans(),
        order=VECTOR_ORDERS,
    )
    .within(NORM)
    .in_any_order(),
    Spec(
        "np.linalg.matrix_norm(a, keepdims={keep}, ord={order})",
        a=terms(rank=(1, 4)),
        keep=booleans(),
        order=MATRIX_ORDERS,
    ).within(NORM),
]
