"""Code objects for edited statements, which pass for those of the function that they came from."""

import ast
import dataclasses
import inspect
import itertools
from collections.abc import Collection, Sequence
from types import CodeType, TracebackType
from typing import Any, TypeVar

from plait import _source
from plait._breaks import edits
from plait._breaks.edits import Block
from plait._errors import Failure

_Node = TypeVar("_Node", bound=ast.AST)

# The variable through which code reaches its regions and its other helpers, by number.
HOOKS = edits.HIDDEN + "hooks"


@dataclasses.dataclass
class Origin:
    """The function that is being cut up."""

    code: CodeType
    declared_global: Collection[str]
    breaks: list[Failure] = dataclasses.field(default_factory=list)  # Those found so far.

    def compile(
        self, parameters: Sequence[str], free: Collection[str], body: Block, *, is_async: bool = False
    ) -> tuple[CodeType, ast.FunctionDef]:
        """A function's code and its definition. All of ``free`` are in its closure, and may be assigned."""
        declarations = [(ast.Global, self.declared_global), (ast.Nonlocal, free)]
        header: Block = [kind(sorted(names)) for kind, names in declarations if names]
        # Named so and declared global, it gives the functions nested in it their old qualified names.
        name = self.code.co_qualname
        inner = edits.define(name, parameters, header + body, is_async=is_async)
        outer = edits.define("<outer>", sorted(free), [ast.Global([name])] * (name not in free) + [inner])
        first = self.code.co_firstlineno
        edits.placed(outer, ast.Pass(lineno=first, col_offset=0, end_lineno=first, end_col_offset=1))
        outer.end_lineno = max(getattr(node, "lineno", first) for node in edits.all_nodes([outer]))

        module = ast.Module([outer], type_ignores=[])
        flags = self.code.co_flags & _source.FUTURE_FLAGS
        (outer_code,) = _source.codes_within(_source.compile_quietly(module, self.code.co_filename, flags))
        (code,) = _source.codes_within(outer_code)
        coroutine = self.code.co_flags & inspect.CO_ITERABLE_COROUTINE * bool(
            code.co_flags & inspect.CO_GENERATOR
        )
        code = code.replace(co_name=self.code.co_name, co_qualname=name, co_flags=code.co_flags | coroutine)
        _source.register(code, module)
        return code, inner


def mark_as_glue(node: _Node, line: int) -> _Node:
    """Gives the nodes that we add a position that no other has: it is as wide as nothing."""
    return edits.placed(node, ast.Pass(lineno=line, col_offset=0, end_lineno=line, end_col_offset=0))


def _is_glue(entry: TracebackType) -> bool:
    code = entry.tb_frame.f_code
    if HOOKS not in code.co_freevars:
        return False
    position = next(itertools.islice(code.co_positions(), entry.tb_lasti // 2, None))
    return position[2:] == (0, 0)


def tidy_traceback(error: BaseException) -> None:
    """Drops the entries for calls of regions, since what follows each is an entry for the same function."""
    kept: list[TracebackType] = []
    entry = error.__traceback__
    while entry is not None:
        if entry.tb_next is None or not _is_glue(entry):
            kept.append(entry)
        entry = entry.tb_next
    for entry, following in itertools.pairwise(kept):
        entry.tb_next = following
    error.__traceback__ = kept[0] if kept else None


def as_unbound_local(error: NameError, own_variables: Collection[str]) -> BaseException | None:
    """What to raise for ``error`` if it is about a variable that is free only because code has moved."""
    traceback = error.__traceback__
    if type(error) is not NameError or error.name not in own_variables or (traceback and traceback.tb_next):
        return None
    message = f"cannot access local variable {error.name!r} where it is not associated with a value"
    return UnboundLocalError(message).with_traceback(traceback)


def without_hidden(order: Sequence[str], callee: object, names: Any) -> object:
    """What ``locals()`` or ``dir()`` would have given in the function as it was written."""
    if not any(callee is builtin for builtin in (locals, vars, dir)):
        return names
    visible = [name for name in names if not name.startswith(edits.HIDDEN)]
    if isinstance(names, list):
        return visible
    return {name: names[name] for name in (*order, *visible) if name in names}
