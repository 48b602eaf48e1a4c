"""What is left of a function for CPython to run: its breaks, and calls of its regions."""

import ast
import functools
from collections.abc import Collection, Iterator, Sequence
from types import CellType, CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from plait import _core
from plait._breaks import codes, edits
from plait._breaks.edits import Block, call, load, placed, store

if TYPE_CHECKING:
    from plait._breaks.family import Callee, Family

_OUTCOME = edits.HIDDEN + "outcome"
_ERROR = edits.HIDDEN + "error"


class Piece(ast.Pass):
    """Stands in a block for some statements that may be compiled.

    Its hook takes a closure over its variables. That gives None if compiled code has run them, False if
    the code for its parts has, True if the caller must, and a tuple of one value for a ``return``.
    """

    def __init__(self, statements: Block, variables: list[str], returns: bool, hook: object) -> None:
        self.statements = statements
        self.variables = variables
        self.returns = returns
        self.hook = hook
        self.parts: Block | None = None  # What the statements have been cut into, once refused.
        self.is_tried = False
        self.is_compiled = False

    def pays(self, _: set[object]) -> bool:
        return self.is_compiled


class Site:
    """A call in Python code. Its hook gives a compiled twin for a function of the program's own."""

    def __init__(self, family: "Family") -> None:
        self.is_tried = False
        self.hook = _core.make_site(self._resolve)
        self._family = family
        self._callees: list[Callee] = []

    def _resolve(self, function: FunctionType | None) -> object:
        callee = None if function is None else self._family.callee(function)
        if not self.is_tried or (callee is not None and callee not in self._callees):
            self.is_tried = True
            self._callees += filter(None, [callee])
            self._family.note_change()
        return callee and callee.hook

    def pays(self, visited: set[object]) -> bool:
        return any(callee.pays(visited) for callee in self._callees)


class Residual:
    """Python code for a block with pieces in it. It sheds each hook that turns out to save nothing.

    ``moved`` is given for the parts of a piece: those of its variables that the function had as its own.
    """

    def __init__(
        self,
        family: "Family",
        origin: codes.Origin,
        body: Block,
        parameters: Sequence[str],
        free: Sequence[str],
        *,
        is_async: bool = False,
        moved: Collection[str] | None = None,
    ) -> None:
        self.origin = origin
        self._family = family
        self._body = body
        self._free = free
        self._moved = moved
        self._compile = functools.partial(origin.compile, parameters, [*free, codes.HOOKS], is_async=is_async)
        self._changes_seen = -1
        self._active: list[Piece | Site] | None = None
        self._made: tuple[CodeType, CellType] | None = None
        self._last: FunctionType | None = None

    def bind(self, function: FunctionType) -> FunctionType | None:
        """This code, with the globals and the cells of ``function``; or None if it would gain nothing."""
        if self._changes_seen != self._family.changes:
            with self._family.guarding_faults():
                _core.time_as_compiling(self._refresh)
        if (made := self._made) is None:
            return None
        if (last := self._last) is not None and last.__globals__ is function.__globals__:
            return last
        code, hooks = made
        cells = dict(zip(self._free, function.__closure__ or (), strict=True)) | {codes.HOOKS: hooks}
        bound = FunctionType(
            code, function.__globals__, None, None, tuple(map(cells.__getitem__, code.co_freevars))
        )
        if not self._free:
            self._last = bound
        return bound

    def pays(self, visited: set[object]) -> bool:
        return any(part.pays(visited) for part in self._hooked(self._body))

    def _hooked(self, block: Block) -> Iterator[Piece | Site]:
        for node in edits.own_nodes(block):
            if isinstance(node, Piece):
                yield from [node] if node.parts is None else self._hooked(node.parts)
            elif isinstance(node, ast.Call):
                if not hasattr(node, "site"):
                    vars(node)["site"] = Site(self._family)
                yield vars(node)["site"]

    def _refresh(self) -> None:
        self._changes_seen = self._family.changes
        active = [part for part in self._hooked(self._body) if not part.is_tried or part.pays(set())]
        if active == self._active:
            return
        self._active, made = active, None
        if active or self._moved is not None:
            writer = _Writer(set(active), self.origin.code, self._moved)
            body = writer.write(self._body)
            made = self._compile(body)[0], CellType(tuple(writer.hooks))
        self._made, self._last = made, None


class _Writer:
    """Makes plain `ast` of a block with pieces in it."""

    def __init__(self, active: set[Piece | Site], original: CodeType, moved: Collection[str] | None) -> None:
        self.hooks: list[object] = []
        self._active = active
        self.original = original
        self._moved = moved

    def write(self, block: Block) -> Block:
        body: Block = edits.rebuild(block, self._replace)
        if self._moved is None:
            return body
        for node in list(edits.own_nodes(body)):
            if isinstance(node, ast.Try | ast.TryStar | ast.With):
                node.body = self._with_own_errors(node.body)
        return [*self._with_own_errors(body), placed(ast.Return(ast.Constant(False)), body[-1])]

    def _hook(self, hook: object) -> ast.expr:
        self.hooks.append(hook)
        return ast.Subscript(load(codes.HOOKS), ast.Constant(len(self.hooks) - 1), ast.Load())

    def _replace(self, node: ast.AST) -> Any:
        match node:
            case Piece():
                return self._write_piece(node)
            case edits.Forget():
                return placed(ast.Assign([store(name) for name in node.names], ast.Constant(None)), node)
            case ast.Return() if self._moved is not None:
                value = edits.rebuild(node.value or ast.Constant(None), self._replace)
                return placed(ast.Return(edits.tuple_of([value])), node)
            case ast.Call(ast.Name("locals" | "vars" | "dir"), [], []):
                code = self.original
                order = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
                hook = self._hook(functools.partial(codes.without_hidden, order))
                return placed(call(hook, node.func, node), node)
            case ast.Call():
                twin = edits.rebuild_within(node, self._replace)
                if (site := vars(twin).pop("site", None)) in self._active:
                    twin.func = placed(call(self._hook(site.hook), twin.func), twin.func)
                return twin
        return node if edits.is_scope(node) else None

    def _write_piece(self, piece: Piece) -> Block:
        if piece.parts is not None:
            return edits.rebuild(piece.parts, self._replace)  # type: ignore[no-any-return]
        inline: Block = edits.rebuild(piece.statements, self._replace)
        if piece not in self._active:
            return inline
        first = piece.statements[0]
        closure = ast.Lambda(edits.signature([]), edits.tuple_of([load(name) for name in piece.variables]))
        outcome: ast.expr = codes.mark_as_glue(call(self._hook(piece.hook), closure), first.lineno)
        lookups = [part for part in piece.statements if isinstance(part, edits.Lookup | edits.Forget)]
        if not lookups and not piece.returns:
            return [placed(ast.If(outcome, inline, []), first)]

        def is_(value: bool | None) -> ast.expr:
            return ast.Compare(load(_OUTCOME), [ast.Is()], [ast.Constant(value)])

        otherwise: Block = []
        if piece.returns:
            only_item = ast.Subscript(load(_OUTCOME), ast.Constant(0), ast.Load())
            result = only_item if self._moved is None else load(_OUTCOME)
            otherwise = [ast.If(load(_OUTCOME), [ast.Return(result)], [])]
        if lookups:
            otherwise = [ast.If(is_(None), edits.rebuild(lookups, self._replace), otherwise)]
        run = [ast.Assign([store(_OUTCOME)], outcome), ast.If(is_(True), inline, otherwise)]
        return [placed(statement, first) for statement in run]

    def _with_own_errors(self, block: Block) -> Block:
        """``block``, raising `UnboundLocalError` for the variables that were the function's own."""
        translate = functools.partial(codes.as_unbound_local, own_variables=self._moved or ())
        instead = ast.NamedExpr(store(_OUTCOME), call(self._hook(translate), load(_ERROR)))
        handling: Block = [ast.If(instead, [ast.Raise(load(_OUTCOME), ast.Constant(None))], []), ast.Raise()]
        handler = ast.ExceptHandler(self._hook(NameError), _ERROR, handling)
        line = block[0].lineno
        return [codes.mark_as_glue(ast.Try(block, [handler], [], []), line)]
