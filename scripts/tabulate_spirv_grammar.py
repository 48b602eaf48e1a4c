"""Writes the table that src/spirv/grammar.h declares. CMake runs this:

python tabulate_spirv_grammar.py spirv.core.grammar.json grammar_table.cpp
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# From SPV_EXT_descriptor_heap, for headers older than it: what OpMemberDecorateIdEXT is used with.
NEWER_DECORATIONS: list[Json] = [
    {"enumerant": "ArrayStrideIdEXT", "value": 5124, "parameters": [{"kind": "IdRef"}]},
    {"enumerant": "OffsetIdEXT", "value": 5125, "parameters": [{"kind": "IdRef"}]},
]

TYPES = {"Id": "Reference", "ValueEnum": "Choice", "BitEnum": "Mask"}


def names(enumerant: Json) -> list[str]:
    return [enumerant["enumerant"], *enumerant.get("aliases", ())]


def array(type_name: str, name: str, rows: list[str]) -> str:
    return f"constexpr {type_name} {name}[] = {{\n" + "".join(f"    {{{row}}},\n" for row in rows) + "};"


def parameter_row(parameter: Json, operand_kind: Json) -> str:
    name = operand_kind["kind"]
    type_name = "String" if name == "LiteralString" else TYPES.get(operand_kind["category"], "Number")
    repeats = "true" if "quantifier" in parameter else "false"
    enumerants = f"k{name}Values" if operand_kind.get("enumerants") else "{}"
    return f"ParameterType::{type_name}, {repeats}, {enumerants}"


def tables(operand_kinds: dict[str, Json]) -> Iterator[str]:
    decorations = operand_kinds["Decoration"]["enumerants"]
    known = {decoration["value"] for decoration in decorations}
    decorations = decorations + [newer for newer in NEWER_DECORATIONS if newer["value"] not in known]

    for name in sorted({each["kind"] for row in decorations for each in row.get("parameters", ())}):
        if enumerants := operand_kinds[name].get("enumerants"):
            rows = [f'"{alias}", {each["value"]}' for each in enumerants for alias in names(each)]
            yield array("Enumerant", f"k{name}Values", rows)

    kinds = []
    for decoration in decorations:
        parameters = "{}"
        if rows := [parameter_row(p, operand_kinds[p["kind"]]) for p in decoration.get("parameters", ())]:
            parameters = f"k{decoration['enumerant']}Parameters"
            yield array("Parameter", parameters, rows)
        kinds += [f'"{alias}", Kind{{{decoration["value"]}}}, {parameters}' for alias in names(decoration)]
    yield array("KindGrammar", "kKinds", kinds)


def main(grammar: Path, output: Path) -> None:
    operand_kinds = {each["kind"]: each for each in json.loads(grammar.read_bytes())["operand_kinds"]}
    parts = [
        f'// Generated from {grammar.name}.\n#include "spirv/grammar.h"',
        "namespace plait::spirv {\nnamespace {",
        *tables(operand_kinds),
        "}  // namespace",
        "std::span<const KindGrammar> decoration_grammar() { return kKinds; }",
        "}  // namespace plait::spirv\n",
    ]
    output.write_text("\n\n".join(parts))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
