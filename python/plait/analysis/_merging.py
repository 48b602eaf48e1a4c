"""Writes the `ast` of two merged nests, as the core has planned it. Nothing recurses."""

import ast
import copy
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar, cast

from plait import _core

Node = TypeVar("Node", bound=ast.AST)


def merge(first: ast.For, second: ast.For, plan: _core.MergePlan) -> list[ast.stmt]:
    early, late = _outer_loops(first, plan.depth), _outer_loops(second, plan.depth)
    unused = _unused_names(first, second)
    counters = [next(unused) if plan.needs_counters else _variable(loop) for loop in early]
    # These follow the second's values of variables that the first may overwrite later.
    keepers = {name: next(unused) for name in sorted(plan.restored)}

    def count(loops: list[ast.For], *levels: int) -> list[ast.stmt]:
        pairs = [(_variable(loops[level]), counters[level]) for level in levels]
        return [_assign(name, _load(counter)) for name, counter in pairs if name != counter]

    def keep(loop: ast.For, counter: str) -> list[ast.stmt]:
        name = _variable(loop)
        return [_assign(keepers[name], _load(counter))] if name in keepers else []

    early_body = [_copy(statement, {}) for statement in early[-1].body]
    late_body = [_copy(statement, plan.renames) for statement in late[-1].body]
    for loop in [node for node in _walk(late_body) if isinstance(node, ast.For)]:
        loop.body[:0] = keep(loop, _variable(loop))
    recounted = range(plan.depth if plan.needs_counters else 0)
    body = count(early, *recounted) + early_body + count(late, *recounted) + late_body

    ranges = []
    outer_counters: dict[str, str] = {}
    for loop, counter in zip(early, counters, strict=True):
        ranges.append(_copy(loop.iter, outer_counters))
        outer_counters[_variable(loop)] = counter

    for level in reversed(range(plan.depth)):
        head = keep(late[level], counters[level])
        if not plan.needs_counters:
            head += count(late, level)
        elif level < plan.depth - 1:
            # The inner loops may make no trip, and even then the second's value of a name must be the last.
            name = _variable(early[level])
            clobbered = [outer for outer in range(level) if _variable(late[outer]) == name]
            head += count(early, level) + count(late, *clobbered, level)
        loop = ast.For(ast.Name(counters[level], ast.Store()), ranges[level], head + body, [])
        body = [ast.copy_location(loop, early[level])]

    for name, keeper in keepers.items():
        is_set = ast.Compare(_load(keeper), [ast.IsNot()], [ast.Constant(None)])
        body.append(ast.If(is_set, [_assign(name, _load(keeper))], []))
    if temporaries := [*(counters if plan.needs_counters else ()), *keepers.values()]:
        body[:0] = [_assign(name, ast.Constant(None)) for name in temporaries]
        body.append(ast.Delete([ast.Name(name, ast.Del()) for name in temporaries]))
    _locate(body, getattr(first, "lineno", 1))
    return body


def _outer_loops(loop: ast.For, depth: int) -> list[ast.For]:
    loops = [loop]
    while len(loops) < depth:
        loops.append(cast("ast.For", loops[-1].body[0]))
    return loops


def _variable(loop: ast.For) -> str:
    return cast("ast.Name", loop.target).id


def _walk(statements: Iterable[ast.stmt]) -> Iterator[ast.AST]:
    return itertools.chain.from_iterable(map(ast.walk, statements))


def _unused_names(*loops: ast.For) -> Iterator[str]:
    used = {node.id for node in _walk(loops) if isinstance(node, ast.Name)}
    return (name for number in itertools.count() if (name := f"_merged_{number}") not in used)


def _load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _copy(root: Node, renames: Mapping[str, str]) -> Node:
    root = copy.copy(root)
    # Not `ast.walk`, which lists the children of a node before they can be replaced.
    pending: list[ast.AST] = [root]
    while pending:
        node = pending.pop()
        for field, value in ast.iter_fields(node):
            setattr(node, field, list(map(copy.copy, value)) if isinstance(value, list) else copy.copy(value))
        if isinstance(node, ast.Name):
            node.id = renames.get(node.id, node.id)
        pending.extend(ast.iter_child_nodes(node))
    return root


def _locate(statements: list[ast.stmt], line: int) -> None:
    """Puts each node that has no position on this line."""
    for node in _walk(statements):
        if "lineno" in node._attributes and not hasattr(node, "lineno"):
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
