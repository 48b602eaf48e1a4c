"""Finds the definition of a code object in its source.

The code object is the truth. Source is used only if compiling it again gives that very code, so it
does not matter where the text came from or how old it is.
"""

import __future__

import ast
import bisect
import copy
import dis
import functools
import gc
import linecache
import operator
import re
import struct
import sys
import tokenize
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any, cast

from plait._isolation import CodeNotes, is_from_signal, no_warnings

# The flag of `nested_scopes` now means that a function is nested.
FUTURE_FLAGS: int = functools.reduce(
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

_PRIVATE_NAME = re.compile(r"__(?<!\w__)\w*\b(?<!__)")

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = _Function | ast.Lambda
# A definition, and the name of the innermost class around it.
_Found = tuple[_Definition, str]

_LEAVES = (ast.Name, ast.Constant, ast.expr_context, ast.operator)

# Parsed, because the fields that a new node needs differ between versions of Python.
_LAMBDA: dict[str, Any] = dict(ast.iter_fields(ast.parse("def f(): pass").body[0]), name="<lambda>")


class SourceUnavailable(Exception):
    """A code object has no source that can be trusted."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def read_function(code: CodeType, globals: dict[str, Any]) -> ast.FunctionDef:
    """The definition of ``code``, with private names mangled as they are in ``code``. Do not change it.

    A lambda becomes a function whose body is one ``return``. Defaults, annotations and decorators are
    no part of a code object, so nothing vouches for them: take their values from the function object.

    Raises ``SourceUnavailable`` unless some source compiles to ``code`` and defines it by ``def`` or
    ``lambda``.
    """
    source, _, (definition, owner) = _find(code, globals)
    function = _as_function(definition) if isinstance(definition, ast.Lambda) else definition
    if sys.flags.optimize or (owner and source.has_private_names):
        function = _as_compiled(function, owner)
        function.name = code.co_name
    return cast("ast.FunctionDef", function)  # An `AsyncFunctionDef` has the same fields.


def nested_codes(code: CodeType, globals: dict[str, Any]) -> dict[tuple[int, int], CodeType]:
    """The code of each function at any depth inside ``code``, by the line and column of its node."""
    source, twin, _ = _find(code, globals)
    codes = {}
    # The columns are those of the twin, since the text may have been laid out afresh.
    pending = [(code, twin)]
    while pending:
        parent, parent_twin = pending.pop()
        for child, twin in zip(parent.co_consts, parent_twin.co_consts, strict=True):
            if isinstance(child, CodeType):
                pending.append((child, twin))
                for node, _ in source.definitions(twin, parent_twin):
                    codes[node.lineno, node.col_offset] = child
    return codes


def text_around(code: CodeType, globals: dict[str, Any]) -> str | None:
    """The whole file or cell that defines ``code``, if there is one that can be trusted."""
    try:
        return _find(code, globals)[0].text
    except SourceUnavailable:
        return None


# For the code that has come from another process.
_attached: CodeNotes[str] = CodeNotes()


def attach(code: CodeType, text: str) -> None:
    """Makes a text the first candidate for the source of ``code``, and of the code within it."""
    pending = [code]
    for code in pending:
        _attached.setdefault(code, text)
        pending += codes_within(code)


# For the code that was compiled from a tree: its source, and the way down to it from the module.
_registered: CodeNotes[tuple[Callable[[], "_Source"], tuple[int, ...]]] = CodeNotes()


def register(code: CodeType, module: ast.Module) -> None:
    """Makes a tree the source of ``code``, which is the one function in the one function that it defines."""
    make_source = functools.cache(functools.partial(_Source, module, code.co_flags & FUTURE_FLAGS))
    pending: list[tuple[CodeType, tuple[int, ...]]] = [(code, (0, 0))]
    while pending:
        code, path = pending.pop()
        _registered.setdefault(code, (make_source, path))
        pending += ((inner, (*path, k)) for k, inner in enumerate(codes_within(code)))


def codes_within(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def compile_quietly(source: str | ast.Module, filename: str, flags: int) -> Any:
    """For what has been compiled before, and has given its warnings then."""
    with no_warnings():
        return compile(source, filename, "exec", flags, dont_inherit=True)


def _find(code: CodeType, globals: dict[str, Any]) -> tuple["_Source", CodeType, _Found]:
    """A source that defines ``code``, the twin of ``code`` that it compiles to, and the definition."""
    if registered := _registered.get(code):
        make_source, path = registered
        source = make_source()
        parent = twin = source.code
        for position in path:
            parent, twin = twin, codes_within(twin)[position]
        return source, twin, source.definitions(twin, parent)[0]
    reason = "its source is not available"
    for text in _candidate_texts(code, globals):
        try:
            source = _parse(text, code.co_flags & FUTURE_FLAGS)
            for twin, parent in source.twins(code):
                for found in source.definitions(twin, parent):
                    return source, twin, found
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if is_from_signal(error):
                raise
        reason = "its source does not match its code"
    raise SourceUnavailable(reason)


def _candidate_texts(code: CodeType, globals: dict[str, Any]) -> Iterator[str]:
    """What linecache remembers, then what is on disk now. Either may be the stale one."""
    if attached := _attached.get(code):
        yield attached
    filename = code.co_filename
    lines = linecache.getlines(filename, globals)
    # From 3.13, what was typed at the prompt or given to `-c` is filed under its code object.
    if not lines and hasattr(linecache, "_getlines_from_code"):
        lines = linecache._getlines_from_code(code)
    if lines:
        yield _text_of(filename, lines)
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
        except (OSError, SyntaxError, ValueError) as error:
            if is_from_signal(error):
                raise
            continue
        yield text
        return


# The lines that linecache last gave for each file, and their text.
_texts: dict[str, tuple[list[str], str]] = {}


def _text_of(filename: str, lines: list[str]) -> str:
    """The same string each time, so that neither joining nor hashing is repeated for each function."""
    known = _texts.get(filename)
    if known is None or known[0] is not lines:
        text = "".join(line if line.endswith("\n") else line + "\n" for line in lines).removeprefix("\ufeff")
        known = _texts[filename] = lines, text
    return known[1]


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

    def twins(self, code: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
        """The code objects that are the same as ``code``, each with its parent. Equal columns come first."""
        candidates = self._by_start.get((code.co_name, code.co_firstlineno), [])
        if len(candidates) > 1:
            candidates = sorted(candidates, key=lambda pair: pair[0].co_linetable != code.co_linetable)
        for pair in candidates:
            if _is_same(code, pair[0]):
                yield pair


class _Source:
    """A text, parsed and compiled. A query costs in proportion to the function, and not to the text."""

    def __init__(self, text: str | ast.Module, flags: int) -> None:
        self.text = text if isinstance(text, str) else None
        self.has_private_names = isinstance(text, str) and _PRIVATE_NAME.search(text) is not None
        self._flags = flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self._body: list[ast.stmt] = self._compile(text, ast.PyCF_ONLY_AST).body
        self._last_lines = [stmt.end_lineno or 0 for stmt in self._body]
        self.code: CodeType = self._compile(text)
        self._whole = _Unit(self.code)
        self._units: dict[ast.stmt, _Unit] = {}
        self._indexes: dict[ast.stmt, dict[tuple[str, int], list[_Found]]] = {}
        self._columns: dict[int, dict[int, set[int | None]]] = {}

    def twins(self, code: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
        """What the text compiles to that is the same as ``code``, each with its parent."""
        yield from self._whole.twins(code)
        # IPython compiles a cell one statement at a time. That gives other code, since the call
        # `np.f(x)` is compiled differently where the compiler has seen `np` imported.
        for stmt in self._statements_on(code.co_firstlineno):
            if stmt not in self._units:
                self._units[stmt] = _Unit(self._compile(ast.Module([stmt], type_ignores=[])))
            yield from self._units[stmt].twins(code)

    def definitions(self, twin: CodeType, parent: CodeType) -> list[_Found]:
        """The nodes that became ``twin``. Lambdas that CPython cannot tell apart share one code object."""
        start = twin.co_name, twin.co_firstlineno
        candidates: list[_Found] = []
        for stmt in self._statements_on(twin.co_firstlineno):
            if isinstance(stmt, _Function) and (stmt.name, _first_line(stmt)) == start:
                return [(stmt, "")]
            if stmt not in self._indexes:
                self._indexes[stmt] = _index_definitions(stmt)
            candidates += self._indexes[stmt].get(start, [])
        if len(candidates) <= 1:
            return candidates
        # Lambdas share a line. The instruction that loads each has its column.
        if id(parent) not in self._columns:
            self._columns[id(parent)] = _columns_of_loads(parent)
        columns = self._columns[id(parent)].get(id(twin), set())
        return [found for found in candidates if found[0].col_offset in columns]

    def _statements_on(self, line: int) -> list[ast.stmt]:
        first = end = bisect.bisect_left(self._last_lines, line)
        while end < len(self._body) and _first_line(self._body[end]) <= line:
            end += 1
        return self._body[first:end]

    def _compile(self, source: str | ast.Module, flags: int = 0) -> Any:
        return compile_quietly(source, "<plait>", self._flags | flags)


@functools.lru_cache(maxsize=32)
def _parse(text: str, flags: int) -> _Source:
    # The collector would walk the growing tree again and again, which costs as much as parsing.
    was_collecting = gc.isenabled()
    if was_collecting:  # Or another thread, which is about to enable it again, would be overruled for good.
        gc.disable()
    try:
        return _Source(text, flags)
    finally:
        if was_collecting:
            gc.enable()


def _columns_of_loads(parent: CodeType) -> dict[int, set[int | None]]:
    """Where ``parent`` loads each code object, by the ``id`` of that."""
    columns: dict[int, set[int | None]] = {}
    for load in dis.get_instructions(parent):
        if isinstance(load.argval, CodeType) and load.positions is not None:
            columns.setdefault(id(load.argval), set()).add(load.positions.col_offset)
    return columns


def _is_same(code: CodeType, other: CodeType) -> bool:
    """Whether two code objects, and those nested in them, differ in nothing but their columns."""
    pending = [(code, other)]
    while pending:
        code, other = pending.pop()
        # Python's own comparison is quicker, but is exponential in nesting, and fails on a NaN.
        if CodeType not in map(type, code.co_consts) and code == other:
            continue
        if _outline(code) != _outline(other):
            return False
        pairs = zip(code.co_consts, other.co_consts, strict=True)
        pending += (pair for pair in pairs if isinstance(pair[0], CodeType))
    return True


def _outline(code: CodeType) -> object:
    signature = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    lines = [positions[0] for positions in code.co_positions()]
    return signature, names, code.co_code, code.co_exceptiontable, lines, _fingerprint(code.co_consts)


def _fingerprint(value: object) -> object:
    """Equal for two constants only if nothing tells them apart, unlike ``1 == 1.0`` and ``0.0 == -0.0``."""
    match value:
        case CodeType():
            return CodeType  # Compared on its own.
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


def _index_definitions(stmt: ast.stmt) -> dict[tuple[str, int], list[_Found]]:
    """The functions in a statement, by name and first line."""
    index: dict[tuple[str, int], list[_Found]] = {}
    pending: list[tuple[ast.AST, str]] = [(stmt, "")]
    while pending:
        node, owner = pending.pop()
        if isinstance(node, _Definition):
            index.setdefault((getattr(node, "name", "<lambda>"), _first_line(node)), []).append((node, owner))
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, _LEAVES):
                pending.append((child, _class_around(child, node, owner)))
    return index


def _class_around(child: ast.AST, parent: ast.AST, around_parent: str) -> str:
    return parent.name if isinstance(parent, ast.ClassDef) and isinstance(child, ast.stmt) else around_parent


def _as_function(definition: ast.Lambda) -> ast.FunctionDef:
    result = definition.body
    body = [ast.Return(result, lineno=result.lineno, col_offset=result.col_offset)]
    fields: dict[str, Any] = {
        "args": definition.args,
        "body": body,
        "lineno": definition.lineno,
        "col_offset": definition.col_offset,
    }
    return ast.FunctionDef(**_LAMBDA | fields)


def _as_compiled(function: _Function, owner: str) -> _Function:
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
