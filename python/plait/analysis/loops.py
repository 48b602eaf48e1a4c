"""When loop nests can be merged, and when a loop's iterations may run in any order.

Answers are sound for runs in which nothing raises: a "no" may be needless, a "yes" is never wrong. No query
changes its input.

A loop is an ``ast.For`` over ``range(...)``. An argument of the wrong type raises ``TypeError``, and a loop
over anything else, even an inner one, ``ValueError``.

Different names are taken to be different arrays, unless they are paired in ``aliases``.
"""

import ast as _ast
import dataclasses as _dataclasses
import operator as _operator
import typing as _typing
from collections import abc as _abc

import numpy as _np

from plait import _core
from plait.analysis import _merging

__all__ = [
    "Dependence",
    "LoopTree",
    "Verdict",
    "can_merge",
    "dependences",
    "is_parallel",
    "loop_tree",
    "merge",
    "same_shape",
]

_Aliases = _abc.Iterable[_abc.Collection[str]]

_UFUNC_INPUTS = {name: value.nin for name, value in vars(_np).items() if isinstance(value, _np.ufunc)}
_MAX_DEPTH = 2**31 - 1


@_dataclasses.dataclass(frozen=True, slots=True, eq=False, repr=False)
class LoopTree:
    """A loop and the loops in it."""

    node: _ast.For
    var: str
    start: _ast.expr
    stop: _ast.expr
    step: _ast.expr
    children: tuple["LoopTree", ...]
    """The nearest inner loops, in order."""
    guarded: bool
    """Whether it sits under an ``if``, or the like, in its parent."""

    def __repr__(self) -> str:
        return f"<LoopTree of {self.var}, with {len(self.children)} inside>"


@_dataclasses.dataclass(frozen=True, slots=True)
class Dependence:
    """An access in each nest that may touch one location, at least one of them a write."""

    name: str
    """The array or the scalar, as the first nest names it."""
    kind: _typing.Literal["flow", "anti", "output"]
    distance: tuple[int | None, ...]
    """At each shared depth, the second's iteration number minus the first's; ``None`` if not constant."""


@_dataclasses.dataclass(frozen=True, slots=True)
class Verdict:
    """True if the transformation is allowed."""

    reason: _typing.Literal["shape", "control", "effect", "dependence"] | None
    """Why it is not."""
    assumes_disjoint: tuple[tuple[str, str], ...]
    """The pairs of arrays that must not overlap for a "yes" to hold."""
    reductions: dict[str, _typing.Literal["+", "*", "min", "max"]] = _dataclasses.field(hash=False)
    """From ``is_parallel``: each scalar that the loop only accumulates."""

    def __bool__(self) -> bool:
        return self.reason is None


def loop_tree(loop: _ast.For) -> LoopTree:
    """The loops of a nest. A start or a step that ``range`` is not given is filled in."""
    trees: dict[int, LoopTree] = {}
    for number, row in reversed(list(enumerate(_read(loop).loops()))):
        node, var, start, stop, step, children, guarded = row
        start = start or _ast.copy_location(_ast.Constant(0), node.iter)
        step = step or _ast.copy_location(_ast.Constant(1), node.iter)
        trees[number] = LoopTree(node, var, start, stop, step, tuple(map(trees.pop, children)), guarded)
    return trees[0]


def same_shape(
    first: _ast.For, second: _ast.For, equal: _abc.Callable[[LoopTree, LoopTree], object] | None = None
) -> bool:
    """Whether the bounds are equal as linear expressions, and the inner loops and guards match pairwise.

    Loop variables are compared by depth. If given, ``equal`` is called once on the two trees, and decides.
    """
    if equal is None:
        return _read(first, second).same_shape()
    if not callable(equal):
        raise TypeError(f"equal must be callable, not {type(equal).__name__}")
    return bool(equal(loop_tree(first), loop_tree(second)))


def dependences(first: _ast.For, second: _ast.For, aliases: _Aliases = ()) -> list[Dependence]:
    """Each distinct dependence from the first nest to the second, by name and then in source order."""
    rows = _read(first, second).dependences(_pairs(aliases))
    return [Dependence(name, kind, tuple(distance)) for name, kind, distance in rows]


def can_merge(first: _ast.For, second: _ast.For, depth: int | None = None, aliases: _Aliases = ()) -> Verdict:
    """Whether two adjacent nests can share their outer ``depth`` loops, with the first's body run first.

    By default they must have the same shape, and share as many loops as both are perfectly nested to.
    """
    reason, disjoint = _plan(first, second, depth, aliases).verdict
    return Verdict(reason, tuple(disjoint), {})


def merge(
    first: _ast.For, second: _ast.For, depth: int | None = None, aliases: _Aliases = ()
) -> list[_ast.stmt]:
    """New statements with the effect of both nests, the final values of their variables included.

    Raises ``ValueError`` if ``can_merge`` says no.
    """
    plan = _plan(first, second, depth, aliases)
    reason, _ = plan.verdict
    if reason is not None:
        raise ValueError(f"the loops cannot be merged: {reason}")
    return _merging.merge(first, second, plan)


def is_parallel(loop: _ast.For, aliases: _Aliases = ()) -> Verdict:
    """Whether the iterations may run in any order. That may change the rounding of its ``reductions``."""
    (reason, disjoint), reductions = _read(loop).parallelism(_pairs(aliases))
    return Verdict(reason, tuple(disjoint), reductions)


def _read(*loops: _ast.For) -> _core.LoopNests:
    for loop in loops:
        if not isinstance(loop, _ast.For):
            raise TypeError(f"expected an ast.For, got {type(loop).__name__}")
    return _core.LoopNests(loops, _UFUNC_INPUTS)


def _plan(first: _ast.For, second: _ast.For, depth: int | None, aliases: _Aliases) -> _core.MergePlan:
    if depth is not None:
        depth = min(_operator.index(depth), _MAX_DEPTH)
        if depth < 1:
            raise ValueError(f"depth {depth} is not positive")
    return _read(first, second).plan_merge(depth, _pairs(aliases))


def _pairs(aliases: _Aliases) -> set[tuple[str, str]]:
    pairs = set()
    for pair in aliases:
        if isinstance(pair, str) or not all(isinstance(name, str) for name in pair):
            raise TypeError(f"aliases must be pairs of names, not {pair!r}")
        if len(pair) != 2:
            raise ValueError(f"aliases must be pairs of names, not {pair!r}")
        a, b = pair
        pairs.add((a, b))
    return pairs
