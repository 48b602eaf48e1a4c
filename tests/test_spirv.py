"""`plait.spirv`, rule by rule."""

import copy
import struct

import numpy as np
import pytest

import spirv_modules as spv
from plait.spirv import Module
from spirv_modules import (
    BINDING,
    DECORATE,
    GROUP,
    GROUP_DECORATE,
    GROUP_MEMBER_DECORATE,
    LINKAGE,
    MEMBER_DECORATE,
    OFFSET,
    RELAXED,
    RESTRICT,
    USER_SEMANTIC,
    VOLATILE,
    binary,
    load,
    named,
    rows_of,
    string,
)

QUALIFIERS = [(DECORATE, 5, RESTRICT), (GROUP, 5), (DECORATE, 5, VOLATILE)]
QUALIFIED = [*QUALIFIERS, (GROUP_DECORATE, 5, 7, 8)]
PRECISION = [(DECORATE, 5, RELAXED), (GROUP, 5)]
RELAXED_MEMBERS = [*PRECISION, (GROUP_MEMBER_DECORATE, 5, 20, 0, 21, 1)]
EXPORT = (LINKAGE, *string("f"), 0)


def routes(module: Module, id: int) -> list[tuple[int, int | None, int | None]]:
    return [(each.kind, each.member, each.group) for each in module.decorations.get(id)]


# Reading and writing


@pytest.mark.parametrize("order", "<>")
def test_an_unedited_module_comes_back_whatever_it_holds(order):
    rows = [
        (65535, 1, 2),
        (spv.TYPE_VOID, 1),
        (GROUP_DECORATE, 5),
        (GROUP_DECORATE, 5, 0, 7, 7, 2**32 - 1),
        (spv.CAPABILITY, 1),
        (0,),
        *QUALIFIERS,
        (spv.DECORATE_STRING, 7, USER_SEMANTIC, *string("name")),
    ]
    data = binary(rows, bound=42, order=order)
    module = Module.from_bytes(data)

    assert module.to_bytes() == data
    assert rows_of(module) == rows
    assert module.instructions[0].words == (3 << 16 | 65535, 1, 2)
    assert module.bound == 42
    assert next(module.decorations.find(7, "UserSemantic")).operands == string("name")


def test_an_edit_keeps_the_byte_order():
    module = Module.from_bytes(bytearray(binary([], order=">")))
    module.decorations.add(7, "Binding", 2)
    assert module.to_bytes() == binary([(DECORATE, 7, BINDING, 2)], order=">")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"\0" * 20, "magic number"),
        (binary([])[:2], "truncated"),
        (binary([])[:16], "truncated"),
        (binary([]) + b"\0", "multiple of four"),
        (binary([]) + struct.pack("<I", DECORATE), "word count of zero"),
        (binary([(DECORATE, 7, BINDING, 2)])[:-4], "truncated"),
        (binary([(DECORATE, 7)]), "truncated"),
        (binary([(spv.DECORATE_ID,)]), "truncated"),
        (binary([(MEMBER_DECORATE, 7, 0)]), "truncated"),
        (binary([(GROUP,)]), "truncated"),
        (binary([(GROUP_DECORATE,)]), "truncated"),
        (binary([(GROUP, 5), (GROUP_MEMBER_DECORATE, 5, 20)]), "truncated"),
        (binary([(GROUP_DECORATE, 5, 7)]), "no decoration group"),
        (binary([(GROUP, 5), (GROUP_DECORATE, 5, 6), (GROUP, 6)]), "applied to the group"),
        (binary([(GROUP, 5), (GROUP_MEMBER_DECORATE, 5, 5, 0)]), "applied to the group"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read(data, message):
    with pytest.raises(ValueError, match=message):
        Module.from_bytes(data)


def test_a_member_index_is_never_taken_for_a_group():
    assert routes(load(*PRECISION, (GROUP_MEMBER_DECORATE, 5, 20, 5)), 20) == [(RELAXED, 5, 5)]


def test_a_copy_is_a_module_of_its_own_and_a_manager_outlives_its_module():
    module = load(*QUALIFIED)
    manager = copy.copy(module).decorations
    assert manager.remove(7)
    assert manager.has(8, "Volatile") and module.decorations.has(7, "Volatile")


# Queries


def test_get_lists_direct_decorations_and_then_groups_as_they_are_applied():
    module = load(
        *QUALIFIERS,
        (GROUP, 6),
        (DECORATE, 6, *EXPORT),
        (GROUP_DECORATE, 6, 7),
        (MEMBER_DECORATE, 7, 1, OFFSET, 4),
        (GROUP_DECORATE, 5, 7),
        (DECORATE, 7, *EXPORT),
    )
    manager = module.decorations

    assert routes(module, 7) == [
        (OFFSET, 1, None),
        (LINKAGE, None, None),
        (LINKAGE, None, 6),
        (RESTRICT, None, 5),
        (VOLATILE, None, 5),
    ]
    assert {each.target for each in manager.get(7)} == {7}
    assert [each.kind for each in manager.get(7, linkage=False)] == [OFFSET, RESTRICT, VOLATILE]
    assert manager.get(0) == manager.get(50) == manager.get(5000) == []


def test_a_decoration_is_an_immutable_value():
    manager = load(*QUALIFIED, (DECORATE, 9, RESTRICT)).decorations
    grouped, direct = manager.get(7)[0], manager.get(9)[0]

    assert grouped == direct and hash(grouped) == hash(direct)
    assert (grouped.target, grouped.group, direct.target, direct.group) == (7, 5, 9, None)
    with pytest.raises(AttributeError):
        direct.kind = VOLATILE


def test_find_and_has_narrow_by_member():
    manager = load((MEMBER_DECORATE, 20, 0, OFFSET, 0), (MEMBER_DECORATE, 20, 1, OFFSET, 16)).decorations

    assert [each.operands for each in manager.find(20, "Offset")] == [(0,), (16,)]
    assert next(manager.find(20, OFFSET, member=1)).operands == (16,)
    assert manager.has(np.uint32(20), "Offset", member=0)
    assert not manager.has(20, "Offset", member=2)
    assert not manager.has(20, "Binding")


@pytest.mark.parametrize(("binding", "same"), [(2, True), (3, False)])
def test_same_ignores_order_and_repeats(binding, same):
    seven = [(DECORATE, 7, BINDING, 2), (DECORATE, 7, RESTRICT)]
    eight = [(DECORATE, 8, RESTRICT), (DECORATE, 8, BINDING, binding), (DECORATE, 8, RESTRICT)]
    assert load(*seven, *eight).decorations.same(7, 8) is same


def test_subset():
    manager = load((DECORATE, 7, RESTRICT), (DECORATE, 8, RESTRICT), (DECORATE, 8, VOLATILE)).decorations
    assert [manager.subset(7, 8), manager.subset(8, 7), manager.subset(9, 7)] == [True, False, True]


def test_same_ignores_route_and_linkage():
    group = [(DECORATE, 5, RESTRICT), (GROUP, 5), (GROUP_DECORATE, 5, 8)]
    manager = load((DECORATE, 7, RESTRICT), (DECORATE, 7, *EXPORT), *group).decorations
    assert manager.same(7, 8) and manager.subset(7, 8)


def test_a_group_on_members():
    module = load(*RELAXED_MEMBERS, (MEMBER_DECORATE, 22, 0, RELAXED))
    manager = module.decorations

    assert routes(module, 20) == [(RELAXED, 0, 5)]
    assert manager.get(1) == []
    assert not manager.same(20, 21)
    assert manager.same(20, 22)
    assert manager.remove(20)
    assert rows_of(module) == [
        *PRECISION,
        (GROUP_MEMBER_DECORATE, 5, 21, 1),
        (MEMBER_DECORATE, 22, 0, RELAXED),
    ]


def test_strings_on_members_are_compared():
    semantics = {20: "left", 21: "right", 22: "left"}
    rows = [(spv.MEMBER_DECORATE_STRING, id, 0, USER_SEMANTIC, *string(s)) for id, s in semantics.items()]
    manager = load(*rows).decorations
    assert not manager.same(20, 21)
    assert manager.same(20, 22)


# Edits


@pytest.mark.parametrize(
    ("arguments", "member", "form", "row"),
    [
        (("Binding", 2), None, "literal", (DECORATE, 7, BINDING, 2)),
        ((OFFSET, 8), 1, "literal", (MEMBER_DECORATE, 7, 1, OFFSET, 8)),
        (("AlignmentId", 9), None, "id", (spv.DECORATE_ID, 7, spv.ALIGNMENT_ID, 9)),
        (("OffsetIdEXT", 9), 0, "id", (spv.MEMBER_DECORATE_ID, 7, 0, spv.OFFSET_ID, 9)),
        (("UserSemantic", "four"), None, "string", (spv.DECORATE_STRING, 7, USER_SEMANTIC, 0x72756F66, 0)),
        (("HlslSemanticGOOGLE", "é"), 2, "string", (spv.MEMBER_DECORATE_STRING, 7, 2, USER_SEMANTIC, 0xA9C3)),
        (("UserSemantic", 0x61), None, "string", (spv.DECORATE_STRING, 7, USER_SEMANTIC, 0x61)),
        (("LinkageAttributes", "f", "Export"), None, "literal", (DECORATE, 7, *EXPORT)),
        (("BuiltIn", "GlobalInvocationId"), None, "literal", (DECORATE, 7, 11, 28)),
        (("FPFastMathMode", "NotNaN|NSZ"), None, "literal", (DECORATE, 7, 40, 5)),
        (("BankBitsINTEL", 1, 2, 3), None, "literal", (DECORATE, 7, 5835, 1, 2, 3)),
        ((99999, 1, 2), None, "literal", (DECORATE, 7, 99999, 1, 2)),
        ((99999, "a"), None, "string", (spv.DECORATE_STRING, 7, 99999, 0x61)),
    ],
)
def test_add_picks_the_opcode(arguments, member, form, row):
    module = load()
    assert module.decorations.add(7, *arguments, member=member)
    assert not module.decorations.add(7, *arguments, member=member)
    assert rows_of(module) == [row]
    assert [(each.form, each.member) for each in module.decorations.get(7)] == [(form, member)]


def test_add_sees_what_a_group_supplies():
    assert not load(*QUALIFIED).decorations.add(7, "Restrict")
    assert not load(*RELAXED_MEMBERS).decorations.add(20, "RelaxedPrecision", member=0)
    assert load(*RELAXED_MEMBERS).decorations.add(20, "RelaxedPrecision", member=1)


@pytest.mark.parametrize("annotations", [[], QUALIFIED])
def test_new_instructions_end_the_annotations_even_beside_unknown_opcodes(annotations):
    before = [(spv.CAPABILITY, 1), (60000,), (spv.NAME, 7, *string("x")), *annotations]
    after = [(60001, 2), (spv.TYPE_VOID, 1)]
    module = load(*before, *after)
    module.decorations.add(9, "Restrict")
    assert rows_of(module) == [*before, (DECORATE, 9, RESTRICT), *after]


def test_removing_part_of_a_group_leaves_the_rest_directly():
    module = load(*QUALIFIED)
    assert module.decorations.remove(7, lambda each: each.kind == VOLATILE)
    assert rows_of(module) == [*QUALIFIERS, (GROUP_DECORATE, 5, 8), (DECORATE, 7, RESTRICT)]


def test_removing_nothing_changes_nothing():
    module = load(*QUALIFIED)
    assert not module.decorations.remove(7, lambda each: None)
    assert not module.decorations.remove(9)
    assert rows_of(module) == QUALIFIED


def test_an_application_goes_with_its_last_target():
    module = load(*QUALIFIED)
    assert module.decorations.remove(7) and module.decorations.remove(8)
    assert rows_of(module) == QUALIFIERS


def test_an_id_leaves_an_empty_group():
    module = load((GROUP, 5), (GROUP_DECORATE, 5, 7, 8))
    assert module.decorations.remove(7, lambda each: False)
    assert rows_of(module) == [(GROUP, 5), (GROUP_DECORATE, 5, 8)]


def test_a_stripped_group_loses_its_applications_and_stays():
    module = load(*QUALIFIED)
    assert module.decorations.remove(5, lambda each: each.kind == VOLATILE)
    assert routes(module, 8) == [(RESTRICT, None, 5)]
    assert module.decorations.remove(5)
    assert rows_of(module) == [(GROUP, 5)]


def test_a_predicate_that_raises_or_meddles_removes_nothing():
    module = load(*QUALIFIED)
    manager = module.decorations
    with pytest.raises(ZeroDivisionError):
        manager.remove(7, lambda each: 1 / (VOLATILE - each.kind))
    assert rows_of(module) == QUALIFIED
    with pytest.raises(ValueError, match="predicate changed"):
        manager.remove(7, lambda each: manager.add(7, "Binding", each.kind))
    assert len(manager.get(7)) == 4


def test_a_filtered_clone_makes_direct_copies():
    module = load(*QUALIFIED)
    assert not module.decorations.clone(7, 9, kinds=[])
    assert module.decorations.clone(7, 9, kinds=["Volatile"])
    assert rows_of(module) == [*QUALIFIED, (DECORATE, 9, VOLATILE)]


def test_a_filtered_clone_keeps_members():
    module = load((MEMBER_DECORATE, 20, 0, OFFSET, 0), (MEMBER_DECORATE, 20, 1, RELAXED))
    assert module.decorations.clone(20, 21, kinds=["RelaxedPrecision"])
    assert routes(module, 21) == [(RELAXED, 1, None)]


def test_a_clone_is_enrolled_once():
    module = load(*QUALIFIED)
    manager = module.decorations
    assert [manager.clone(7, 9), manager.clone(7, 9), manager.clone(7, 7)] == [True, False, False]
    assert rows_of(module) == [*QUALIFIED, (GROUP_DECORATE, 5, 9)]


@pytest.mark.parametrize(
    "obstacle",
    [(DECORATE, 5, *EXPORT), (DECORATE, 9, RESTRICT), (GROUP, 9)],
    ids=["linkage", "overlap", "group"],
)
def test_a_group_that_cannot_be_taken_whole_is_copied(obstacle):
    module = load(*QUALIFIED, obstacle)
    assert module.decorations.clone(7, 9)
    assert routes(module, 9) == [(RESTRICT, None, None), (VOLATILE, None, None)]


def test_a_clone_onto_a_group_of_the_source_copies_what_the_source_had():
    module = load((GROUP, 5), (GROUP_MEMBER_DECORATE, 5, 20, 0), (DECORATE, 20, RESTRICT))
    assert module.decorations.clone(20, 5)
    assert routes(module, 5) == [(RESTRICT, None, None)]
    assert routes(module, 20) == [(RESTRICT, None, None), (RESTRICT, 0, 5)]


def test_linkage_is_cloned_only_if_listed():
    manager = load((DECORATE, 7, *EXPORT)).decorations
    assert not manager.clone(7, 9)
    assert manager.clone(7, 9, kinds=iter(["LinkageAttributes"]))
    assert manager.get(9) == manager.get(7)


def test_remove_duplicates():
    repeats = [(DECORATE, 5, RESTRICT), (GROUP_DECORATE, 5, 8, 9, 9), (DECORATE, 7, VOLATILE)]
    binding = (DECORATE, 7, BINDING, 2)
    module = load(*QUALIFIED, binding, *repeats, binding)
    assert module.decorations.remove_duplicates()
    assert rows_of(module) == [*QUALIFIED, binding, (GROUP_DECORATE, 5, 9)]
    assert not module.decorations.remove_duplicates()


def test_flatten_groups():
    module = load((spv.NAME, 5, *string("group")), *RELAXED_MEMBERS, (GROUP_DECORATE, 5, 7), (GROUP, 6))
    assert module.decorations.flatten_groups()
    expected = [(MEMBER_DECORATE, 20, 0, RELAXED), (MEMBER_DECORATE, 21, 1, RELAXED), (DECORATE, 7, RELAXED)]
    assert rows_of(module) == expected
    assert not module.decorations.flatten_groups()


def test_a_copy_too_long_for_a_member_changes_nothing():
    longest = (DECORATE, 5, 99999, *range(65532))
    rows = [*QUALIFIED, longest, (GROUP_MEMBER_DECORATE, 5, 20, 0)]
    module = load(*rows)
    with pytest.raises(ValueError, match="too long"):
        module.decorations.flatten_groups()
    with pytest.raises(ValueError, match="too long"):
        module.decorations.remove(20, lambda each: each.kind == RESTRICT)
    assert module.to_bytes() == binary(rows)


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda m: m.add(0, "Restrict")),
        (ValueError, lambda m: m.add(100, "Restrict")),
        (ValueError, lambda m: m.remove(100)),
        (ValueError, lambda m: m.clone(7, 100)),
        (ValueError, lambda m: m.clone(0, 9, kinds=[RESTRICT])),
        (ValueError, lambda m: m.get(-1)),
        (ValueError, lambda m: m.find(7, "Restricted")),
        (ValueError, lambda m: m.has(7, "\ud800")),
        (ValueError, lambda m: m.add(7, "Binding")),
        (ValueError, lambda m: m.add(7, "Binding", 1, 2)),
        (ValueError, lambda m: m.add(7, "Binding", 2**32)),
        (ValueError, lambda m: m.add(7, "Offset", 0, member=-1)),
        (ValueError, lambda m: m.add(7, "BuiltIn", "Nowhere")),
        (ValueError, lambda m: m.add(7, "UserSemantic", "a\0b")),
        (ValueError, lambda m: m.add(7, "UserSemantic", "a" * 2**18)),
        (TypeError, lambda m: m.get("7")),
        (TypeError, lambda m: m.get(7, linkage="no")),
        (TypeError, lambda m: m.same(7, True)),
        (TypeError, lambda m: m.find(7, 1.0)),
        (TypeError, lambda m: m.add(7, "Binding", "2")),
        (TypeError, lambda m: m.add(7, "Binding", 2.0)),
        (TypeError, lambda m: m.remove(9, "Restrict")),
        (TypeError, lambda m: m.clone(7, 9, kinds="Restrict")),
        (TypeError, lambda m: m.clone(7, 9, kinds=RESTRICT)),
        (TypeError, lambda m: Module.from_bytes("OpCapability Shader")),
        (TypeError, lambda m: Module.from_bytes(20)),
    ],
)
def test_bad_arguments_change_nothing(error, call):
    module = load(*QUALIFIED)
    with pytest.raises(error):
        call(module.decorations)
    assert rows_of(module) == QUALIFIED


# Other tools' binaries


@pytest.mark.parametrize("options", [(), ("-g", "--target-env", "vulkan1.2")])
def test_a_binary_of_glslang_stays_valid(options):
    data = spv.glslang(spv.COMPUTE_SHADER, "-S", "comp", *options)
    module = Module.from_bytes(data)
    manager = module.decorations
    block, other, result = (named(module, name) for name in ("Input", "Output", "result"))

    assert module.to_bytes() == data
    assert next(manager.find(result, "Binding")).operands == (1,)
    assert manager.has(block, "NonWritable", member=1)
    assert manager.subset(other, block) and not manager.same(other, block)

    assert manager.clone(block, other, kinds=["Restrict"])
    assert manager.remove(result, lambda each: each.kind == BINDING)
    assert manager.add(result, "Binding", 5)
    assert manager.remove(named(module, "rough"))
    spv.validate(module.to_bytes())

    # The validator does see our edits.
    manager.remove(block, lambda each: each.kind == OFFSET)
    with pytest.raises(AssertionError, match="Offset"):
        spv.validate(module.to_bytes())


def test_a_binary_with_groups_stays_valid_after_each_edit():
    module = Module.from_bytes(spv.assemble(spv.GROUPED_ASSEMBLY))
    manager = module.decorations
    a, b, c, s, t, u = (named(module, name) for name in "abcSTU")
    edits = [
        lambda: manager.clone(a, c),
        lambda: manager.clone(s, u),
        lambda: manager.remove(b, lambda each: each.kind == VOLATILE),
        lambda: manager.add(t, "UserSemantic", "right", member=0),
        lambda: manager.add(b, "LinkageAttributes", "b", "Export"),
        lambda: manager.remove(s),
        manager.flatten_groups,
    ]
    for edit in edits:
        assert edit()
        spv.validate(module.to_bytes())
    assert manager.same(a, c) and manager.has(u, "RelaxedPrecision", member=0)


# Cost. At these sizes a quadratic method takes billions of steps.

MANY = 100_000
IDS = range(10, 10 + MANY)


def crowded_group(*more: spv.Row) -> Module:
    applications = [(GROUP_DECORATE, 5, *IDS[:65533]), (GROUP_DECORATE, 5, *IDS[65533:])]
    return load(*QUALIFIERS, *applications, *more, bound=3 * MANY)


def test_ids_are_cloned_into_and_leave_a_crowded_group_one_by_one():
    module = crowded_group()
    manager = module.decorations
    assert all(manager.clone(id, id + MANY) and manager.remove(id) for id in IDS)
    assert manager.same(5, IDS[-1] + MANY)
    assert manager.remove(5)
    assert rows_of(module) == [(GROUP, 5)]


def test_a_crowded_group_is_flattened():
    module = crowded_group()
    assert module.decorations.flatten_groups()
    assert len(module.to_bytes()) == 20 + 2 * MANY * 12


def test_removing_duplicates_does_not_write_a_large_group_out_for_each_target():
    bindings = [(DECORATE, 5, BINDING, k) for k in range(MANY // 2)]
    module = crowded_group(*bindings, *((DECORATE, id, RESTRICT) for id in IDS))
    assert module.decorations.remove_duplicates()
    assert module.to_bytes() == crowded_group(*bindings).to_bytes()


def test_many_decorations_of_one_id_are_hashed():
    offsets = [(MEMBER_DECORATE, 7, k, OFFSET, 4 * k) for k in range(MANY)]
    module = load(*offsets, *offsets)
    manager = module.decorations
    assert manager.remove_duplicates() and manager.clone(7, 8) and manager.same(7, 8) and manager.subset(7, 8)
    assert manager.remove(8)
    assert module.to_bytes() == binary(offsets)
