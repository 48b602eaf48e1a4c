"""What ``plait run`` tells of the jitted functions of a script, as text and as a page."""

import html
import os
from collections.abc import Iterable, Iterator
from types import CodeType

from plait import _core
from plait._explain import report_on
from plait._report import OVERFLOW, printable

_TIMES = ("compiling", "compiled", "in breaks")
_COLUMNS = ("function", "defined at", "calls", *_TIMES)
_NOTHING = "No function was jitted."

_STYLE = """
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin-bottom: 0; overflow-wrap: anywhere }
h2 { font-size: 1.15rem; margin: 2rem 0 0 }
section, .summary { overflow-x: auto }
table { border-collapse: collapse; width: 100% }
caption { text-align: left; opacity: .7 }
th, td { padding: .1rem .6rem; text-align: left }
.summary :is(th, td) { border-bottom: 1px solid #8884; padding: .35rem .6rem; white-space: nowrap }
.summary :is(th, td):nth-child(n + 3) { text-align: right; font-variant-numeric: tabular-nums }
section td:nth-child(-n + 2) { width: 1%; opacity: .7; font-size: .85rem }
section td:nth-child(3) { white-space: pre-wrap !important; font-size: .85rem }
section td:nth-child(4) { width: 38%; min-width: 16rem; font-size: .85rem }
.bar { display: flex; height: .9rem; min-width: 10rem }
.key { display: inline-block; width: .7rem; height: .7rem; margin-right: .35rem }
.time0 { background: #999 } .time1 { background: #2a9d8f } .time2 { background: #e76f51 }
"""


def _duration(seconds: float) -> str:
    if seconds == 0:
        return "-"
    unit, scale = next((unit, scale) for unit, scale in _UNITS if seconds * scale >= 0.9995 or unit == "us")
    value = seconds * scale
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f} {unit}"


_UNITS = (("s", 1), ("ms", 1e3), ("us", 1e6))


def _escape(text: str) -> str:
    return html.escape(printable(text))


class _Function:
    def __init__(self, code: CodeType, trace: "_core._Trace", folder: str) -> None:
        self.name = code.co_qualname
        self.seconds = trace["seconds"]
        self.was_called = trace["calls"] > 0
        self.report = report_on(trace, self.name, code)

        def place(file: str, line: int) -> str:
            return f"{file.removeprefix(folder)}:{line}"

        defined = place(code.co_filename, code.co_firstlineno)
        self.cells = [self.name, defined, f"{trace['calls']:,}", *map(_duration, self.seconds)]
        facts = self.report.to_dict()
        self.breaks = [
            (place(each["file"], each["line"]), each.get("reason", OVERFLOW))
            for each in facts["breaks"] + facts["overflows"]
        ]


class RunReport:
    def __init__(
        self,
        script: str,
        seconds: float,
        traces: Iterable[tuple[CodeType, "_core._Trace"]],
        *,
        explains: bool,
    ) -> None:
        folder = os.path.join(os.path.dirname(script), "")
        self._functions = sorted(
            (_Function(*each, folder) for each in traces), key=lambda each: -sum(each.seconds)
        )
        self._script = os.path.basename(script)
        self._explains = explains
        within = sum(sum(each.seconds) for each in self._functions)
        self._total = f"ran for {_duration(seconds)}"
        if within:
            self._total += f", with {_duration(within)} in jitted functions"

    def as_text(self) -> str:
        lines = [printable(f"plait: {self._script} {self._total}"), "", *self._text_table()]
        for each in self._detailed():
            if self._explains:
                lines += ["", str(each.report)]
            else:
                lines += ["", printable(f"Breaks of {each.name}():")]
                lines += [printable(f"  {place}: {reason}") for place, reason in each.breaks]
        return "\n".join(lines)

    def as_html(self) -> str:
        script = _escape(self._script)
        parts = [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>plait run {script}</title><style>{_STYLE}</style></head><body>",
            f"<h1>{script}</h1><p>It {self._total}.</p>",
            *self._html_table(),
        ]
        for each in self._detailed():
            parts.append(f'<section id="f{self._functions.index(each)}"><h2>{_escape(each.name)}</h2>')
            if self._explains:
                parts.append(each.report._repr_html_())
            else:
                breaks = (f"<li>Break at {_escape(place)}: {_escape(why)}</li>" for place, why in each.breaks)
                parts += ["<ul>", *breaks, "</ul>"]
            parts.append("</section>")
        return "\n".join([*parts, "</body></html>", ""])

    def _detailed(self) -> list[_Function]:
        return [each for each in self._functions if each.breaks or (self._explains and each.was_called)]

    def _text_table(self) -> Iterator[str]:
        if not self._functions:
            yield _NOTHING
            return
        rows = [list(_COLUMNS), *(list(map(printable, each.cells)) for each in self._functions)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield "  ".join(f"{cell:{'<' if k < 2 else '>'}{widths[k]}}" for k, cell in enumerate(row))

    def _html_table(self) -> Iterator[str]:
        if not self._functions:
            yield f"<p>{_NOTHING}</p>"
            return
        keys = (f'<span class="key time{k}"></span>{title}' for k, title in enumerate(_TIMES))
        titles = "".join(f"<th>{title}</th>" for title in (*_COLUMNS[: -len(_TIMES)], *keys))
        yield f'<div class="summary"><table><tr>{titles}<td style="width:25%"></td></tr>'
        longest = sum(self._functions[0].seconds) or 1
        detailed = self._detailed()
        for number, each in enumerate(self._functions):
            cells = list(map(_escape, each.cells))
            if each in detailed:
                cells[0] = f'<a href="#f{number}">{cells[0]}</a>'
            bar = "".join(
                f'<span class="time{k}" style="width:{seconds / longest:.1%}"></span>'
                for k, seconds in enumerate(each.seconds)
            )
            cells.append(f'<div class="bar">{bar}</div>')
            yield f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
        yield "</table></div>"
