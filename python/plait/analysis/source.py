"""Which variables ``ast`` statements bind, change, read and keep alive.

Answers are sound: a set may hold a name too many, never one too few. No query changes its input.

Every function takes ``constants``, a mapping from names to values. An ``if`` whose test is just such
a name keeps only the arm taken, unless the name is a parameter or is bound in the analysed code.

An argument of the wrong type raises ``TypeError``, and a tree that breaks the grammar ``ValueError``.
"""

import ast as _ast
import contextlib as _contextlib
from collections import abc as _abc

from plait import _core

__all__ = [
    "Liveness",
    "assigned_vars",
    "exposed_uses",
    "liveness",
    "mutated_vars",
    "outer_scope_variables",
]

_Statements = _ast.stmt | _abc.Sequence[_ast.stmt]
_Function = _ast.FunctionDef | _ast.AsyncFunctionDef
_Constants = _abc.Mapping[str, object] | None


def assigned_vars(stmts: _Statements, *, constants: _Constants = None) -> frozenset[str]:
    """Names that one statement, or a list of them, may bind or delete in its own scope."""
    return _core.assigned_vars(stmts, _truths(constants))


def mutated_vars(stmts: _Statements, *, constants: _Constants = None) -> frozenset[str]:
    """Names at the base of an item or attribute store, and targets of augmented assignments."""
    return _core.mutated_vars(stmts, _truths(constants))


def exposed_uses(stmts: _Statements, *, constants: _Constants = None) -> frozenset[str]:
    """Names that some path through the block reads before the block binds them.

    Globals and builtins are included. A jump out of the block ends the path.
    """
    return _core.exposed_uses(stmts, _truths(constants))


def outer_scope_variables(funcdef: _Function, *, constants: _Constants = None) -> frozenset[str]:
    """Names that the body, nested scopes included, resolves outside the function.

    The function's own defaults, annotations and decorators belong to the enclosing scope.
    """
    return _core.outer_scope_variables(funcdef, _truths(constants))


class Liveness:
    """Which parameters and locals of one function may be read before they are next bound.

    A statement of another function, even a nested one, raises ``KeyError``.
    """

    def __init__(self, funcdef: _Function, *, constants: _Constants = None) -> None:
        self._solution = _core.SourceLiveness(funcdef, _truths(constants))

    def live_in(self, stmt: _ast.stmt) -> frozenset[str]:
        """The names live just before ``stmt``."""
        return self._solution.live_in(stmt)

    def live_out(self, stmt: _ast.stmt) -> frozenset[str]:
        """The names live where control goes once ``stmt`` completes; for a jump, at its destination."""
        return self._solution.live_out(stmt)

    def constant_condition(self, if_stmt: _ast.stmt) -> bool | None:
        """The truth of the test, for an ``if`` on one of the constants; otherwise ``None``."""
        return self._solution.constant_condition(if_stmt)


def liveness(funcdef: _Function, *, constants: _Constants = None) -> Liveness:
    """Solves liveness for the function's own parameters and locals."""
    return Liveness(funcdef, constants=constants)


def _truths(constants: _Constants) -> dict[str, bool]:
    if constants is None:
        return {}
    if not isinstance(constants, _abc.Mapping) or not all(isinstance(name, str) for name in constants):
        raise TypeError("constants must be a mapping from names to values")
    truths = {}
    for name, value in constants.items():
        # Callers pass whole namespaces. A value with no truth, such as an array, decides nothing.
        with _contextlib.suppress(TypeError, ValueError):
            truths[name] = bool(value)
    return truths
