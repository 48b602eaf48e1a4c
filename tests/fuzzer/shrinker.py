"""Cuts a program down for as long as it keeps its fault."""

import ast
import contextlib
import itertools


def shrink(text, is_faulty):
    """A program that `is_faulty`, and that no single edit can shorten without losing that."""
    tree = ast.parse(text)
    best, tried = ast.unparse(tree), set()

    def is_better():
        nonlocal best
        candidate = ast.unparse(tree)
        if candidate in tried or (len(candidate), candidate) >= (len(best), best):
            return False
        tried.add(candidate)
        if not is_faulty(candidate):
            return False
        best = candidate
        return True

    # Statements go first, since each that goes saves trying all its expressions.
    while _reduce(tree, _fewer_statements, is_better) | _reduce(tree, _simpler_expressions, is_better):
        pass
    return best + "\n"


def _reduce(node, alternatives, is_better):
    """Tries other values for each field of a node and of those below it, and keeps the better ones."""
    has_changed = False
    for field in node._fields:
        while any(_keep(node, field, value, is_better) for value in alternatives(getattr(node, field, None))):
            has_changed = True
    for child in ast.iter_child_nodes(node):
        has_changed |= _reduce(child, alternatives, is_better)
    return has_changed


def _keep(node, field, value, is_better):
    old = getattr(node, field)
    setattr(node, field, value)
    with contextlib.suppress(ValueError):  # Some edits leave a tree that has no text.
        if is_better():
            return True
    setattr(node, field, old)
    return False


def _spliced(items, replacements):
    for k in reversed(range(len(items))):
        for replacement in replacements(items[k]):
            yield [*items[:k], *replacement, *items[k + 1 :]]


def _fewer_statements(value):
    def replacements(statement):
        yield []
        yield from filter(
            None, (getattr(statement, block, None) for block in ("body", "orelse", "finalbody"))
        )

    if isinstance(value, list) and all(isinstance(item, ast.stmt) for item in value):
        yield from _spliced(value, replacements)


def _simpler_expressions(value):
    if isinstance(value, ast.expr):
        yield from _simpler(value)
    elif isinstance(value, list) and all(
        isinstance(item, ast.expr | ast.arg | ast.keyword) for item in value
    ):
        yield from _spliced(value, lambda item: itertools.chain([[]], ([other] for other in _simpler(item))))


def _simpler(node):
    """Its parts, or smaller numbers."""
    if isinstance(node, ast.Constant) and type(node.value) is int:
        yield from map(ast.Constant, (1, node.value // 8, node.value // 2))
    elif isinstance(node, ast.expr) and not isinstance(node, ast.Name | ast.Attribute | ast.Constant):
        for part in ast.iter_child_nodes(node):
            if isinstance(node, ast.Call) and part is node.func:
                part = getattr(part, "value", None)
            if isinstance(part, ast.expr):
                yield part
        yield ast.Constant(1)
    elif isinstance(node, ast.Attribute):
        yield node.value
