"""`plait spirv`."""

import errno
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

import spirv_modules as spv
from plait.__main__ import main
from plait.spirv import Module


@pytest.fixture
def plait(capsys: pytest.CaptureFixture[str]) -> Callable[..., tuple[int, str, str]]:
    """Runs `plait spirv`, and gives its status, its output and its errors."""
    return lambda *arguments: (main(["spirv", *map(str, arguments)]), *capsys.readouterr())


@pytest.fixture
def shader(tmp_path: Path) -> Path:
    path = tmp_path / "shader.spv"
    path.write_bytes(spv.glslang(spv.COMPUTE_SHADER, "-S", "comp"))
    return path


@pytest.fixture
def grouped(tmp_path: Path) -> Path:
    path = tmp_path / "grouped.spv"
    path.write_bytes(spv.assemble(spv.GROUPED_ASSEMBLY))
    return path


def test_show_runs_as_a_program(grouped):
    run = subprocess.run(
        [sys.executable, "-m", "plait", "spirv", "show", grouped, "a", "%4", "5"],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1] / "python")},
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.splitlines() == [
        "%2 a",
        '  LinkageAttributes "the a" Export',
        "  Restrict (from group %1)",
        "  Volatile (from group %1)",
        "%4 c",
        "  (none)",
        "%5 S",
        '  member 1: UserSemantic "left"',
        "  member 0: RelaxedPrecision (from group %8)",
    ]


def test_show_as_json(plait, shader):
    status, output, _ = plait("show", shader, "--json")
    by_name = {each["name"]: each["decorations"] for each in json.loads(output)["ids"]}
    assert status == 0 and "main" not in by_name
    assert by_name["gl_GlobalInvocationID"] == [
        {
            "kind": 11,
            "name": "BuiltIn",
            "member": None,
            "form": "literal",
            "operands": [28],
            "values": ["GlobalInvocationId"],
            "group": None,
        }
    ]


def test_show_what_the_grammar_explains_only_in_part(plait, tmp_path):
    rows = [
        (spv.DECORATE, 7, 99999, 1),
        (spv.DECORATE, 7, 40, 5),
        (spv.DECORATE, 7, 40, 2**31 + 1),
        (spv.DECORATE_ID, 7, spv.ALIGNMENT_ID, 9),
        (spv.DECORATE_STRING, 7, spv.USER_SEMANTIC, 0xFF, 0x61616161),
    ]
    (tmp_path / "odd.spv").write_bytes(spv.binary(rows))
    assert plait("show", tmp_path / "odd.spv")[1].splitlines() == [
        "%7",
        "  kind 99999 1",
        "  FPFastMathMode NotNaN|NSZ",
        "  FPFastMathMode 2147483649",
        "  AlignmentId %9",
        '  UserSemantic "\\ufffd" 1633771873',
    ]


def test_compare(plait, grouped, shader):
    assert plait("compare", grouped, "a", "b") == (0, "%2 and %3 have the same decorations\n", "")
    assert "only on %3 b\n  Restrict" in plait("compare", grouped, "c", "b")[1]

    status, output, _ = plait("compare", shader, "Output", "Input", "--json")
    data = json.loads(output)
    assert (status, data["same"], data["subset"], data["superset"]) == (1, False, True, False)
    assert {each["name"] for each in data["only_b"]["decorations"]} == {"Restrict", "NonWritable"}


def test_clone_edits_in_place_through_a_link_and_keeps_permissions(plait, grouped, tmp_path):
    grouped.chmod(0o640)
    link = tmp_path / "link.spv"
    link.symlink_to(grouped)

    assert json.loads(plait("clone", link, "a", "c", "--json")[1]) == {"changed": True, "written": str(link)}
    assert plait("compare", grouped, "a", "c")[0] == 0
    assert link.is_symlink() and grouped.stat().st_mode & 0o777 == 0o640
    assert plait("clone", link, "a", "c") == (0, "nothing to change\n", "")
    spv.validate(grouped.read_bytes())


def test_an_output_leaves_the_input_alone(plait, grouped, tmp_path):
    before = grouped.read_bytes()
    assert plait("clone", grouped, "a", "c", "--kind", spv.VOLATILE, "-o", tmp_path / "out.spv")[0] == 0
    assert plait("show", tmp_path / "out.spv", "c")[1] == "%4 c\n  Volatile\n"
    assert grouped.read_bytes() == before


def test_strip(plait, shader):
    before = plait("show", shader)[1]
    assert plait("strip", shader, "--kind", "RelaxedPrecision", "--kind", "NoContraction")[0] == 0
    after = plait("show", shader)[1]
    for name in ("RelaxedPrecision", "NoContraction"):
        assert name in before and name not in after
    spv.validate(shader.read_bytes())

    assert plait("strip", shader, "source")[0] == 0
    assert plait("show", shader)[1].count("Binding") == 1


def test_flatten(plait, grouped):
    assert plait("flatten", grouped)[0] == 0
    assert plait("show", grouped, "b")[1] == "%3 b\n  Restrict\n  Volatile\n"
    spv.validate(grouped.read_bytes())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["strip", "a", "999"], "there is no %999"),
        (["strip", "a", "--kind", "Restricted"], "no decoration is named 'Restricted'"),
        (["strip"], "needs an id or a --kind"),
        (["clone", "a", "z"], "no id is named 'z'"),
    ],
)
def test_a_refused_edit_leaves_the_file(plait, grouped, arguments, message):
    before = grouped.read_bytes()
    status, output, errors = plait(arguments[0], grouped, *arguments[1:], "--json")
    assert status == 2 and message in errors and message in json.loads(output)["error"]
    assert grouped.read_bytes() == before


def test_a_failed_write_leaves_the_file_and_nothing_else(plait, grouped, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    before = grouped.read_bytes()
    assert plait("flatten", grouped) == (2, "", f"plait: {grouped}: No space left on device\n")
    assert grouped.read_bytes() == before
    assert list(grouped.parent.iterdir()) == [grouped]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "No such file"),
        ("", "empty"),
        (spv.GROUPED_ASSEMBLY, "assembly text"),
        (spv.COMPUTE_SHADER, "GLSL source"),
        ("Dear reader,\n", "this is text"),
    ],
    ids=["missing", "empty", "assembly", "glsl", "prose"],
)
def test_a_file_that_is_no_binary_is_told_apart(plait, tmp_path, text, message):
    path = tmp_path / "input"
    if text is not None:
        path.write_text(text)
    status, output, errors = plait("show", path)
    assert (status, output) == (2, "")
    assert errors.startswith(f"plait: {path}: ") and message in errors


def test_a_shader_is_truncated_wherever_it_is_cut(plait, shader):
    data = shader.read_bytes()
    ends = [20]
    for instruction in Module.from_bytes(data).instructions[:-1]:
        ends.append(ends[-1] + 4 * len(instruction.words))
    for end in [3, 12, 21, 24, *ends[:4], *ends[4::8], ends[-1]]:
        shader.write_bytes(data[:end])
        status, _, errors = plait("flatten", shader)
        assert status == 2 and "the module is truncated" in errors, end
