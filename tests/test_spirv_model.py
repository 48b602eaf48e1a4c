"""The decoration manager against a model that rescans plain lists, under random edits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import spirv_modules as spv
from plait.spirv import Module

GROUPS, PLAIN = (1, 2), (3, 4, 5)
IDS = GROUPS + PLAIN


class Value(NamedTuple):
    kind: int
    form: str
    operands: tuple[int, ...]
    member: int | None = None


VALUES = [
    Value(spv.RESTRICT, "literal", ()),
    Value(spv.BINDING, "literal", (1,)),
    Value(spv.BINDING, "literal", (2,)),
    Value(spv.OFFSET_ID, "id", (3,)),
    Value(spv.USER_SEMANTIC, "string", spv.string("left")),
    Value(spv.LINKAGE, "literal", (*spv.string("f"), 0)),
]
OPCODES = {
    "literal": (spv.DECORATE, spv.MEMBER_DECORATE),
    "id": (spv.DECORATE_ID, spv.MEMBER_DECORATE_ID),
    "string": (spv.DECORATE_STRING, spv.MEMBER_DECORATE_STRING),
}


@dataclass
class Model:
    direct: list[tuple[int, Value]]
    enrolments: list[tuple[int, int, int | None]]
    """Each is a group, a target and a member."""
    groups: tuple[int, ...] = GROUPS

    def own(self, id: int, member: int | None = None) -> list[Value]:
        values = [value for target, value in self.direct if target == id]
        return values if member is None else [value._replace(member=member) for value in values]

    def memberships(self, id: int) -> list[tuple[int, int | None]]:
        return [(group, member) for group, target, member in self.enrolments if target == id]

    def get(self, id: int) -> list[tuple[Value, int | None]]:
        inherited = [(value, g) for g, member in self.memberships(id) for value in self.own(g, member)]
        return [(value, None) for value in self.own(id)] + inherited

    def values(self, id: int) -> list[Value]:
        return [value for value, _ in self.get(id)]

    def compared(self, id: int) -> set[Value]:
        return {value for value in self.values(id) if value.kind != spv.LINKAGE}

    def add(self, id: int, value: Value) -> None:
        if value not in self.values(id):
            self.direct.append((id, value))

    def leave(self, id: int, groups: set[int], keep: Callable[[Value], bool]) -> None:
        for value, group in self.get(id):
            if group in groups and keep(value) and value not in self.own(id):
                self.direct.append((id, value))
        self.enrolments = [each for each in self.enrolments if each[1] != id or each[0] not in groups]

    def remove(self, id: int, chosen: Callable[[Value], bool]) -> None:
        left = {group for value, group in self.get(id) if group and chosen(value)}
        left |= {group for group in self.groups if not self.own(group)}
        self.direct = [(target, value) for target, value in self.direct if target != id or not chosen(value)]
        self.leave(id, left, lambda value: not chosen(value))
        if not self.own(id):
            self.enrolments = [each for each in self.enrolments if each[0] != id]

    def clone(self, source: int, target: int, kinds: list[int] | None) -> None:
        def copy(values: list[Value]) -> None:
            for value in values:
                if value.kind != spv.LINKAGE if kinds is None else value.kind in kinds:
                    self.add(target, value)

        if kinds is not None or target in self.groups:
            copy(self.values(source))
            return
        copy(self.own(source))
        for group, member in self.memberships(source):
            offered = self.own(group, member)
            if any(value.kind == spv.LINKAGE or value in self.values(target) for value in offered):
                copy(offered)
            elif (group, member) not in self.memberships(target):
                self.enrolments.append((group, target, member))

    def remove_duplicates(self) -> None:
        self.enrolments = list(dict.fromkeys(self.enrolments))
        supplied = {(id, value) for id in IDS for value, group in self.get(id) if group}
        self.direct = [each for each in dict.fromkeys(self.direct) if each not in supplied]

    def flatten_groups(self) -> None:
        for id in PLAIN:
            self.leave(id, set(self.groups), lambda value: True)
        self.direct = [(target, value) for target, value in self.direct if target not in self.groups]
        self.enrolments, self.groups = [], ()


ids = st.sampled_from(IDS)
members = st.sampled_from([None, 0, 1])
values = st.sampled_from(VALUES)
kinds = st.lists(st.sampled_from(sorted({value.kind for value in VALUES})), max_size=2)


@st.composite
def annotations(draw: st.DrawFn) -> tuple[list[spv.Row], Model]:
    rows: list[spv.Row] = []
    model = Model([], [])
    for _ in range(draw(st.integers(4, 12))):
        member = draw(members)
        suffix = () if member is None else (member,)
        if draw(st.integers(0, 2)):
            id, value = draw(ids), draw(values)
            if id in GROUPS:
                member, suffix = None, ()
            rows.append((OPCODES[value.form][len(suffix)], id, *suffix, value.kind, *value.operands))
            model.direct.append((id, value._replace(member=member)))
        else:
            group, targets = draw(st.sampled_from(GROUPS)), draw(st.lists(st.sampled_from(PLAIN), min_size=1))
            opcode = spv.GROUP_MEMBER_DECORATE if suffix else spv.GROUP_DECORATE
            rows.append((opcode, group, *(word for target in targets for word in (target, *suffix))))
            model.enrolments += [(group, target, member) for target in targets]
    for group in GROUPS:
        rows.insert(draw(st.integers(0, len(rows))), (spv.GROUP, group))
    return rows, model


edits = st.one_of(
    st.tuples(st.just("clone"), st.sampled_from(PLAIN), ids, st.none()),
    st.tuples(st.just("clone"), ids, ids, st.none() | kinds),
    st.tuples(st.just("remove"), ids, st.none() | kinds, members),
    st.tuples(st.just("add"), ids, values, members),
    st.sampled_from([("remove_duplicates",), ("flatten_groups",)]),
)


def perform(edit: tuple, module: Module, model: Model) -> bool:
    manager = module.decorations
    match edit:
        case "add", id, value, member:
            member = None if id in model.groups else member
            model.add(id, value._replace(member=member))
            return manager.add(id, value.kind, *value.operands, member=member)
        case "remove", id, None, _:
            model.remove(id, lambda value: True)
            return manager.remove(id)
        case "remove", id, kinds, member:

            def chosen(each: Value) -> bool:
                return each.kind in kinds or (member is not None and each.member == member)

            model.remove(id, chosen)
            return manager.remove(id, chosen)
        case "clone", source, target, _ if target in model.groups and any(
            value.member is not None for value in model.values(source)
        ):
            return False  # A group has no members to decorate.
        case _:
            name, *arguments = edit
            getattr(model, name)(*arguments)
            return getattr(manager, name)(*arguments)


def assert_agree(module: Module, model: Model) -> None:
    manager = module.decorations
    for id in IDS:
        found = [(Value(d.kind, d.form, d.operands, d.member), d.group) for d in manager.get(id)]
        assert found == model.get(id)
    compared = {id: model.compared(id) for id in IDS}
    for a in PLAIN:
        for b in IDS:
            assert manager.same(a, b) == (compared[a] == compared[b])
            assert manager.subset(a, b) == (compared[a] <= compared[b])


@settings(
    max_examples=200, derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
@given(annotations(), st.lists(edits, min_size=4, max_size=10))
def test_the_manager_agrees_with_the_model(start, edits):
    rows, model = start
    module = spv.load((spv.CAPABILITY, 1), *rows, (spv.TYPE_VOID, 6))
    assert_agree(module, model)
    for edit in edits:
        before = module.to_bytes()
        changed = perform(edit, module, model)
        assert changed == (module.to_bytes() != before)
        assert_agree(module, model)
        assert_agree(Module.from_bytes(module.to_bytes()), model)
    assert module.instructions[-1].opcode == spv.TYPE_VOID
