"""``plait spirv``: the decoration manager, on files."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path

from plait._commands import Outcome
from plait._commands.files import replace_contents
from plait._commands.spirv_file import SpirvFile
from plait.spirv import Decoration, _kind


def register(parser: ArgumentParser) -> None:
    parser.description = "Shows and edits the decorations of a SPIR-V binary."
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    def action(run: Callable[[Namespace], Outcome], summary: str, *, edits: bool = False) -> ArgumentParser:
        epilog = "An id is written as 7 or %7, or by its OpName."
        parser = actions.add_parser(run.__name__, help=summary, description=summary, epilog=epilog)
        parser.set_defaults(run=run)
        parser.add_argument("file", type=Path, metavar="FILE", help="a SPIR-V binary")
        parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
        if edits:
            parser.add_argument("-o", "--output", type=Path, help="write here, and leave FILE as it is")
        return parser

    showing = action(show, "list the decorations of ids")
    showing.add_argument("ids", nargs="*", default=[], metavar="ID", help="default: all that have any")

    comparing = action(compare, "compare the decorations of two ids; exit with 1 if they differ")
    comparing.add_argument("a", metavar="A")
    comparing.add_argument("b", metavar="B")

    cloning = action(clone, "give one id the decorations of another", edits=True)
    cloning.add_argument("source", metavar="SOURCE")
    cloning.add_argument("target", metavar="TARGET")

    stripping = action(strip, "take decorations off ids", edits=True)
    stripping.add_argument("ids", nargs="*", default=[], metavar="ID", help="default, with --kind: all")

    for filtering in (cloning, stripping):
        filtering.add_argument("--kind", action="append", help="only this name or number; may be repeated")

    action(flatten, "replace decoration groups by direct decorations", edits=True)


def show(arguments: Namespace) -> Outcome:
    file = SpirvFile(arguments.file)
    found = {id: file.decorations.get(id) for id in _ids(file, arguments)}
    return Outcome(
        "\n".join(file.as_text(*each) for each in found.items()) or "no decorations",
        {"bound": file.module.bound, "ids": [file.as_data(*each) for each in found.items()]},
    )


def compare(arguments: Namespace) -> Outcome:
    file = SpirvFile(arguments.file)
    a, b = file.resolve(arguments.a), file.resolve(arguments.b)
    manager = file.decorations

    def surplus(id: int, other: int) -> list[Decoration]:
        shared = set(manager.get(other))
        return [each for each in dict.fromkeys(manager.get(id, linkage=False)) if each not in shared]

    only_a, only_b = surplus(a, b), surplus(b, a)
    same = manager.same(a, b)
    lines = [f"%{a} and %{b} have {'the same' if same else 'different'} decorations"]
    lines += [f"only on {file.as_text(id, only)}" for id, only in ((a, only_a), (b, only_b)) if only]
    data = {
        "same": same,
        "subset": manager.subset(a, b),
        "superset": manager.subset(b, a),
        "only_a": file.as_data(a, only_a),
        "only_b": file.as_data(b, only_b),
    }
    return Outcome("\n".join(lines), data, 0 if same else 1)


def clone(arguments: Namespace) -> Outcome:
    file = SpirvFile(arguments.file)
    source, target = file.resolve(arguments.source), file.resolve(arguments.target)
    return _save(file, arguments, file.decorations.clone(source, target, _kinds(arguments)))


def strip(arguments: Namespace) -> Outcome:
    kinds = _kinds(arguments)
    if kinds is None and not arguments.ids:
        raise ValueError("strip needs an id or a --kind")
    file = SpirvFile(arguments.file)
    changed = False
    for id in _ids(file, arguments):
        changed |= file.decorations.remove(id, lambda each: kinds is None or each.kind in kinds)
    return _save(file, arguments, changed)


def flatten(arguments: Namespace) -> Outcome:
    file = SpirvFile(arguments.file)
    return _save(file, arguments, file.decorations.flatten_groups())


def _ids(file: SpirvFile, arguments: Namespace) -> list[int]:
    return [file.resolve(each) for each in arguments.ids] or file.decorated_ids()


def _kinds(arguments: Namespace) -> set[int] | None:
    if arguments.kind is None:
        return None
    return {_kind(int(each) if each.isdecimal() else each) for each in arguments.kind}


def _save(file: SpirvFile, arguments: Namespace, changed: bool) -> Outcome:
    if not changed and arguments.output is None:
        return Outcome("nothing to change", {"changed": False, "written": None})
    path = arguments.output or file.path
    replace_contents(path, file.module.to_bytes())
    text = f"wrote {path}" if changed else f"nothing to change; copied to {path}"
    return Outcome(text, {"changed": changed, "written": str(path)})
