"""Source as people save it, under `jit` and the command line; and as they retype it in IPython."""

import json
import pickle
import re
import runpy

import numpy as np
import pytest

import plait
from commands import output_of, run_python
from plait.__main__ import main

SOURCE = '''\
import numpy as np, plait

@plait.jit
def größe(x, maß):
    """Café,
    in two lines."""
    é = "é"; twice = lambda y: y * \\
        2
    print(len(é), end=" ")
    return np.sqrt(twice(x) * maß).sum()

if __name__ == "__main__":
    print(größe(np.ones(50), 2.0))
'''


def with_coding(encoding):
    return SOURCE.replace("import numpy as np, plait\n", f"# coding: {encoding}\nimport numpy as np, plait")


SAVED = {
    "utf-8": SOURCE.encode(),
    "bom": SOURCE.encode("utf-8-sig"),
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "tabs": SOURCE.replace("    ", "\t").encode(),
    "latin-1": with_coding("latin-1").encode("latin-1"),
    "notepad": SOURCE.replace("\n", "\r\n").rstrip().encode("utf-8-sig"),
    "decomposed": SOURCE.replace("größe", "gro\u0308ße").encode(),
    "separators": SOURCE.replace("\n\n@", "\n\f# \u2028\x85\n@").encode(),
}
FOLDERS = {"utf-8": "my données: 数据", "latin-1": "donn\udce9es"}


@pytest.fixture(params=SAVED)
def script(request, tmp_path):
    folder = tmp_path / FOLDERS.get(request.param, "plain")
    folder.mkdir()
    (folder / "maße.py").write_bytes(SAVED[request.param])
    return folder / "maße.py"


def test_under_jit_and_in_a_pickle(script):
    jitted = runpy.run_path(str(script))["größe"]
    for function in (jitted, pickle.loads(pickle.dumps(jitted))):
        report = plait.explain(function, np.ones(50), 2.0)
        assert (str(script), 9) in [(each["file"], each["line"]) for each in report.to_dict()["breaks"]]
        assert re.search(
            r"10 compiled \| +return np.sqrt\(twice\(x\) \* maß\).sum\(\)\n.*kernel", str(report)
        )
        assert function(np.ones(50), 2.0) == 100


def test_under_analyze(script, capsys):
    assert main(["analyze", f"{script}:größe"]) == 0
    assert re.search(r" 9  maß twice x é \|     print\(len\(é\)", capsys.readouterr().out)
    assert main(["analyze", str(script), "--json"]) == 0
    function, _ = json.loads(capsys.readouterr().out)["functions"]
    assert [each["callees"] for each in function["calls"] if each["text"] == "twice"] == [
        [{"line": 7, "name": "größe.<locals>.<lambda>"}]
    ]


@pytest.mark.parametrize("script", ["utf-8", "latin-1", "notepad"], indirect=True)
def test_under_run(script):
    page = script.with_suffix(".html")
    run = run_python("-m", "plait", "run", "--explain", "--html", page, script)
    assert (run.returncode, run.stdout) == (0, "1 100.0\n")
    assert re.search(r"compiled</td><td[^>]*> +return np.sqrt\(twice\(x\) \* maß\)", page.read_text("utf-8"))


@pytest.mark.parametrize("script", ["utf-8"], indirect=True)
def test_on_a_terminal_that_shows_only_ascii(script):
    assert r"gr\xf6\xdfe()" in output_of("-m", "plait", "analyze", script, PYTHONIOENCODING="ascii")
    dot = output_of("-m", "plait", "analyze", script, "--dot", PYTHONIOENCODING="ascii")
    assert 'label="gr&#246;&#223;e' in dot


@pytest.mark.parametrize("command", ["run", "analyze"])
@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("x = 1\r\né = (1 +* 2)\r\n".encode("utf-8-sig"), "2:9: SyntaxError: invalid syntax"),
        (b"def f():\n\tx = 1\n        y = 2\n", "3:1: TabError: inconsistent use of tabs"),
        (b"def f():\nx = 1\n", "2:1: IndentationError: expected an indented block"),
        (b"x = 1\nreturn x\n", "2:1: SyntaxError: 'return' outside function"),
        (b"x = 1\ny = 2\0\n", "2: SyntaxError: source code cannot contain null bytes"),
        ("x = 1\n\n\n# é\n".encode("latin-1"), "4: this is not utf-8; save the file as UTF-8"),
        ("x = 1\n".encode("utf-16"), "1: invalid or missing encoding declaration; save the file as UTF-8"),
        (b"# coding: klingon\n", "1: unknown encoding: klingon"),
        (b"# coding: hex\n", "1: "),
    ],
)
def test_a_syntax_error_is_one_line_with_its_position(tmp_path, capsys, command, contents, message):
    (path := tmp_path / "bad.py").write_bytes(contents)
    status, (output, errors) = main([command, str(path)]), capsys.readouterr()
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert errors.startswith(f"plait: {path}:{message}")


SESSION = """\
import os, pathlib, pickle, warnings, numpy as np, plait
warnings.simplefilter("error", plait.FallbackWarning)
def show(*values): print("\\nshown", *values)

def callee(x): return x * 2

@plait.jit
def f(x):
    print(end="")
    return np.abs(callee(x)).sum()

x = np.ones(100)
show(f(x))
def callee(x): return x * 3

show(f(x))
old = f
@plait.jit
def f(x):
    print(end="")
    return np.abs(callee(x)).sum() + 1

show(f(x), old(x), len(plait.explain(f, x).to_dict()["kernels"]))
@plait.jit
def callee(x): return x * 4

show(f(x), old(x))
pathlib.Path("f.pickle").write_bytes(pickle.dumps(f));
%load_ext autoreload
%autoreload 2
module = "import plait\\ndef g(x): return x + {}\\n@plait.jit\\ndef h(x): return g(x) * {}\\n"
pathlib.Path("mine.py").write_text(module.format(1, 2));
import mine
from mine import h
show(h(1), mine.h(1))
pathlib.Path("mine.py").write_text(module.format(10, 3)); os.utime("mine.py", (4e9, 4e9))
show(h(1), mine.h(1))
"""


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    """What a real IPython shows when that is typed at its prompt, and its folder."""
    folder = tmp_path_factory.mktemp("ipython")
    options = "--simple-prompt", "--no-banner", "--HistoryManager.enabled=False"
    run = run_python("-m", "IPython", *options, input=SESSION, cwd=folder, IPYTHONDIR=str(folder))
    assert "Traceback" not in run.stdout + run.stderr, run.stdout + run.stderr
    return re.findall(r"^shown (.*)", run.stdout, re.MULTILINE), folder


def test_redefining_a_function_or_its_callee_in_ipython_takes_effect(session):
    assert session[0][:4] == ["200.0", "300.0", "301.0 300.0 1", "401.0 400.0"]


def test_so_does_editing_a_module_under_autoreload(session):
    assert session[0][4:] == ["4 4", "33 33"]


def test_a_function_from_ipython_takes_its_cell_along(session):
    function = pickle.loads((session[1] / "f.pickle").read_bytes())
    assert function(np.ones(100)) == 401
    assert re.search(r"compiled \| +return np.abs\(callee\(x\)\)", str(plait.explain(function, np.ones(100))))
