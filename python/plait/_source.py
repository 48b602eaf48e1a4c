"""Finds the definition of a code object in its source.

The code object is the truth. Source is used only if compiling it again gives that very code, so it
does not matter where the text came from or how old it is.
"""

import __future__

import ast
import copy
import dis
import functools
import linecache
import operator
import struct
import sys
import tokenize
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

# The flag of `nested_scopes` now means that a function is nested.
_FUTURE_FLAGS: int = functools.reduce(
    operator.or_,
    (
        getattr(__future__, name).compiler_flag
        for name in __future__.all_feature_names
        if name != "nested_scopes"
    ),
)

# The field in which each kind of node holds names that a class makes private.
_NAME_FIELDS = {
    "Name": "id",
    "Attribute": "attr",
    "arg": "arg",
    "alias": "asname",
    "MatchMapping": "rest",
    **dict.fromkeys(["Global", "Nonlocal"], "names"),
    **dict.fromkeys(["FunctionDef", "AsyncFunctionDef", "ClassDef", "ExceptHandler"], "name"),
    **dict.fromkeys(["MatchAs", "MatchStar", "TypeVar", "ParamSpec", "TypeVarTuple"], "name"),
}

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class SourceUnavailable(Exception):
    """A code object has no source that can be trusted."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def read_function(code: CodeType, globals: dict[str, Any]) -> ast.FunctionDef:
    """The definition of ``code``, as a new tree with private names mangled as they are in ``code``.

    A lambda becomes a function whose body is one ``return``. Defaults, annotations and decorators are
    no part of a code object, so nothing vouches for them: take their values from the function object.

    Raises ``SourceUnavailable`` unless some source compiles to ``code`` and defines it by ``def`` or
    ``lambda``.
    """
    reason = "its source is not available"
    for text in _candidate_texts(code, globals):
        try:
            found = _parse(text, code.co_flags & _FUTURE_FLAGS).find(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            found = None
        if found is not None:
            return _as_function(*found, code.co_name)
        reason = "its source does not match its code"
    raise SourceUnavailable(reason)


def _candidate_texts(code: CodeType, globals: dict[str, Any]) -> Iterator[str]:
    """What linecache remembers, then what is on disk now. Either may be the stale one."""
    filename = code.co_filename
    lines = linecache.getlines(filename, globals)
    # From 3.13, what was typed at the prompt or given to `-c` is filed under its code object.
    if not lines and hasattr(linecache, "_getlines_from_code"):
        lines = linecache._getlines_from_code(code)
    if lines:
        yield "".join(line if line.endswith("\n") else line + "\n" for line in lines).removeprefix("\ufeff")
    # A frozen module, or one imported before a change of directory, is found only by `__file__`.
    is_frozen = filename.startswith("<frozen ")
    if filename.startswith("<") and not is_frozen:
        return
    for path in (filename, globals.get("__file__")):
        if not isinstance(path, str):
            continue
        try:
            with tokenize.open(path) as file:
                text = file.read()
        except (OSError, SyntaxError, ValueError):
            continue
        yield text
        return


class _Unit:
    """The code objects that one call of ``compile`` made."""

    def __init__(self, module: CodeType) -> None:
        self._by_start: dict[tuple[str, int], list[tuple[CodeType, CodeType]]] = {}
        pending = [module]
        while pending:
            parent = pending.pop()
            for child in parent.co_consts:
                if isinstance(child, CodeType):
                    self._by_start.setdefault((child.co_name, child.co_firstlineno), []).append(
                        (child, parent)
                    )
                    pending.append(child)

    def twins(self, code: CodeType) -> list[tuple[CodeType, CodeType]]:
        """The code objects that are the same as ``code``, each with its parent. Equal columns come first."""
        wanted = _fingerprint(code)
        candidates = self._by_start.get((code.co_name, code.co_firstlineno), [])
        twins = [pair for pair in candidates if _fingerprint(pair[0]) == wanted]
        return sorted(twins, key=lambda pair: pair[0].co_linetable != code.co_linetable)


class _Source:
    """A text, parsed and compiled."""

    def __init__(self, text: str, flags: int) -> None:
        self._flags = flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._tree: ast.Module = self._compile(text, ast.PyCF_ONLY_AST)
        self._whole = _Unit(self._compile(text))
        self._statements: dict[ast.stmt, _Unit] = {}

    def find(self, code: CodeType) -> tuple[_Definition, str] | None:
        """The node that compiles to ``code``, and the name of the innermost class around it."""
        for unit in self._units(code.co_firstlineno):
            for twin, parent in unit.twins(code):
                candidates = list(_definitions(self._tree, code.co_name, code.co_firstlineno))
                if len(candidates) > 1:
                    # Lambdas share a line. The instruction that loads each has its column.
                    places = [load.positions for load in dis.get_instructions(parent) if load.argval is twin]
                    columns = {place.col_offset for place in places if place is not None}
                    candidates = [found for found in candidates if found[0].col_offset in columns]
                if candidates:
                    return candidates[0]
        return None

    def _units(self, line: int) -> Iterator[_Unit]:
        yield self._whole
        # IPython compiles a cell one statement at a time. That gives other code, since the call
        # `np.f(x)` is compiled differently where the compiler has seen `np` imported.
        for stmt in self._tree.body:
            if _spans(stmt, line):
                if stmt not in self._statements:
                    self._statements[stmt] = _Unit(self._compile(ast.Module([stmt], type_ignores=[])))
                yield self._statements[stmt]

    def _compile(self, source: str | ast.Module, flags: int = 0) -> Any:
        # The first compilation has given the warnings already.
        with warnings.catch_warnings(action="ignore"):
            return compile(source, "<plait>", "exec", self._flags | flags, dont_inherit=True)


_parse = functools.lru_cache(maxsize=32)(_Source)


def _fingerprint(value: object) -> object:
    """Equal for two constants only if nothing tells them apart, unlike ``1 == 1.0`` and ``0.0 == -0.0``."""
    match value:
        case CodeType():
            signature = value.co_argcount, value.co_posonlyargcount, value.co_kwonlyargcount, value.co_flags
            names = value.co_name, value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            lines = [positions[0] for positions in value.co_positions()]
            constants = _fingerprint(value.co_consts)
            return CodeType, signature, names, value.co_code, value.co_exceptiontable, lines, constants
        case tuple():
            return tuple, tuple(map(_fingerprint, value))
        case frozenset():
            return frozenset, frozenset(map(_fingerprint, value))
        case slice():
            return slice, _fingerprint((value.start, value.stop, value.step))
        case float() | complex():
            return type(value), struct.pack("dd", value.real, value.imag)
    return type(value), value


def _first_line(node: ast.stmt | ast.Lambda) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def _spans(stmt: ast.stmt, line: int) -> bool:
    return _first_line(stmt) <= line <= (stmt.end_lineno or line)


def _definitions(tree: ast.Module, name: str, line: int) -> Iterator[tuple[_Definition, str]]:
    """The functions of this name that start on ``line``, each with the innermost class around it."""
    pending: list[tuple[ast.AST, str]] = [(tree, "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, _Definition) and (getattr(node, "name", "<lambda>"), _first_line(node)) == (
            name,
            line,
        ):
            yield node, owner
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.stmt) or _spans(child, line):
                pending.append((child, _class_around(child, node, owner)))


def _class_around(child: ast.AST, parent: ast.AST, around_parent: str) -> str:
    return parent.name if isinstance(parent, ast.ClassDef) and isinstance(child, ast.stmt) else around_parent


def _as_function(definition: _Definition, owner: str, name: str) -> ast.FunctionDef:
    if isinstance(definition, ast.AsyncFunctionDef):
        raise SourceUnavailable("it is defined by `async def`")
    if isinstance(definition, ast.Lambda):
        # Parsed, because the fields that a new node needs differ between versions of Python.
        function = ast.parse("def function(): pass").body[0]
        assert isinstance(function, ast.FunctionDef)
        function.args = definition.args
        function.body = [ast.copy_location(ast.Return(definition.body), definition.body)]
        definition = ast.copy_location(function, definition)
    result = _as_compiled(definition, owner)
    result.name = name
    return result


def _as_compiled(function: ast.FunctionDef, owner: str) -> ast.FunctionDef:
    """A copy of ``function`` with its private names mangled, and without the asserts that ``-O`` drops."""
    result = copy.copy(function)
    pending: list[tuple[ast.AST, str]] = [(result, owner)]

    def adopt(child: object, parent: ast.AST, owner: str) -> object:
        if isinstance(child, list):
            return [adopt(item, parent, owner) for item in child]
        if not isinstance(child, ast.AST):
            return child
        is_dropped = sys.flags.optimize and isinstance(child, ast.Assert)
        twin = ast.copy_location(ast.Pass(), child) if is_dropped else copy.copy(child)
        pending.append((twin, _class_around(twin, parent, owner)))
        return twin

    while pending:
        node, owner = pending.pop()
        for field, value in ast.iter_fields(node):
            setattr(node, field, adopt(value, node, owner))
        if isinstance(node, ast.alias) and node.asname is None and _mangle(node.name, owner) != node.name:
            node.asname = node.name
        if field := _NAME_FIELDS.get(type(node).__name__, ""):
            setattr(node, field, _mangle(getattr(node, field), owner))
    return result


def _mangle(name: str | list[str] | None, owner: str) -> object:
    if isinstance(name, list):
        return [_mangle(item, owner) for item in name]
    is_private = name is not None and name.startswith("__") and not name.endswith("__") and "." not in name
    return f"_{owner.lstrip('_')}{name}" if is_private and owner.strip("_") else name
