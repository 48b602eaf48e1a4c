"""The functions of a file as objects for the call analysis, made without running or importing anything.

A global has the value that it would have after an import of the file, where the source alone tells that.
"""

import ast
import builtins
import collections
import functools
import io
import linecache
import warnings
from collections.abc import Iterator, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from plait._commands.python_file import PythonFile
from plait._source import codes_within
from plait.analysis import source

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Named:
    """Stands for something that is imported, or for a class."""

    def __init__(self, name: str) -> None:
        self.__qualname__ = name

    def __call__(self) -> None:
        """The analysis lists only what is callable."""


UNKNOWN = Named("unknown")
_JIT = Named("plait.jit")
_KNOWN = {"functools.partial": functools.partial, "plait.jit": _JIT}


class Outline:
    def __init__(self, file: PythonFile) -> None:
        with warnings.catch_warnings(action="ignore"):
            module, self.tree = file.code(), file.tree()
        text = file.text()
        self.lines = list(io.StringIO(text))
        # The call analysis reads the source from there.
        linecache.cache[file.filename] = len(text), None, self.lines, file.filename

        self._codes: dict[tuple[str, int], list[CodeType]] = collections.defaultdict(list)
        pending = [module]
        for code in pending:
            self._codes[code.co_name, code.co_firstlineno].append(code)
            pending += codes_within(code)
        self._attributes: dict[str, set[str]] = collections.defaultdict(set)  # Of each dotted name.
        self._called: set[str] = set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
                self._attributes[owner].add(node.attr)
            elif isinstance(node, ast.Call) and (callee := _dotted(node.func)):
                self._called.add(callee)

        self.globals: dict[str, Any] = {"__builtins__": dict(vars(builtins))}
        self._functions: dict[Definition, FunctionType] = {}
        self._define(self.tree.body, self.globals)
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Global):
                self.globals |= dict.fromkeys(node.names, UNKNOWN)

    def definitions(self) -> Iterator[tuple[Definition, FunctionType]]:
        """Each ``def`` in source order, but for those in dead code, which CPython drops."""
        nodes = (node for node in ast.walk(self.tree) if isinstance(node, Definition))
        for node in sorted(nodes, key=lambda node: node.lineno):
            if function := self._functions.get(node) or self._function(node, None):
                yield node, function

    def _define(self, block: list[ast.stmt], scope: dict[str, Any]) -> None:
        for statement in block:
            bound = dict(self._bindings(statement, scope))
            scope |= dict.fromkeys(source.assigned_vars(statement), UNKNOWN) | bound
            if _imports_all(statement):
                scope |= dict.fromkeys(scope, UNKNOWN) | {"__builtins__": {}}

    def _bindings(self, statement: ast.stmt, scope: dict[str, Any]) -> Iterator[tuple[str, object]]:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef() if function := self._function(statement, scope):
                self._functions[statement] = function
                decorators = [self._value(each, scope) for each in statement.decorator_list]
                if all(each is _JIT or each is staticmethod for each in decorators):
                    yield statement.name, function
            case ast.ClassDef():
                stand_in = Named(statement.name)
                self._define(statement.body, vars(stand_in))
                yield statement.name, UNKNOWN if statement.decorator_list else stand_in
            case ast.Import():
                for alias in statement.names:
                    package = alias.name.partition(".")[0]
                    local = alias.asname or package
                    yield local, self._imported(alias.name if alias.asname else package, local)
            case ast.ImportFrom():
                prefix = "." * statement.level + (f"{statement.module}." if statement.module else "")
                for alias in statement.names:
                    local = alias.asname or alias.name
                    yield local, self._imported(prefix + alias.name, local)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                yield name, self._value(value, scope)
            case ast.AnnAssign(ast.Name(name), _, None) if name in scope:
                yield name, scope[name]

    def _imported(self, name: str, written: str) -> object:
        """It has the attributes that the file takes of it."""
        if name in _KNOWN:
            return _KNOWN[name]
        attributes = self._attributes.get(written, set())
        stand_in = ModuleType(name) if attributes and written not in self._called else Named(name)
        vars(stand_in).update(
            {each: self._imported(f"{name}.{each}", f"{written}.{each}") for each in attributes}
        )
        return stand_in

    def _value(self, node: ast.expr, scope: dict[str, Any]) -> object:
        def each_of(nodes: list[ast.expr]) -> list[Any]:
            return [self._value(each, scope) for each in nodes]

        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                names = collections.ChainMap(scope, self.globals, self.globals["__builtins__"])
                return names.get(name, UNKNOWN)
            case ast.Attribute(owner, name) if isinstance(
                found := self._value(owner, scope), ModuleType | Named
            ):
                return vars(found).get(name, UNKNOWN)
            case ast.Lambda():
                return self._function(node, scope) or UNKNOWN
            case ast.Tuple(items) | ast.List(items) if not _has_stars(items):
                return tuple(each_of(items)) if isinstance(node, ast.Tuple) else each_of(items)
            case ast.Dict(keys, items) if all(isinstance(key, ast.Constant) for key in keys):
                return dict(zip(each_of(list(filter(None, keys))), each_of(items), strict=True))
            case ast.Call(callee, positional, keywords) if not _has_stars([*positional, *keywords]):
                named = {str(each.arg): self._value(each.value, scope) for each in keywords}
                return _result(self._value(callee, scope), each_of(positional), named)
        return UNKNOWN

    def _function(self, node: Definition | ast.Lambda, scope: dict[str, Any] | None) -> FunctionType | None:
        """Its cells are empty, which the analysis takes as unknown. So are its defaults, without a scope."""
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        codes = self._codes.get((getattr(node, "name", "<lambda>"), first), [])
        if not codes or (len(codes) > 1 and isinstance(node, ast.Lambda)):
            return None

        def default(value: ast.expr) -> object:
            return UNKNOWN if scope is None else self._value(value, scope)

        cells = tuple(CellType() for _ in codes[0].co_freevars)
        function = FunctionType(codes[0], self.globals, None, tuple(map(default, node.args.defaults)), cells)
        keywords = zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True)
        function.__kwdefaults__ = {name.arg: default(value) for name, value in keywords if value}
        return function


def _result(callee: object, positional: list[Any], keywords: dict[str, object]) -> object:
    if callee is _JIT:
        return positional[0] if positional else keywords.get("fn", _JIT)
    if callee is functools.partial and positional and callable(positional[0]):
        return functools.partial(positional[0], *positional[1:], **keywords)
    return UNKNOWN


def _dotted(node: ast.expr) -> str | None:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id, *reversed(parts)]) if isinstance(node, ast.Name) else None


def _has_stars(nodes: Sequence[ast.AST]) -> bool:
    return any(
        isinstance(each, ast.Starred) or (isinstance(each, ast.keyword) and not each.arg) for each in nodes
    )


def _imports_all(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(statement))
