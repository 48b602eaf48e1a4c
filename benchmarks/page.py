"""Puts the figures of one run into docs/performance.md, and draws its chart."""

import re
from pathlib import Path

from matplotlib import pyplot, ticker

from results import Result, summary

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")
TITLES = "Workload|NumPy, ms|Plait, ms|Over NumPy|Over port|Over Numba|Compile, s|NumPy, MiB|Plait, MiB"
HEAD = f"| {TITLES.replace('|', ' | ')} |\n|---|{'--:|' * TITLES.count('|')}"


def row(result: Result) -> str:
    rivals = result.numpy, result.port, result.numba
    cells = (
        result.workload + (" (has breaks)" if result.plait.breaks else ""),
        *(f"{each.seconds * 1e3:.1f}" for each in (result.numpy, result.plait)),
        *(f"{result.speed_up_over(each):.3g}" if each else "" for each in rivals),
        f"{result.plait.compile_seconds:.2f}",
        *(f"{each.peak_bytes / 2**20:.1f}" for each in (result.numpy, result.plait)),
    )
    return f"| {' | '.join(cells)} |"


def draw_chart(results: list[Result]) -> None:
    results = sorted(results, key=lambda each: each.speed_up_over(each.numpy))
    names = [each.workload for each in results]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plait", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(7, 7), layout="constrained")
    axes.barh(names, [each.speed_up_over(each.numpy) - 1 for each in results], left=1, label="Plait")
    ported = {each.workload: each.numpy.seconds / each.port.seconds for each in results if each.port}
    axes.plot(list(ported.values()), list(ported), "kD", label="rewritten and tuned for Numba")
    axes.set(xscale="log", xlabel="times as fast as NumPy", ylim=(-1, len(names)))
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.legend(loc="lower right")
    figure.savefig(CHART, metadata={"Date": None, "Creator": None})


def write(results: list[Result], reports: dict[str, str]) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- end -->`, for the table and for each report."""
    rows = map(row, sorted(results, key=lambda each: each.workload))
    sections = {name: f"```\n{text.strip()}\n```" for name, text in reports.items()}
    sections["workloads"] = "\n".join([HEAD, *rows, "", *(f"- {line}" for line in summary(results))])
    marked = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    PAGE.write_text(marked.sub(lambda found: f"{found[1]}{sections[found[2]]}\n{found[3]}", PAGE.read_text()))
    draw_chart(results)
