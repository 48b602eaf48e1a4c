from numpy.lib.stride_tricks import sliding_window_view

from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    REAL,
    arrays,
    axes_of,
    axis_of,
    between,
    booleans,
    dtypes,
    integers,
    one_of,
    operands,
    shapes,
)

window = one_of(3, 1, 2, 0, 5, -1)
CLASSES = [
    "np.floating",
    "np.integer",
    "np.inexact",
    "np.signedinteger",
    "np.number",
    "float",
    "np.int8",
    "'f4'",
]

SPECS = [
    Spec(
        "np.rot90(a, k, {axes})",
        a=arrays(rank=(2, 3)),
        k=integers(-5, 5),
        axes=one_of((0, 1), (-1, 0), (1, 2), (0, 0)),
    ),
    Spec("np.rollaxis(a, {axis}, start)", a=arrays(rank=(1, 4)), axis=axis_of, start=integers(-3, 3)),
    Spec("np.permute_dims(a, (1, 0))", a=arrays(rank=2)),
    Spec("np.{f}(a)", f=each("matrix_transpose linalg.matrix_transpose atleast_3d"), a=operands()),
    Spec("np.broadcast_arrays(a, b)", a=operands(ALL, "...?"), b=arrays(ALL, "...?")),
    Spec("np.broadcast_shapes(s, (1, n), n)", s=shapes(), n=one_of(1, 5, 3, -1)),
    Spec("view(a, n, {axis})", a=arrays(rank=(1, 3)), n=window, axis=axis_of).seeing(
        view=sliding_window_view
    ),
    Spec(
        "np.lib.stride_tricks.sliding_window_view(a, (m, n)) * 2",
        a=arrays(REAL, rank=2, least=3),
        m=window,
        n=window,
    ),
    Spec(
        "np.trim_zeros(a, '{ends}', {axis})",
        a=arrays(rank=(1, 2), values=between(0, 1)),
        ends=one_of("fb", "f", "b"),
        axis=axes_of,
    ).since("2.4"),
    Spec("np.trim_zeros(a, '{ends}')", a=arrays(rank=1, values=between(0, 1)), ends=one_of("fb", "f", "b")),
    Spec("a.{f}('{order}')", f=each("ravel flatten copy"), a=arrays(rank=(0, 2)), order=one_of("A", "K")),
    Spec("a.reshape(-1, 1, order='A')", a=arrays()),
    Spec("np.isfortran(a)", a=arrays()),
    Spec("np.ones_like(a, order='A')", a=arrays()),
    Spec(
        "np.astype(a, {dtype}, copy=copy)",
        a=arrays(REAL, values=between(0, 9)),
        dtype=dtypes(),
        copy=booleans(),
    ),
    Spec(
        "np.{f}(a)",
        f=each("iscomplexobj isrealobj isreal iscomplex isscalar iterable asarray_chkfinite"),
        a=operands(),
    ),
    Spec("np.issubdtype(a.dtype, {kind})", a=arrays(), kind=one_of(*CLASSES)),
    Spec("np.promote_types(a.dtype, {dtype})", a=arrays(), dtype=dtypes()),
    Spec("np.can_cast(a, {dtype}, '{rule}')", a=arrays(), dtype=dtypes(), rule=each("safe same_kind no")),
    Spec("np.finfo(a.dtype).smallest_subnormal", a=arrays(["f8", "f4"])),
]
