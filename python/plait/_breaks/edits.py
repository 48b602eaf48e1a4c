"""Edits of `ast` statements. New nodes take the position of what they stand for, so tracebacks keep it."""

import ast
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

_Node = TypeVar("_Node", bound=ast.AST)
Block = list[ast.stmt]
# A part of an expression, where it is to be evaluated, and whether only its truth matters.
Hoist = tuple[ast.expr, str, bool]

# No name that a program can spell starts with this.
HIDDEN = "."

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_numbers = itertools.count()


class Lookup(ast.Assign):
    """Fetches a global or a method. It ends no region: Python does it afterwards."""


class Forget(ast.Pass):
    """Lets go of the temporaries of the statement before it. It ends no region either."""

    names: Sequence[str]


def rebuild(node: Any, replace: Callable[[ast.AST], Any]) -> Any:
    """A copy of a node or a list, with ``replace(inner)`` for each inner node for which that is not None.

    Within a list, a replacement may be a list.
    """
    if isinstance(node, list):
        parts = (rebuild(item, replace) for item in node)
        return [item for part in parts for item in (part if isinstance(part, list) else [part])]
    if not isinstance(node, ast.AST):
        return node
    replacement = replace(node)
    return rebuild_within(node, replace) if replacement is None else replacement


def rebuild_within(node: _Node, replace: Callable[[ast.AST], Any]) -> _Node:
    """The same, but for the node itself, which is copied."""
    twin = type(node).__new__(type(node))
    vars(twin).update(vars(node))
    for field, value in ast.iter_fields(node):
        setattr(twin, field, rebuild(value, replace))
    return twin


def clone(block: Block, marked: ast.AST | None) -> tuple[Block, ast.AST | None]:
    """A deep copy, and what ``marked`` has become in it."""
    found: list[ast.AST | None] = [None]

    def note(node: ast.AST) -> ast.AST | None:
        if node is not marked:
            return None
        found[0] = rebuild_within(node, note)
        return found[0]

    return rebuild(block, note), found[0]


def is_scope(node: ast.AST) -> bool:
    return isinstance(node, _SCOPES)


def all_nodes(block: Sequence[ast.AST]) -> list[ast.AST]:
    """The nodes at any depth. Cutting a function up asks this often, and `ast.walk` is slow."""
    nodes = list(block)
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            if isinstance(value, ast.AST):
                nodes.append(value)
            elif isinstance(value, list):
                nodes += [item for item in value if isinstance(item, ast.AST)]
    return nodes


def own_nodes(block: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The nodes at any depth, but for those inside nested functions and classes."""
    pending = list(block)
    while pending:
        yield (node := pending.pop())
        if not is_scope(node):
            pending += ast.iter_child_nodes(node)


def mentioned_names(block: Sequence[ast.AST]) -> set[str]:
    """Every name that the nodes may read or bind, in any scope, and perhaps some that are no variables."""
    names: set[str] = set()
    for node in all_nodes(block):
        for field in ("id", "name", "asname", "rest"):
            if isinstance(name := getattr(node, field, None), str):
                names.add(name.partition(".")[0] or name)
        names.update(name for name in getattr(node, "names", ()) if isinstance(name, str))
    return names


def placed(node: _Node, like: ast.AST) -> _Node:
    """``node``, with the position of ``like`` wherever it has none."""
    for inner in all_nodes([node]):
        if "lineno" in inner._attributes and not hasattr(inner, "lineno"):
            ast.copy_location(inner, like)
    return node


def load(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def store(name: str) -> ast.Name:
    return ast.Name(name, ast.Store())


def call(function: ast.expr, *arguments: ast.expr) -> ast.Call:
    return ast.Call(function, list(arguments), [])


def tuple_of(items: Sequence[ast.expr]) -> ast.Tuple:
    return ast.Tuple(list(items), ast.Load())


def signature(parameters: Sequence[str]) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, [])


def define(name: str, parameters: Sequence[str], body: Block, *, is_async: bool = False) -> ast.FunctionDef:
    # Parsed, because the fields that a new node needs differ between versions of Python.
    template = ast.parse("async " * is_async + "def f(): pass").body[0]
    fields: dict[str, Any] = dict(ast.iter_fields(template), name=name, args=signature(parameters), body=body)
    return type(template)(**fields)  # type: ignore[return-value]


def parameter_names(definition: ast.FunctionDef) -> list[str]:
    """In the order of the signature."""
    known = definition.args
    declared = [*known.posonlyargs, *known.args, known.vararg, *known.kwonlyargs, known.kwarg]
    return [parameter.arg for parameter in declared if parameter is not None]


def make_movable(body: Block, receiver: str | None) -> tuple[Block, set[str]]:
    """Rewrites what would mean something else in another function. Also gives the names declared global.

    ``receiver`` is the first parameter of a function in a class.
    """
    declared: set[str] = set()
    for node in own_nodes(body):
        match node:
            case ast.Global(names):
                declared.update(names)
            case ast.AnnAssign():
                node.simple = 0  # Or its target could not be nonlocal.
            case ast.Call(ast.Name("super"), [], []) if receiver is not None:
                node.args = [placed(load(name), node) for name in ("__class__", receiver)]

    def undeclare(node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.AnnAssign) and node.value is None and isinstance(node.target, ast.Name):
            # It still has to make the name local.
            never = ast.If(ast.Constant(False), [ast.Assign([node.target], ast.Constant(None))], [])
            return placed(never, node)
        return placed(ast.Pass(), node) if isinstance(node, ast.Global | ast.Nonlocal) else None

    replace_statements(body, undeclare)
    return body, declared


def blocks_of(node: ast.AST) -> Iterator[Block]:
    """The blocks of a statement that run in its own scope."""
    if not is_scope(node):
        for owner in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            yield from filter(
                None, (getattr(owner, field, None) for field in ("body", "orelse", "finalbody"))
            )


def replace_statements(block: Block, replace: Callable[[ast.stmt], Any]) -> None:
    """Puts a statement, or a list, in the place of each for which ``replace`` gives one. Inner ones first."""
    old, block[:] = list(block), []
    for statement in old:
        for inner in blocks_of(statement):
            replace_statements(inner, replace)
        new = replace(statement)
        block += [statement] if new is None else new if isinstance(new, list) else [new]


def take_apart(statement: ast.stmt, hoists: Sequence[Hoist], stays: bool) -> tuple[Block, Block]:
    """The statements that replace one once parts of it are hoisted, and those of them that stay in Python."""
    temporaries: dict[ast.AST, str] = {}
    staying: Block = [statement] if stays else []
    if not hoists:
        return [statement], staying

    def substitute(node: ast.AST) -> ast.AST | None:
        return placed(load(temporaries[node]), node) if node in temporaries else None

    before: Block = []
    after: Block = []
    for part, place, is_test in hoists:
        value: Any = rebuild_within(part, substitute)
        name = temporaries[part] = f"{HIDDEN}t{next(_numbers)}"
        if isinstance(statement, ast.AugAssign) and part is statement.target:
            after.append(placed(ast.Assign([rebuild_within(value, lambda _: None)], load(name)), part))
            staying.append(after[-1])  # NumPy sees at once if a view is stored into itself.
            value.ctx = ast.Load()
            statement.target = placed(store(name), part)
        if is_test:
            value = ast.IfExp(value, ast.Constant(True), ast.Constant(False))
        before.append(placed((Lookup if place == "lookup" else ast.Assign)([store(name)], value), part))
        if place == "python":
            staying.append(before[-1])
    for field in ("value", "test", "iter", "subject"):
        if hasattr(statement, field):
            setattr(statement, field, rebuild(getattr(statement, field), substitute))

    forget = placed(Forget(), statement)
    forget.names = list(temporaries.values())
    after.append(forget)
    if isinstance(statement, ast.While):
        leave = placed(ast.If(ast.UnaryOp(ast.Not(), statement.test), [ast.Break()], []), statement.test)
        statement.body[:0] = [*before, leave, *after]
        statement.test = placed(ast.Constant(True), statement.test)
        return [statement], [*staying, leave, *leave.body]
    return [*before, statement, *after], staying + [forget] * stays
