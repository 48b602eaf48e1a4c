"""How an operation is specified."""

import ast
import copy
import inspect
import itertools
import re
import textwrap
from collections.abc import Hashable

import numpy as np

from operations.bounds import EXACT


def numpy_is_before(version):
    return np.lib.NumpyVersion(np.__version__) < f"{version}.0"


class each(tuple):
    """Makes a spec of its own for each choice: `each("sin cos")`, or `each(0, (1, 2))`."""

    def __new__(cls, *choices):
        return super().__new__(cls, choices[0].split() if len(choices) == 1 else choices)


class Spec:
    """A call, and how to draw its arguments.

    `code` is a lambda, or source text that sees `np` and `math`: an expression, perhaps after statements that
    each end in "; ". Each keyword is one of

    - a strategy, or a plain value;
    - a function whose parameters are named after earlier keywords, and which gives either of those;
    - `each(...)`.

    Where the text has `{name}`, the value is written there, and so is a constant to the compiler; a string is
    written without quotes. Any other value is an argument of the compiled function.

    Results, writes to arguments, aliases, memory order and the types of exceptions must be NumPy's. Floats
    must have the same bits unless `within` says otherwise. A refusal fails unless `refusing` foresees it.
    """

    def __init__(self, code, /, **arguments):
        self.code = code
        self.arguments = arguments
        self.bound = EXACT
        self.exclusions = []
        self.refusals = []
        self.names = {}
        self.compares_order = True
        self.least_numpy = "2.0"
        self.label = code if isinstance(code, str) else _source_of(code)

    def within(self, bound):
        """Takes one of those in `bounds.py`."""
        self.bound = bound
        return self

    def unless(self, condition, reason):
        """Leaves out the examples for which `condition`, a function of some of the arguments, holds.

        The reason should be one of the differences that docs/differences.md lists.
        """
        self.exclusions.append((condition, reason))
        return self

    def refusing(self, *patterns):
        """Lets the compiler refuse some examples, for a reason in which one of the patterns is found."""
        self.refusals += patterns
        return self

    def in_any_order(self):
        """For a result whose memory order docs/differences.md leaves open."""
        self.compares_order = False
        return self

    def since(self, version):
        """For a routine or an argument that came with this version of NumPy."""
        self.least_numpy = version
        return self

    def seeing(self, **names):
        """Gives the source text more globals."""
        self.names |= names
        return self

    def variants(self):
        """A spec for each combination of the choices of `each`."""
        varied = {name: value for name, value in self.arguments.items() if isinstance(value, each)}
        for combination in itertools.product(*varied.values()):
            chosen = dict(zip(varied, combination, strict=True))
            variant = copy.copy(self)
            variant.arguments = self.arguments | chosen
            passed = [f"{name}={value!r}" for name, value in chosen.items() if not self.is_written(name)]
            variant.label = ", ".join([written(self.label, chosen), *passed])
            variant.text = written(self.label, chosen)
            yield variant

    def is_written(self, name):
        return isinstance(self.code, str) and f"{{{name}}}" in self.code

    def mentions(self):
        """What a variant's code names: the functions themselves, and ".sum" for any other attribute."""
        found = set()
        for node in ast.walk(ast.parse(re.sub(r"\{\w+\}", "_", self.text))):
            if not isinstance(node, ast.Attribute | ast.Name):
                continue
            if isinstance(node, ast.Attribute) and not inspect.ismodule(self._look_up(node.value)):
                found.add(f".{node.attr}")
            elif (routine := self._look_up(node)) is not None:
                found.add(routine)
        return found

    def _look_up(self, node):
        if isinstance(node, ast.Name):
            value = ({"np": np} | getattr(self.code, "__globals__", self.names)).get(node.id)
        elif isinstance(node, ast.Attribute) and inspect.ismodule(owner := self._look_up(node.value)):
            value = getattr(owner, node.attr, None)
        else:
            return None
        return value if isinstance(value, Hashable) else None


def written(text, values):
    """`text` with the values in place of their `{name}`s."""

    def literal(match):
        value = values.get(match[1], match[0])
        if isinstance(value, np.dtype):
            return f"np.{value.name}"
        return value if isinstance(value, str) else repr(value)

    return re.sub(r"\{(\w+)\}", literal, text)


def _source_of(function):
    """The body of a lambda, or the whole of another function."""
    if function.__name__ != "<lambda>":
        return textwrap.dedent(inspect.getsource(function))
    tree = ast.parse(inspect.getsource(inspect.getmodule(function)))
    line = function.__code__.co_firstlineno
    on_line = [node for node in ast.walk(tree) if isinstance(node, ast.Lambda) and node.lineno == line]
    return ast.unparse(min(on_line, key=lambda node: node.col_offset).body)
