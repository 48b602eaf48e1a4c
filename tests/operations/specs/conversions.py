from operations.spec import Spec, each
from operations.strategies import (
    ALL,
    BOOL,
    INEXACT,
    INTEGER,
    REAL,
    WRITEABLE,
    arrays,
    between,
    booleans,
    broadcastable,
    dtypes,
    mask_of,
    numbers,
    one_of,
    operands,
    scalars,
)

# A float that is out of an integer dtype's range may give another integer.
fitting = between(0, 100)
ORDERS = one_of("'K'", "'C'", "'F'")
SCALAR_TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"

SPECS = [
    Spec("np.{f}(a, order={order})", f=each("array asarray asanyarray copy"), a=operands(), order=ORDERS),
    Spec("np.array([[x, y], [y, x]])", x=scalars(), y=numbers()),
    Spec("np.{f}(a)", f=each("ascontiguousarray asfortranarray"), a=operands()),
    Spec("a.copy({order})", a=arrays(), order=ORDERS),
    Spec("a.astype({dtype}, copy={copies})", a=arrays(values=fitting), dtype=dtypes(), copies=booleans()),
    Spec("a.astype({dtype})", a=arrays(), dtype=dtypes(INEXACT + BOOL)),
    Spec("a.astype({dtype})", a=arrays(INTEGER), dtype=dtypes(INTEGER)),
    Spec("np.{type}(a)", type=each(SCALAR_TYPES), a=operands(REAL, values=fitting)),
    Spec("np.dtype({dtype}), np.result_type(a, b)", dtype=dtypes(), a=operands(), b=operands()),
    Spec(
        "np.copyto(a, b, where=mask)",
        a=arrays(layouts=WRITEABLE),
        b=lambda a: operands([a.dtype, *ALL], broadcastable(a.shape)),
        mask=mask_of,
    ),
]
