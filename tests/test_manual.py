"""The README and docs/: the examples run, the signatures are the real ones, and the links lead somewhere."""

import inspect
import re
from pathlib import Path

import pytest

import plait
import spirv_modules as spv
from commands import run_python, saved

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCKS = [
    (f"{page.stem}-{number}", block)
    for page in PAGES
    for number, block in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL), 1)
    if page.name != "architecture.md"  # It shows code that Plait writes.
]
SIGNATURES = {name: block for name, block in BLOCKS if block.startswith("plait.")}
EXAMPLES = {name: block for name, block in BLOCKS if name not in SIGNATURES}

# Most examples have assertions of their own.
PRINTED = {
    "README-1": r"\A\S+\n\S+\n\Z",
    "breaks-1": r"1 break",
    "clusters-1": r"\A4000000.0\n\Z",
    "installing-1": r"\A0\.[5-9]",
    "processes-1": r"\A\d+\n\Z",
}


def run_example(name, folder):
    run = run_python(saved(folder / "example.py", EXAMPLES[name]), cwd=folder)
    assert run.returncode == 0, run.stderr
    assert not re.search("(Fallback|CompilerBug)Warning", run.stderr), run.stderr
    return run.stdout


@pytest.mark.parametrize("name", sorted({*EXAMPLES, *PRINTED} - {"spirv-1"}))
def test_an_example_runs(name, tmp_path):
    assert re.search(PRINTED.get(name, ""), run_example(name, tmp_path))


def test_the_example_that_edits_a_shader(tmp_path):
    (tmp_path / "scale.spv").write_bytes(spv.glslang(spv.COMPUTE_SHADER, "-S", "comp"))
    run_example("spirv-1", tmp_path)
    spv.validate((tmp_path / "rebound.spv").read_bytes())


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_is_the_real_one(name):
    function, shown = re.match(r"plait\.(\w+)(\(.*\))", SIGNATURES[name]).groups()
    real = inspect.signature(getattr(plait, function)).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in real])
    assert shown == str(bare).replace("'", '"')


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"](docs/{page.name})" not in PAGES[0].read_text()] == []
