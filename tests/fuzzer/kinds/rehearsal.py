"""Runs the lines of a program as they are written, to tell which of them are worth keeping."""

import ast
import warnings

import numpy as np

from fuzzer.program import NAMES, little_memory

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
        with warnings.catch_warnings(action="ignore"), little_memory():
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


def _vet(statement, values):
    # Parts come before the whole, which is then never computed on a vast broadcast.
    for node in reversed(list(ast.walk(statement))):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "at":
            node = ast.Subscript(*node.args[:2])
        if isinstance(node, ast.BinOp | ast.Compare | ast.Call | ast.Subscript):
            value = eval(ast.unparse(node), values)
            if isinstance(value, np.ndarray | np.generic) and (
                value.size > _MOST_ELEMENTS or value.dtype == np.float16
            ):
                raise Unfit
    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Subscript):
        parts = statement.targets[0].value, statement.value
        target, source = (np.asarray(eval(ast.unparse(part), values)) for part in parts)
        if target.dtype.kind in "iu" and source.dtype.kind in "fc":
            raise Unfit
