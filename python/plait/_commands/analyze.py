"""``plait analyze``: the source, call and loop analyses on a file, which is never run."""

import builtins
import collections
import dataclasses
import os
import unicodedata
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from plait._commands import Outcome, findings
from plait._commands.findings import Call, Function, Loop, Merge
from plait._commands.outline import Outline
from plait._commands.python_file import PythonFile
from plait._report import printable

_REASONS = {
    "range": "only nests of for loops over range() are analysed",
    "shape": "their ranges differ",
    "control": "a jump, a try or an else is in the way",
    "effect": "a call or a statement may have an effect",
    "dependence": "a dependence fixes the order",
}


def register(parser: ArgumentParser) -> None:
    parser.description = (
        "Shows the live variables, the targets of calls, and which loops can merge or run in parallel. "
        "It does not run the file."
    )
    parser.add_argument(
        "target", metavar="FILE[:FUNCTION]", help="with a function or Class.method: only what that reaches"
    )
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help="print the findings as JSON")
    forms.add_argument("--dot", action="store_true", help="print the call graph for Graphviz")
    parser.set_defaults(run=analyze)


def analyze(arguments: Namespace) -> Outcome:
    path, root = _split(arguments.target)
    try:
        outline = Outline(PythonFile(path))
        functions = findings.find(outline, root)
    except findings.NoSuchFunction as error:
        raise ValueError(f"{path}: {error}") from None
    except RecursionError:
        raise ValueError(f"{path}: it is nested too deeply to analyse") from None
    if arguments.dot:
        # Graphviz reads UTF-8 whatever the terminal's encoding is, and it knows HTML's entities.
        text = "\n".join(_as_dot(functions)).encode("ascii", "xmlcharrefreplace").decode()
    else:
        listings = ("\n".join(map(printable, _as_text(each, path, outline.lines))) for each in functions)
        text = "\n\n".join(listings) or printable(f"{path} defines no function")
    return Outcome(text, {"file": path, "functions": list(map(dataclasses.asdict, functions))})


def _split(target: str) -> tuple[str, str | None]:
    """A path may have colons of its own."""
    path, _, name = target.rpartition(":")
    if not path or os.path.exists(target) or (not os.path.exists(path) and not path.endswith(".py")):
        return target, None
    return path, unicodedata.normalize("NFKC", name)  # As Python does to a name in the file.


def _as_text(function: Function, path: str, lines: list[str]) -> Iterator[str]:
    notes: dict[int, list[str]] = collections.defaultdict(list)
    for loop in function.loops:
        notes[loop.line].append(_describe_loop(loop))
    for merge in function.merges:
        notes[merge.lines[1]].append(_describe_merge(merge))
    for call in function.calls:
        is_builtin = call.external == [call.text] and hasattr(builtins, call.text)
        if call.callees or not (is_builtin and call.complete):
            notes[call.line].append(_describe_call(call))
    live = {each.line: " ".join(each.before) or "-" for each in function.live}
    width = min(max(map(len, ["live before", *live.values()])), 40)

    yield f"{function.name}() at {path}:{function.line}"
    yield f"{'line':>6}  {'live before':{width}} |"
    for number in sorted({*live, *notes}):
        text = lines[number - 1].rstrip().expandtabs(4)
        yield f"{number:>6}  {live.get(number, ''):{width}} | {text}"
        indent = len(text) - len(text.lstrip())
        yield from (f"{'':{width + 8}} | {'':{indent}}^ {note}" for note in dict.fromkeys(notes[number]))


def _describe_call(call: Call) -> str:
    targets = [*(f"{each.name} (line {each.line})" for each in call.callees), *call.external]
    return f"{call.text} -> {', '.join(targets + ['unknown'] * (not call.complete)) or 'nothing callable'}"


def _describe_loop(loop: Loop) -> str:
    if loop.reason is not None:
        return f"{'not known to be' if loop.reason == 'range' else 'not'} parallel: {_REASONS[loop.reason]}"
    reductions = "".join(f", reducing {name} by {how}" for name, how in loop.reductions.items())
    return f"parallel{reductions}{_describe_overlaps(loop.assumes_disjoint)}"


def _describe_merge(merge: Merge) -> str:
    other = f"with the loop at line {merge.lines[0]}"
    if merge.reason is not None:
        cannot = "not known to" if merge.reason == "range" else "cannot"
        return f"{cannot} merge {other}: {_REASONS[merge.reason]}"
    extent = ", at the outer level" * merge.outer_only
    return f"can merge {other}{extent}{_describe_overlaps(merge.assumes_disjoint)}"


def _describe_overlaps(pairs: tuple[tuple[str, str], ...]) -> str:
    return f", unless {' or '.join(f'{a} overlaps {b}' for a, b in pairs)}" if pairs else ""


def _as_dot(functions: list[Function]) -> Iterator[str]:
    """Names are identifiers, dots and angle brackets, so none needs an escape."""
    yield "digraph calls {"
    yield "  rankdir=LR"
    yield '  node [shape=box, fontname="sans-serif"]'
    yield '  edge [fontname="sans-serif", fontsize=10]'
    nodes = {f"{each.name}:{each.line}": f'label="{each.name}\\nline {each.line}"' for each in functions}
    edges: dict[tuple[str, str], set[int]] = collections.defaultdict(set)
    for function in functions:
        caller = f"{function.name}:{function.line}"
        for call in function.calls:
            others = dict.fromkeys(call.external, "shape=ellipse, color=gray50")
            if not call.complete:
                others[f"{caller}?"] = 'label="unknown", shape=ellipse, style=dashed'
            nodes |= others
            for callee in (*(f"{each.name}:{each.line}" for each in call.callees), *others):
                edges[caller, callee].add(call.line)
    yield from (f'  "{name}" [{style}]' for name, style in nodes.items())
    for (caller, callee), lines in edges.items():
        yield f'  "{caller}" -> "{callee}" [label="{", ".join(map(str, sorted(lines)))}"]'
    yield "}"
