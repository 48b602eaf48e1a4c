"""A SPIR-V binary as the command line sees it: ids with their debug names, and decorations in words."""

import json
import re
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path

from plait import _core
from plait.spirv import Decoration, Instruction, Module

_OP_NAME, _OP_ENTRY_POINT, _OP_FUNCTION, _OP_FUNCTION_END = 5, 15, 54, 56
_BEFORE_ENTRY_POINTS = {17, 10, 11, 14}  # OpCapability, OpExtension, OpExtInstImport, OpMemoryModel


class SpirvFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.module = Module.from_bytes(path.read_bytes())
            instructions = self.module.instructions
            _require_whole(instructions)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None
        self.decorations = self.module.decorations
        named = (each.words for each in instructions if each.opcode == _OP_NAME and len(each.words) > 2)
        self._names = {words[1]: name for words in named if (name := _string(words[2:]))}

    def decorated_ids(self) -> list[int]:
        return self.decorations._core.decorated_ids()

    def resolve(self, spelling: str) -> int:
        """The id that is written as ``7`` or ``%7``, or by its ``OpName``."""
        bare = spelling.removeprefix("%")
        if bare.isdecimal():
            if not 0 < int(bare) < self.module.bound:
                raise ValueError(f"{self.path}: there is no %{bare}; the id bound is {self.module.bound}")
            return int(bare)
        ids = [id for id, name in self._names.items() if name == bare]
        if not ids:
            raise ValueError(f"{self.path}: no id is named {bare!r}")
        if len(ids) > 1:
            choices = ", ".join(f"%{id}" for id in ids)
            raise ValueError(f"{self.path}: {bare!r} names {choices}; give one by its number")
        return ids[0]

    def as_text(self, id: int, decorations: Iterable[Decoration]) -> str:
        heading = f"%{id} {_quoted(self._names[id])}" if id in self._names else f"%{id}"
        return "\n  ".join([heading, *([_as_text(each) for each in decorations] or ["(none)"])])

    def as_data(self, id: int, decorations: Iterable[Decoration]) -> dict[str, object]:
        return {
            "id": id,
            "name": self._names.get(id),
            "decorations": [_as_data(each) for each in decorations],
        }


def _require_whole(instructions: Sequence[Instruction]) -> None:
    """Notices a file that was cut between two instructions, which the reader accepts."""
    if all(each.opcode in _BEFORE_ENTRY_POINTS for each in instructions):
        raise ValueError("the module is truncated: it ends before it declares anything")
    starts = [each for each in instructions if each.opcode == _OP_FUNCTION]
    if len(starts) > sum(each.opcode == _OP_FUNCTION_END for each in instructions):
        raise ValueError("the module is truncated: it ends within a function")
    functions = {each.words[2:3] for each in starts}
    if any(each.opcode == _OP_ENTRY_POINT and each.words[2:3] not in functions for each in instructions):
        raise ValueError("the module is truncated: the function of an entry point is missing")


def _string(words: Sequence[int]) -> str:
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode(errors="replace")


def _quoted(text: str) -> str:
    return text if re.fullmatch(r"[\w|.]+", text, re.ASCII) else json.dumps(text)


def _values(decoration: Decoration) -> list[int | str]:
    spelled = _core.spirv_spell_operands(decoration.kind, decoration.form, decoration.operands)
    return [each.decode(errors="replace") if isinstance(each, bytes) else each for each in spelled]


def _as_text(decoration: Decoration) -> str:
    parts = [] if decoration.member is None else [f"member {decoration.member}:"]
    parts.append(_core.spirv_name_of(decoration.kind) or f"kind {decoration.kind}")
    for value in _values(decoration):
        if isinstance(value, str):
            parts.append(json.dumps(value) if decoration.form == "string" else _quoted(value))
        else:
            parts.append(f"%{value}" if decoration.form == "id" else str(value))
    if decoration.group is not None:
        parts.append(f"(from group %{decoration.group})")
    return " ".join(parts)


def _as_data(decoration: Decoration) -> dict[str, object]:
    return {
        "kind": decoration.kind,
        "name": _core.spirv_name_of(decoration.kind),
        "member": decoration.member,
        "form": decoration.form,
        "operands": decoration.operands,
        "values": _values(decoration),
        "group": decoration.group,
    }
