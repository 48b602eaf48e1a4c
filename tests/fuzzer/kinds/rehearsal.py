"""Runs the lines of a program as they are written, to tell which of them are worth keeping."""

import ast
import math
import warnings

import numpy as np

from fuzzer.program import NAMES

_MOST_ELEMENTS = 300_000


class Unfit(Exception):
    """A line takes too much memory, leaves its result open, or gives what is not compiled."""


class Rehearsal:
    def __init__(self, setup):
        self.values = NAMES | {"call": 0}
        exec("\n".join(setup), self.values)

    def run(self, line):
        """Gives what the line raises, or else None, and then keeps what it has bound."""
        values = dict(self.values)
        statement = ast.parse(line).body[0]
        with warnings.catch_warnings(action="ignore"):
            try:
                _vet(statement, values)
                exec(line, values)
            except Exception as error:
                return error
        if any(
            _type_of(values[name]) != _type_of(old) for name, old in self.values.items() if name not in NAMES
        ):
            return Unfit()
        self.values = values
        return None


def _type_of(value):
    return type(value), getattr(value, "shape", None), getattr(value, "dtype", None)


def _vet(node, values):
    """Evaluates each part before the whole, so that a vast array is foreseen and never made."""
    parts = [_vet(part, values) for part in ast.iter_child_nodes(node)]
    arrays = [part for part in parts if isinstance(part, np.ndarray | np.generic)]
    if _may_be_vast(arrays):
        raise Unfit
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
        target = _evaluate(node.targets[0].value, values)
        if target.dtype.kind in "iu" and np.asarray(parts[-1]).dtype.kind in "fc":
            raise Unfit
    if (
        not isinstance(node, ast.expr)
        or isinstance(node, ast.Slice)
        or isinstance(getattr(node, "ctx", 0), ast.Store)
    ):
        return None
    if isinstance(node, ast.Tuple):
        return None
    value = _evaluate(node, values)
    if isinstance(value, np.ndarray | np.generic) and (
        value.size > _MOST_ELEMENTS or value.dtype == np.float16
    ):
        raise Unfit
    return value


def _may_be_vast(arrays):
    """Whether they might meet as in an outer product."""
    sizes = [array.size for array in arrays]
    return math.prod(sizes) > 100 * _MOST_ELEMENTS and len({array.shape for array in arrays}) > 1


def _evaluate(node, values):
    return eval(compile(ast.Expression(node), "<part>", "eval"), values)
