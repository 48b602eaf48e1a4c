"""What the public analyses find in the functions of a file, as ``plait analyze --json`` prints it."""

import ast
import collections
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType

from plait._commands.outline import UNKNOWN, Definition, Named, Outline
from plait.analysis import calls, loops, source


class NoSuchFunction(LookupError):
    pass


@dataclass
class Live:
    """The variables that are live just before the first statement of a line, and after its last."""

    line: int
    before: list[str]
    after: list[str]


@dataclass(frozen=True, order=True)
class Target:
    line: int
    name: str


@dataclass
class Call:
    line: int
    column: int
    text: str
    callees: list[Target] = field(default_factory=list)
    external: list[str] = field(default_factory=list)
    complete: bool = True


@dataclass
class Loop:
    line: int
    parallel: bool
    reason: str | None
    reductions: dict[str, str] = field(default_factory=dict)
    assumes_disjoint: tuple[tuple[str, str], ...] = ()


@dataclass
class Merge:
    lines: tuple[int, int]
    can_merge: bool
    reason: str | None
    outer_only: bool = False
    assumes_disjoint: tuple[tuple[str, str], ...] = ()


@dataclass
class Function:
    name: str
    line: int
    live: list[Live] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    loops: list[Loop] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)


def find(outline: Outline, root: str | None) -> list[Function]:
    """On the function with that qualified name, and those that it reaches; or else on all."""
    definitions = list(outline.definitions())
    nodes = {id(function.__code__): node for node, function in definitions}
    functions = [function for _, function in definitions]
    sites = _Sites(outline)
    for function in functions if root is None else _named(functions, root):
        # On its own, a nested function would not know what it captures.
        if "<locals>" not in function.__qualname__ or id(function.__code__) not in sites.codes:
            sites.add(function)

    found = []
    for identity, code in sorted(sites.codes.items(), key=lambda item: item[1].co_firstlineno):
        each = Function(code.co_qualname, code.co_firstlineno, calls=sites.calls_in(code))
        if (node := nodes.get(identity)) is not None:  # A lambda has no statements.
            each.live = _live(node)
            blocks = list(_blocks(node))
            statements = sorted(itertools.chain(*blocks), key=lambda statement: statement.lineno)
            each.loops = [_loop(loop) for loop in statements if isinstance(loop, ast.For | ast.While)]
            pairs = (pair for block in blocks for pair in itertools.pairwise(block))
            merges = (_merge(a, b) for a, b in pairs if isinstance(a, ast.For) and isinstance(b, ast.For))
            each.merges = sorted(merges, key=lambda merge: merge.lines)
        found.append(each)
    return found


def _named(functions: list[FunctionType], name: str) -> list[FunctionType]:
    names = [function.__qualname__.replace(".<locals>", "") for function in functions]
    wanted = name.replace(".<locals>", "")
    if wanted not in names:
        others = f"it has {', '.join(dict.fromkeys(names))}" if names else "it has none"
        raise NoSuchFunction(f"there is no function {name!r}; {others}")
    return [function for function, each in zip(functions, names, strict=True) if each == wanted]


def _blocks(function: Definition) -> Iterator[list[ast.stmt]]:
    """The lists of the function's own statements."""
    pending: list[ast.AST] = [function]
    for node in pending:
        if node is not function and isinstance(node, Definition | ast.ClassDef):
            continue
        for name in ("body", "orelse", "finalbody"):
            if block := getattr(node, name, None):
                pending += block
                yield block
        pending += [*getattr(node, "handlers", []), *getattr(node, "cases", [])]


def _live(function: Definition) -> list[Live]:
    liveness = source.liveness(function)
    by_line: dict[int, list[ast.stmt]] = collections.defaultdict(list)
    for block in _blocks(function):
        for statement in block:
            # What follows the colon of `if c: x = 1` is part of that statement.
            if statement.lineno not in by_line or by_line[statement.lineno][0] in block:
                by_line[statement.lineno].append(statement)
    return [
        Live(line, sorted(liveness.live_in(statements[0])), sorted(liveness.live_out(statements[-1])))
        for line, statements in sorted(by_line.items())
    ]


def _loop(loop: ast.For | ast.While) -> Loop:
    try:
        verdict = loops.is_parallel(loop) if isinstance(loop, ast.For) else None
    except ValueError:
        verdict = None
    if verdict is None:
        return Loop(loop.lineno, False, "range")
    return Loop(
        loop.lineno, bool(verdict), verdict.reason, dict(verdict.reductions), verdict.assumes_disjoint
    )


def _merge(first: ast.For, second: ast.For) -> Merge:
    lines = first.lineno, second.lineno
    try:
        whole = loops.can_merge(first, second)
        verdict = whole or loops.can_merge(first, second, depth=1)
    except ValueError:
        return Merge(lines, False, "range")
    return Merge(lines, bool(verdict), verdict.reason, bool(verdict) and not whole, verdict.assumes_disjoint)


class _Sites:
    """The union of several call graphs. Code objects are known by `id`, since two may be equal."""

    def __init__(self, outline: Outline) -> None:
        self.codes: dict[int, CodeType] = {}
        self._globals = outline.globals
        self._calls: dict[int, list[Call]] = {}
        # The callees at each position. Those of `f(x)(y)` start together, and the shorter is called first.
        self._callees: dict[tuple[int, int], list[ast.expr]] = collections.defaultdict(list)
        for node in ast.walk(outline.tree):
            if isinstance(node, ast.Call):
                self._callees[node.lineno, node.col_offset].append(node.func)
            for decorator in getattr(node, "decorator_list", []):
                self._callees[decorator.lineno, decorator.col_offset].append(decorator)
        for callees in self._callees.values():
            callees.sort(key=lambda callee: (callee.end_lineno, callee.end_col_offset))

    def calls_in(self, code: CodeType) -> list[Call]:
        return self._calls[id(code)]

    def add(self, root: FunctionType) -> None:
        graph = calls.analyze(root, follow=lambda function: function.__globals__ is self._globals)
        for code in graph.functions:
            sites = graph.sites(code)
            if id(code) not in self.codes:
                self.codes[id(code)] = code
                self._calls[id(code)] = list(self._unresolved(sites))
            for site, call in zip(sites, self._calls[id(code)], strict=True):
                external = graph.external(site)
                callees = (Target(each.co_firstlineno, each.co_qualname) for each in graph.callees(site))
                call.callees = sorted({*call.callees, *callees})
                call.external = sorted(
                    {*call.external, *(_name_of(each) for each in external if each is not UNKNOWN)}
                )
                call.complete &= graph.is_complete(site) and not any(each is UNKNOWN for each in external)

    def _unresolved(self, sites: tuple[calls.Site, ...]) -> Iterator[Call]:
        for position, group in itertools.groupby(sites, lambda site: (site.line, site.column)):
            for _, callee in zip(group, self._callees[position], strict=False):
                yield Call(*position, _text_of(callee))


def _text_of(callee: ast.expr) -> str:
    try:
        text = ast.unparse(callee)
    except RecursionError:
        return "..."
    return text if len(text) <= 40 else f"...{text[-37:]}"


def _name_of(external: object) -> str:
    name = str(getattr(external, "__qualname__", type(external).__qualname__))
    module = None if isinstance(external, Named) else getattr(external, "__module__", None)
    return name if module in (None, "builtins") else f"{module}.{name}"
