from operations.bounds import EQUAL
from operations.spec import Spec, each
from operations.strategies import arrays, axes_of, axis_or_none, booleans, summable

SPECS = [
    Spec("np.sum(a, {axis}, keepdims={keep})", a=arrays(values=summable), axis=axes_of, keep=booleans()),
    Spec("a.{f}({axis})", f=each("min max"), a=arrays(), axis=axes_of).within(EQUAL),
    Spec("np.{f}(a, axis)", f=each("argmin argmax"), a=arrays(), axis=axis_or_none),
]
