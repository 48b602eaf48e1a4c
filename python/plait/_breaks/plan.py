"""How one function is cut up, which is refined each time that the compiler refuses one of its regions."""

import ast
import collections
from collections.abc import Iterator
from types import FunctionType
from typing import TYPE_CHECKING, Any

from plait import _core, _source
from plait._breaks import codes, edits
from plait._breaks.edits import Block
from plait._breaks.residual import Piece, Residual
from plait._errors import Failure

if TYPE_CHECKING:
    from plait._breaks.family import Family

# Until a function is next called, each cut of a region that has begun to run costs a frame.
_MOST_NESTED_CUTS = 60

# The plain, the shared and the watched variables: see src/breaks/passes.h.
_Variables = tuple[set[str], set[str], set[str]]


class Plan:
    """The statements of one function, in regions and in Python. `residual` runs them."""

    def __init__(
        self, family: "Family", function: FunctionType, failure: Failure, culprit: int | None
    ) -> None:
        code = function.__code__
        definition = _source.read_function(code, function.__globals__)
        self.family = family
        self.plain, self.shared, watched = _core.find_variables(definition, set(code.co_freevars))
        # The variables that statements in Python use, and so may have taken the address of.
        self.pinned: set[str] = set()
        self._refused_calls: collections.Counter[tuple[str, str]] = collections.Counter()

        parameters = edits.parameter_names(definition)
        body, marked = edits.clone(definition.body, _node_at(definition, culprit))
        receiver = parameters[0] if code.co_argcount and "__class__" in code.co_freevars else None
        body, declared_global = edits.make_movable(body, receiver)
        self.origin = codes.Origin(code, declared_global)

        obstacles = dict(_core.find_obstacles(self._wrapped(body, set())))
        self.origin.breaks += [(code.co_filename, node.lineno, why) for node, why in obstacles.items() if why]
        culprits = set(obstacles) | (set() if marked in obstacles else self._blame(body, marked, failure))
        self._cut(body, culprits, set(), watched, depth=0)
        is_async = isinstance(definition, ast.AsyncFunctionDef)
        self.residual = Residual(family, self.origin, body, parameters, code.co_freevars, is_async=is_async)

    def refine(self, region: "Region", failure: Failure, culprit: ast.AST | None) -> Block:
        """The statements of a region that was refused, cut anew."""
        statements = region.statements
        if culprit is None and len(statements) == 1:
            culprit = statements[0]
        body, marked = edits.clone(statements, culprit)
        culprits = self._blame(body, marked, failure)
        if not culprits:
            # Nothing tells which statement is at fault, but one half or the other will be refused.
            body.insert(len(body) // 2, divider := edits.placed(ast.Pass(), body[0]))
            culprits = {divider}
        self._cut(body, culprits, region.facts.live_after, region.facts.watched, region.depth + 1)
        return body

    def _wrapped(self, body: Block, live_after: set[str]) -> ast.FunctionDef:
        """Statements in the form that the passes take."""
        outputs = ast.Return(edits.tuple_of([edits.load(name) for name in sorted(live_after)]))
        return edits.define("<statements>", sorted(self.plain), [*body, outputs])

    def _blame(self, body: Block, node: ast.AST | None, failure: Failure) -> set[ast.AST]:
        """The nodes to leave to Python because ``node`` was refused. Records the breaks."""
        if node is None:
            return set()
        culprit = _core.widen_culprit(self._wrapped(body, set()), node, (self.plain, self.shared, set()))
        file, _, reason = failure
        self.origin.breaks.append(failure)
        if not isinstance(culprit, ast.Call):
            return {culprit}
        # What is refused twice for one reason is taken to be refused everywhere. That spares a try for each.
        callee = ast.dump(culprit.func)
        self._refused_calls[callee, reason] += 1
        if self._refused_calls[callee, reason] == 1:
            return {culprit}
        calls = [node for node in edits.own_nodes(body) if isinstance(node, ast.Call)]
        alike = [call for call in calls if ast.dump(call.func) == callee]
        if failure[:2] == (self.origin.code.co_filename, getattr(node, "lineno", None)):
            self.origin.breaks += [(file, call.lineno, reason) for call in alike]
        return {culprit, *alike}

    def _cut(
        self, body: Block, culprits: set[ast.AST], live_after: set[str], watched: set[str], depth: int
    ) -> None:
        """Isolates the culprits, and puts a `Region` in the place of each run of other statements."""
        variables: _Variables = (self.plain, self.shared, watched)
        isolations = _core.isolate(self._wrapped(body, live_after), list(culprits), variables)
        by_statement = {statement: (hoists, stays) for statement, hoists, stays in isolations}
        staying: Block = []

        def take_apart(statement: ast.stmt) -> Block | None:
            if statement not in by_statement:
                return None
            parts, kept = edits.take_apart(statement, *by_statement[statement])
            staying.extend(kept)
            return parts

        edits.replace_statements(body, take_apart)
        self.plain |= {name for name in edits.mentioned_names(body) if name.startswith(edits.HIDDEN)}
        lookups = [node for node in edits.own_nodes(body) if isinstance(node, edits.Lookup | edits.Forget)]
        found = _core.find_regions(self._wrapped(body, live_after), staying, lookups, variables)

        regions: dict[ast.stmt, list[Region]] = {}
        for statements, facts in found:
            regions |= {statement: [] for statement in statements}
            regions[statements[0]] = [Region(self, statements, facts, depth)]
        edits.replace_statements(body, regions.get)
        self.pinned |= edits.mentioned_names(body)
        self.family.note_change()


def _node_at(definition: ast.FunctionDef, number: int | None) -> ast.AST | None:
    return None if number is None else _core.node_at(definition, number)


class Region(Piece):
    """A run of statements, and the owner of their compiled versions: see src/bindings/owner.h."""

    def __init__(self, plan: Plan, statements: Block, facts: _core.RegionFacts, depth: int) -> None:
        self.facts = facts
        self.depth = depth
        self._plan = plan
        self._definition: ast.FunctionDef | None = None
        self._residual: Residual | None = None
        known = plan.plain | plan.shared
        variables = sorted(edits.mentioned_names(statements) & known)
        hook = _core.make_region(
            self,
            plan.family.fast_math,
            plan.family.device,
            plan.family.cache,
            facts.must_restart,
            statements[0].lineno,
        )
        super().__init__(statements, variables, facts.returns, hook)

    def define(self) -> tuple[Any, ...] | None:
        """The code to compile, the number of `variables`, and where among them each sort is."""
        with self._plan.family.guarding_faults():
            return self._define()
        return None

    def _define(self) -> tuple[Any, ...]:
        facts, plan = self.facts, self._plan
        body = [part for part in self.statements if not isinstance(part, edits.Lookup | edits.Forget)]
        reads, writes = sorted(facts.reads), sorted(facts.writes)
        # If a value cannot be given back, the statement that gave it to its variable is to blame.
        outputs = [edits.placed(edits.load(name), self._last_to_assign(name)) for name in writes]
        body.append(edits.placed(ast.Return(edits.tuple_of(outputs)), self.statements[-1]))
        shared = plan.shared.intersection(self.variables)
        code, self._definition = plan.origin.compile(reads, shared, body)
        forgotten = {
            name for part in self.statements if isinstance(part, edits.Forget) for name in part.names
        }
        drops = facts.overwrites and facts.overwrites | (forgotten & facts.reads)
        groups = (reads, code.co_freevars, writes, facts.overwrites, facts.spends - plan.pinned, drops)
        places = ([self.variables.index(name) for name in names] for names in groups)
        return code, len(self.variables), *places

    def _last_to_assign(self, name: str) -> ast.stmt:
        return next(part for part in reversed(self.statements) if name in _core.assigned_vars(part, {}))

    def _outputs(self) -> Iterator[ast.Name]:
        assert self._definition is not None
        return (node for node in ast.walk(self._definition.body[-1]) if isinstance(node, ast.Name))

    def split(self, _: FunctionType, failure: Failure, culprit: int | None, __: int) -> Residual | None:
        """What to run now that the region has been refused."""
        assert self._definition is not None
        plan = self._plan
        if self._residual is not None:
            return self._residual
        if self.depth == _MOST_NESTED_CUTS:
            self.declined(failure)
            self.settled(False)
            return None
        node = _node_at(self._definition, culprit)
        if isinstance(node, ast.Name) and node in self._outputs():
            node = self._last_to_assign(node.id)
        with plan.family.guarding_faults():
            self.parts = plan.refine(self, failure, node)
            own = set(self.variables).difference(plan.origin.code.co_freevars)
            self._residual = Residual(plan.family, plan.origin, self.parts, [], self.variables, moved=own)
        return self._residual

    def settled(self, pays: bool) -> None:
        self.is_tried = True
        self.is_compiled |= pays
        self._plan.family.note_change()

    def declined(self, failure: Failure | str) -> None:
        self._plan.family.note_declined(failure)

    def exhausted(self, failure: Failure) -> None:
        self._plan.family.note_exhausted(failure)
