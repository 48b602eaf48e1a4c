"""SPIR-V binaries for tests: written word by word, or made by glslang and spirv-as."""

import struct
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from plait.spirv import Module

# Opcodes and kinds, from the specification.
NAME, CAPABILITY, TYPE_VOID = 5, 17, 19
DECORATE, MEMBER_DECORATE, GROUP, GROUP_DECORATE, GROUP_MEMBER_DECORATE = 71, 72, 73, 74, 75
DECORATE_ID, MEMBER_DECORATE_ID, DECORATE_STRING, MEMBER_DECORATE_STRING = 332, 5127, 5632, 5633
RELAXED, RESTRICT, VOLATILE, BINDING, OFFSET, LINKAGE = 0, 19, 21, 33, 35, 41
ALIGNMENT_ID, OFFSET_ID, USER_SEMANTIC = 46, 5125, 5635

Row = Sequence[int]
"""An opcode and its operands."""


def string(text: str) -> tuple[int, ...]:
    data = text.encode()
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


def binary(rows: Iterable[Row], bound: int = 100, order: str = "<") -> bytes:
    words = [0x07230203, 0x00010400, 0xABCD0001, bound, 0]
    for row in rows:
        words += [len(row) << 16 | row[0], *row[1:]]
    return struct.pack(f"{order}{len(words)}I", *words)


def load(*rows: Row, bound: int = 100) -> Module:
    return Module.from_bytes(binary(rows, bound))


def rows_of(module: Module) -> list[tuple[int, ...]]:
    return [(each.opcode, *each.words[1:]) for each in module.instructions]


def named(module: Module, name: str) -> int:
    (id,) = (row[1] for row in rows_of(module) if row[0] == NAME and row[2:] == string(name))
    return id


def _run(*command: str | Path, input: bytes) -> None:
    run = subprocess.run(command, input=input, capture_output=True)
    assert run.returncode == 0, (run.stdout + run.stderr).decode()


@cache
def _translate(source: str, *command: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "module.spv")
        _run(*command, "-o", output, input=source.encode())
        return output.read_bytes()


def glslang(source: str, *options: str) -> bytes:
    return _translate(source, "glslangValidator", "-V", "--stdin", *options)


def assemble(source: str) -> bytes:
    return _translate(source, "spirv-as", "--target-env", "spv1.4", "-")


def validate(data: bytes) -> None:
    _run("spirv-val", "-", input=data)


COMPUTE_SHADER = """#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) restrict readonly buffer Input { float scale; float values[]; } source;
layout(set = 0, binding = 1) buffer Output { float scale; float values[]; } result;
void main() {
    uint i = gl_GlobalInvocationID.x;
    precise float scaled = source.values[i] * source.scale + result.scale;
    mediump float rough = scaled;
    result.values[i] = rough * rough;
}
"""

# No compiler of today makes groups.
GROUPED_ASSEMBLY = """
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpName %qualifiers "qualifiers"
OpName %a "a"
OpName %b "b"
OpName %c "c"
OpName %S "S"
OpName %T "T"
OpName %U "U"
OpDecorate %qualifiers Restrict
OpDecorate %qualifiers Volatile
%qualifiers = OpDecorationGroup
OpGroupDecorate %qualifiers %a %b
OpDecorate %precision RelaxedPrecision
%precision = OpDecorationGroup
OpGroupMemberDecorate %precision %S 0 %T 1
OpDecorate %a LinkageAttributes "the a" Export
OpMemberDecorateString %S 1 UserSemantic "left"
%float = OpTypeFloat 32
%S = OpTypeStruct %float %float
%T = OpTypeStruct %float %float
%U = OpTypeStruct %float %float
%pointer = OpTypePointer Workgroup %float
%a = OpVariable %pointer Workgroup
%b = OpVariable %pointer Workgroup
%c = OpVariable %pointer Workgroup
"""
