"""Computes the nodes of an export whose inputs are all constants."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[Any]

# A larger result is better left as the few nodes that make it.
_MOST_ELEMENTS = 4096


def _divide(a: _Array, b: _Array) -> Any:
    return a / b if a.dtype.kind == "f" else (a - np.fmod(a, b)) // b


def _slice(x: _Array, starts: _Array, stops: _Array, axes: _Array, steps: _Array | None = None) -> _Array:
    key = [slice(None)] * x.ndim
    for k, axis in enumerate(axes):
        key[axis] = slice(starts[k], stops[k], 1 if steps is None else steps[k])
    return x[tuple(key)]


def _range(start: _Array, stop: _Array, step: _Array) -> _Array | None:
    return np.arange(int(start), int(stop), int(step)) if stop - start <= _MOST_ELEMENTS else None


def _expand(x: _Array, shape: _Array) -> _Array:
    return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape)))


def _scatter_nd(x: _Array, indices: _Array, updates: _Array) -> _Array:
    result = x.copy()
    result[tuple(np.moveaxis(indices, -1, 0))] = updates
    return result


def _scatter_elements(
    x: _Array, indices: _Array, updates: _Array, axis: int = 0, reduction: str = ""
) -> _Array:
    result = x.copy()
    if reduction:
        ufuncs = {"add": np.add, "mul": np.multiply, "min": np.minimum, "max": np.maximum}
        ufuncs[reduction].at(result, indices, updates)
    else:
        np.put_along_axis(result, indices, updates, axis)
    return result


def _reduction(ufunc: np.ufunc) -> Callable[..., Any]:
    return lambda x, axes, keepdims: ufunc.reduce(x, tuple(axes), x.dtype, keepdims=bool(keepdims))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Abs": np.abs,
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Add": np.add,
    "And": np.logical_and,
    "ArgMax": lambda x, axis, keepdims: np.argmax(x, axis),
    "ArgMin": lambda x, axis, keepdims: np.argmin(x, axis),
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "BitShift": lambda x, count, direction: x << count if direction == "LEFT" else x >> count,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseNot": np.invert,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "Cast": lambda x, to: x.astype(to),
    "Ceil": np.ceil,
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Cos": np.cos,
    "Cosh": np.cosh,
    "CumSum": lambda x, axis: np.cumsum(x, axis, x.dtype),
    "Div": _divide,
    "Einsum": lambda *operands, equation: np.einsum(equation, *operands),
    "Equal": np.equal,
    "Erf": lambda x: np.vectorize(math.erf, [x.dtype])(x),
    "Exp": np.exp,
    "Expand": _expand,
    "Floor": np.floor,
    "Gather": lambda x, indices, axis=0: np.take(x, indices, axis),
    "GatherND": lambda x, indices: x[tuple(np.moveaxis(indices, -1, 0))],
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "IsNaN": np.isnan,
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Log": np.log,
    "MatMul": np.matmul,
    "Max": np.maximum,
    "Min": np.minimum,
    "Mod": lambda a, b, fmod=0: np.fmod(a, b) if fmod else np.mod(a, b),
    "Mul": np.multiply,
    "Neg": np.negative,
    "NonZero": lambda x: np.array(np.nonzero(x)),
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Pow": np.power,
    "Range": _range,
    "ReduceL1": lambda x, axes, keepdims: _reduction(np.add)(np.abs(x), axes, keepdims),
    "ReduceMax": _reduction(np.maximum),
    "ReduceMin": _reduction(np.minimum),
    "ReduceProd": _reduction(np.multiply),
    "ReduceSum": _reduction(np.add),
    "Reshape": lambda x, shape, allowzero=0: x.reshape(shape),
    "Round": np.rint,
    "ScatterElements": _scatter_elements,
    "ScatterND": _scatter_nd,
    "Shape": lambda x, start=0, end=None: np.array(x.shape[start:end], np.int64),
    "Sin": np.sin,
    "Sinh": np.sinh,
    "Slice": _slice,
    "Sqrt": np.sqrt,
    "Squeeze": lambda x, axes: np.squeeze(x, tuple(axes)),
    "Sub": np.subtract,
    "Sum": np.add,
    "Tan": np.tan,
    "Tanh": np.tanh,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "Where": np.where,
    "Xor": np.logical_xor,
}


def fold(op: str, inputs: list[_Array], attributes: dict[str, Any]) -> _Array | None:
    """The result of a node, unless it is large, is no tensor, or is an error that belongs to the run."""
    if op not in _OPERATORS:
        return None
    try:
        with np.errstate(all="ignore"):
            result = _OPERATORS[op](*inputs, **attributes)
    except (IndexError, ValueError):
        return None
    return np.asarray(result) if result is not None and np.size(result) <= _MOST_ELEMENTS else None
