from hypothesis import strategies as st

from operations.spec import Spec
from operations.strategies import (
    ALL,
    INTEGER,
    arrays,
    axes_of,
    axis_of,
    broadcastable,
    dtypes,
    integers,
    one_of,
    operands,
    shapes,
)

ORDERS = one_of("'C'", "'F'")


def regrouped(a):
    return st.permutations(a.shape).flatmap(
        lambda shape: one_of(tuple(shape), (-1, *shape[1:]), (*shape[2:], -1, 1))
    )


SPECS = [
    Spec("np.reshape(a, shape, order={order})", a=arrays(), shape=regrouped, order=ORDERS).in_any_order(),
    Spec("a.reshape({shape})", a=arrays(), shape=regrouped).in_any_order(),
    Spec("np.ravel(a, {order}), a.ravel(), a.flatten({order})", a=arrays(), order=ORDERS),
    Spec("a.view({dtype})", a=arrays(INTEGER), dtype=dtypes(INTEGER)),
    Spec(
        "np.transpose(a, {axes}), a.transpose({axes}), a.T",
        a=arrays(),
        axes=lambda a: st.permutations(range(a.ndim)),
    ),
    Spec("a.mT", a=arrays()),
    Spec("np.swapaxes(a, i, {j}), a.swapaxes({j}, 0)", a=arrays(), i=axis_of, j=axis_of),
    Spec("np.moveaxis(a, {i}, j)", a=arrays(), i=axis_of, j=axis_of),
    Spec("np.expand_dims(a, {axis})", a=operands(), axis=one_of(0, -1, 2, (0, -1))),
    Spec("np.squeeze(a), a[None].squeeze(0)", a=arrays()),
    Spec("np.atleast_1d(a), np.atleast_2d(a, a)", a=operands()),
    Spec("np.broadcast_to(a, shape)", shape=shapes(), a=lambda shape: operands(ALL, broadcastable(shape))),
    Spec("np.flip(a, {axis})", a=arrays(), axis=axes_of),
    Spec("np.flipud(a), np.fliplr(a)", a=arrays()),
    Spec(
        "np.diagonal(a, k, {i}, {j}), a.diagonal()",
        a=arrays(rank=(2, 3)),
        k=integers(-4, 4),
        i=axis_of,
        j=axis_of,
    ),
]
