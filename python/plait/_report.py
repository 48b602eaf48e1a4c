"""What `explain` gives: the facts about one call, as data, as text and as HTML."""

import collections
import html
import linecache
import re
import unicodedata
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import Any, NamedTuple

# What to change, by the first of these patterns that is found in the reason for a break.
_ADVICE = {
    r"errstate": "use errstate only with 'ignore' or 'warn' here, and test the results with np.isfinite",
    r"print|f-string|[Ll]ogg|warn": "keep output out of hot loops, or accept it: it costs only this call",
    r"source": "define the function in a file or a notebook cell, and reload it after an edit",
    r"signatures": "pass fewer kinds of argument; each string, rank and dtype is compiled for separately",
    r"suspends": "nothing: the work between the points where it suspends is still compiled",
    r"by name": "pass the values explicitly, so that the other variables need not be kept",
    r"(try|with|match) statement": "in a hot loop, move it outside or test with if; elsewhere, nothing",
    r"global": "pass the value in and return the new one, or keep it in an array or an object",
    r"an array of|dtype|MaskedArray|matrix": "convert it first to a plain array of a native numeric dtype",
    r"an object of type": "take the numbers or arrays that you need out of the object before the hot loop",
    r"types|rank": "keep each variable to one type and rank, using another name for another",
    r"container": "collect the values in a preallocated array",
    r"returned or stored": "use the value where it is made, or make it outside the jitted function",
}
_GENERAL_ADVICE = "move it out of hot loops, or write it with the operations that Plait compiles"
OVERFLOW = "an int outgrew 64 bits, so the interpreter ran the call afresh"


class Place(NamedTuple):
    file: str
    line: int


class Break(NamedTuple):
    place: Place
    reason: str

    @property
    def advice(self) -> str:
        return next((text for key, text in _ADVICE.items() if re.search(key, self.reason)), _GENERAL_ADVICE)


class LibraryCall(NamedTuple):
    place: Place
    name: str


class Kernel(NamedTuple):
    places: tuple[Place, ...]
    parallel: bool
    vectorized: bool
    shape: str | None = None  # Of a shader.


class Transfers(NamedTuple):
    to_device: int
    from_device: int
    bytes: int


class Remark(NamedTuple):
    places: tuple[Place, ...]
    reason: str


class _Line(NamedTuple):
    number: int
    status: str
    text: str
    notes: list[str]


class Report:
    """What became of one call. `str` gives the annotated source, and a notebook shows it as a table."""

    def __init__(
        self,
        *,
        name: str,
        functions: Sequence[CodeType],
        compiled: set[Place],
        breaks: Sequence[Break],
        overflows: Sequence[Place],
        library_calls: Sequence[LibraryCall],
        kernels: Sequence[Kernel],
        not_fused: Sequence[Remark],
        on_cpu: Sequence[Remark],
        transfers: Transfers,
        temporaries: int,
        cache_hit: bool,
    ) -> None:
        self._name = name
        self._compiled = compiled
        self._breaks = breaks
        self._overflows = overflows
        self._library_calls = library_calls
        self._kernels = kernels
        self._not_fused = not_fused
        self._on_cpu = on_cpu
        self._transfers = transfers
        self._temporaries = temporaries
        self._cache_hit = cache_hit
        # Read now, since the files may change.
        self._listings = dict(self._list(functions))

    def to_dict(self) -> dict[str, Any]:
        """The facts, in types that JSON can hold."""

        def lines(places: Sequence[Place]) -> dict[str, Any]:
            return {"lines": [line for _, line in places], "files": [file for file, _ in places]}

        return {
            "breaks": [
                {**each.place._asdict(), "reason": each.reason, "advice": each.advice}
                for each in self._breaks
            ],
            "overflows": [place._asdict() for place in self._overflows],
            "library_calls": [{**each.place._asdict(), "name": each.name} for each in self._library_calls],
            "kernels": [
                {
                    **lines(places),
                    "device": "vulkan" if shape else "cpu",
                    "parallel": parallel,
                    "vectorized": vectorized,
                }
                for places, parallel, vectorized, shape in self._kernels
            ],
            "not_fused": [{**lines(places), "reason": reason} for places, reason in self._not_fused],
            "on_cpu": [{**lines(places), "reason": reason} for places, reason in self._on_cpu],
            "transfers": self._transfers._asdict(),
            "temporaries": self._temporaries,
            "cache_hit": self._cache_hit,
        }

    def __str__(self) -> str:
        rows = [self._summary()]
        for file, lines in self._listings.items():
            rows += ["", file]
            for line in lines:
                rows.append(f"{line.number or '':>6} {line.status:9}| {line.text}".rstrip())
                margin = " " * 16 + "| " + " " * (len(line.text) - len(line.text.lstrip()))
                rows += [f"{margin}^ {note}" for note in line.notes]
        return "\n".join(map(printable, rows))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        def cell(text: object, style: str = "") -> str:
            escaped = "<br>".join(html.escape(printable(part)) for part in str(text).split("\n"))
            return f'<td style="text-align:left;vertical-align:top;{style}">{escaped}</td>'

        tints = {"break": "#f003", "compiled": "#0a02"}
        parts = [f"<p>{html.escape(printable(self._summary()))}</p>"]
        for file, lines in self._listings.items():
            parts.append(f"<table><caption>{html.escape(printable(file))}</caption>")
            for line in lines:
                code = cell(line.text, "font-family:monospace;white-space:pre")
                cells = cell(line.number or "") + cell(line.status) + code + cell("\n".join(line.notes))
                parts.append(f'<tr style="background:{tints.get(line.status, "none")}">{cells}</tr>')
            parts.append("</table>")
        return f"<div>{''.join(parts)}</div>"

    def _summary(self) -> str:
        counts = {
            "kernel": len(self._kernels),
            "library call": len(self._library_calls),
            "break": len(self._breaks),
            "temporary array": self._temporaries,
        }
        if transfers := self._transfers.to_device + self._transfers.from_device:
            counts["transfer"] = transfers
        counted = ", ".join(f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        return f"{self._name}(): {counted}" + "; compiled earlier" * self._cache_hit

    def _notes(self) -> dict[Place, list[str]]:
        notes: dict[Place, list[str]] = collections.defaultdict(list)
        for number, kernel in enumerate(self._kernels, 1):
            traits = ["fused"] * (len(kernel.places) > 1) + ["vectorised"] * kernel.vectorized
            if kernel.shape:
                traits.append(f"on the device, as {kernel.shape}")
            else:
                traits.append("threaded" if kernel.parallel else "serial")
            for place in kernel.places:
                notes[place].append(f"kernel {number}: {', '.join(traits)}")
        for place, name in self._library_calls:
            notes[place].append(f"library call: {name}")
        for places, reason in self._not_fused:
            notes[places[0]].append(f"not fused: {reason}")
        for places, reason in self._on_cpu:
            notes[places[0]].append(f"on the CPU: {reason}")
        for each in self._breaks:
            notes[each.place] += [f"break: {each.reason}", f"to change: {each.advice}"]
        for place in self._overflows:
            notes[place] += [OVERFLOW, "to change: keep it smaller, or use np.uint64 if it may wrap"]
        return notes

    def _list(self, functions: Sequence[CodeType]) -> Iterator[tuple[str, list[_Line]]]:
        """For each file, the lines of these functions and any other that has a note."""
        notes = self._notes()
        shown: dict[str, set[int]] = collections.defaultdict(set)
        for code in functions:
            last = max((end or 0 for _, end, _, _ in code.co_positions()), default=0)
            shown[code.co_filename].update(range(code.co_firstlineno, max(last, code.co_firstlineno) + 1))
        for file, line in notes:
            shown[file].add(line)
        broken = {each.place for each in self._breaks}
        for file, numbers in shown.items():
            lines: list[_Line] = []
            for number in sorted(numbers):
                if lines and lines[-1].number != number - 1:
                    lines.append(_Line(0, "", "", []))
                place = Place(file, number)
                status = "break" if place in broken else "compiled" if place in self._compiled else ""
                text = linecache.getline(file, number).rstrip().expandtabs()
                lines.append(_Line(number, status, text, list(dict.fromkeys(notes.get(place, [])))))
            yield file, lines


def printable(text: str) -> str:
    """With an escape for each character that a terminal would obey, or could not show."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char).startswith("C") else char for char in text)
