"""`plait analyze`."""

import argparse
import html
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from commands import output_of, run_python, saved
from plait.__main__ import main

PROGRAM = """
    import functools
    import numpy as np
    import plait
    from functools import partial
    from scipy.linalg import solve as solve_system

    def mul(a, b):
        return a * b

    def apply(f, x):
        return f(x)

    double = partial(mul, 2)
    TABLE = {"double": double, "root": np.sqrt}

    @plait.jit(strict=True)
    def entry(p, q, r, n):
        s = 0.0
        for i in range(n):
            q[i] = p[i] * 2
        for i in range(n):
            s += q[i]
        for i in range(n):
            r[i] = q[i] / s
        for i in range(1, n):
            r[i] += r[i - 1]
        return apply(double, s), solve_system(p, q), p.sum()
"""


@pytest.fixture
def analyze(tmp_path, monkeypatch, capsys):
    """Saves a source as f.py, and gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def analyze(source, *options, target="f.py"):
        saved(tmp_path / "f.py", source)
        return main(["analyze", target, *options]), *capsys.readouterr()

    return analyze


@pytest.fixture
def functions(analyze):
    def functions(source, target="f.py"):
        status, output, errors = analyze(source, "--json", target=target)
        assert (status, errors) == (0, "")
        return {each["name"]: each for each in json.loads(output)["functions"]}

    return functions


def targets(function):
    """For each callee as it is written: its targets, and then "?" unless that is all."""
    return {
        call["text"]: [each["name"] for each in call["callees"]]
        + call["external"]
        + ["?"] * (not call["complete"])
        for call in function["calls"]
    }


def test_the_text(analyze):
    status, output, _ = analyze(PROGRAM, target="f.py:entry")
    assert status == 0
    assert output.split("\n\n")[-1].splitlines() == [
        "entry() at f.py:16",
        "  line  live before |",
        "    18  n p q r     |     s = 0.0",
        "    19  n p q r s   |     for i in range(n):",
        "                    |     ^ parallel, unless p overlaps q",
        "    20  i n p q r s |         q[i] = p[i] * 2",
        "    21  n p q r s   |     for i in range(n):",
        "                    |     ^ parallel, reducing s by +",
        "                    |     ^ can merge with the loop at line 19",
        "    22  i n p q r s |         s += q[i]",
        "    23  n p q r s   |     for i in range(n):",
        "                    |     ^ parallel, unless q overlaps r",
        "                    |     ^ cannot merge with the loop at line 21: a dependence fixes the order",
        "    24  i n p q r s |         r[i] = q[i] / s",
        "    25  n p q r s   |     for i in range(1, n):",
        "                    |     ^ not parallel: a dependence fixes the order",
        "                    |     ^ cannot merge with the loop at line 23: their ranges differ",
        "    26  i p q r s   |         r[i] += r[i - 1]",
        "    27  p q s       |     return apply(double, s), solve_system(p, q), p.sum()",
        "                    |     ^ apply -> apply (line 10)",
        "                    |     ^ solve_system -> scipy.linalg.solve",
        "                    |     ^ p.sum -> unknown",
    ]


def test_the_json(functions):
    entry = functions(PROGRAM)["entry"]
    assert entry["live"][0] == {"line": 18, "before": list("npqr"), "after": list("npqrs")}
    assert entry["loops"][1] == {
        "line": 21,
        "parallel": True,
        "reason": None,
        "reductions": {"s": "+"},
        "assumes_disjoint": [],
    }
    assert [(each["lines"], each["can_merge"], each["reason"]) for each in entry["merges"]] == [
        ([19, 21], True, None),
        ([21, 23], False, "dependence"),
        ([23, 25], False, "shape"),
    ]
    assert entry["calls"][4] == {
        "line": 27,
        "column": 11,
        "text": "apply",
        "callees": [{"line": 10, "name": "apply"}],
        "external": [],
        "complete": True,
    }


def test_a_named_function_is_the_only_way_in(functions):
    assert list(functions(PROGRAM, "f.py:mul")) == ["mul"]
    assert targets(functions(PROGRAM, "f.py:entry")["apply"]) == {"f": ["mul"]}
    assert targets(functions(PROGRAM)["apply"]) == {"f": ["mul", "?"]}


def test_graphviz_reads_the_call_graph(analyze):
    _, dot, _ = analyze(PROGRAM + "    def größe(): return (lambda: entry)()()\n", "--dot")
    graph = json.loads(
        subprocess.run(["dot", "-Tjson0"], input=dot.encode(), capture_output=True, check=True).stdout
    )
    names = [html.unescape(node["name"]) for node in graph["objects"]]
    edges = {(names[edge["tail"]], names[edge["head"]]): edge["label"] for edge in graph["edges"]}
    assert edges == {
        ("apply:10", "mul:7"): "11",
        ("apply:10", "apply:10?"): "11",
        ("entry:16", "range"): "19, 21, 23, 25",
        ("entry:16", "apply:10"): "27",
        ("entry:16", "scipy.linalg.solve"): "27",
        ("entry:16", "entry:16?"): "27",
        ("größe:28", "größe.<locals>.<lambda>:28"): "28",
        ("größe:28", "entry:16"): "28",
    }


def test_nothing_is_run_or_imported(functions, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    saved(tmp_path / "neighbour.py", "open('ran', 'w')")
    source = """
        import neighbour
        from neighbour import helper
        open("ran", "w")
        value = open("ran", "w")

        def mark(*anything):
            open("ran", "w")

        @mark
        def f(x=mark(), *, y: mark() = open("ran", "w")) -> mark():
            import neighbour
            return helper(x), x(), y()

        class C(mark(), metaclass=mark):
            open("ran", "w")
            def __init_subclass__(cls): mark()
            def __set_name__(self, owner, name): mark()
            def __getattr__(self, name): mark()

        raise SystemExit(C.anything)
    """
    assert targets(functions(source)["f"]) == {"helper": ["neighbour.helper"], "x": ["?"], "y": ["?"]}
    assert not (tmp_path / "ran").exists() and "neighbour" not in sys.modules


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("g = a", ["a"]),
        ("g = a; g = b", ["b"]),
        ("g: object = a; g: object", ["a"]),
        ("import plait as p; g = p.jit(a, strict=True)", ["a"]),
        ("from plait import jit; g = jit(fastmath=True)(a)", ["a"]),
        ("import functools; g = functools.partial(a)", ["a"]),
        ("g = lambda: 0", ["<lambda>"]),
        ("g = abs", ["abs"]),
        ("import os.path; g = os.path.join", ["os.path.join"]),
        ("from ..near import g", ["..near.g"]),
        ("class g: pass", ["g"]),
        ("class C:\n @staticmethod\n def m(): pass\ng = C.m", ["C.m"]),
        ("g = a()", ["?"]),
        ("g = a\nif b: g = b", ["?"]),
        ("g = a\ndel g", ["?"]),
        ("@a\ndef g(): pass", ["?"]),
        ("g = a\nfrom x import *", ["?"]),
        ("g = a\ndef h():\n global g\n g = b", ["?"]),
        ("", ["?"]),
    ],
)
def test_what_is_known_of_a_global(functions, definition, expected):
    source = f"def a(): pass\ndef b(): pass\ndef f(): g()\n{definition}\n"
    assert targets(functions(source)["f"]) == {"g": expected}


def test_a_builtin_may_be_hidden(functions):
    assert targets(functions("def f(): sum()")["f"]) == {"sum": ["sum"]}
    for hiding in ("from numpy import *", "sum = f()"):
        assert targets(functions(f"{hiding}\ndef f(): sum()")["f"]) == {"sum": ["?"]}


def test_methods_and_nested_functions(functions):
    source = """
        class Grid:
            async def step(self, n):
                def inner(k):
                    return helper(k)
                def unused():
                    return helper(self)
                helper = abs
                return super().step(inner(n))
    """
    found = functions(source, "f.py:Grid.step")
    assert targets(found["Grid.step.<locals>.inner"]) == {"helper": ["abs"]}
    assert list(functions(source, "f.py:Grid.step.unused")) == ["Grid.step.<locals>.unused"]
    assert len(functions(source)) == 3


def test_statements_that_share_a_line(functions):
    source = """
        def f(a, c):
            b = a; d = b
            if c: d = 0
            return d
    """
    assert [(each["before"], each["after"]) for each in functions(source)["f"]["live"]] == [
        (["a", "c"], ["c", "d"]),
        (["c", "d"], ["d"]),
        (["d"], []),
    ]


def test_other_loops_and_a_merge_of_the_outer_level(functions):
    source = """
        def f(m, o, n, items):
            for i in range(n):
                for j in range(n):
                    m[i, j] = i
            for i in range(n):
                for j in range(n):
                    o[i, j] = m[i, j + 1]
            for item in items:
                while item:
                    item -= 1
    """
    found = functions(source)["f"]
    assert [each["reason"] for each in found["loops"]] == [None] * 4 + ["range"] * 2
    assert [(each["can_merge"], each["outer_only"]) for each in found["merges"]] == [
        (True, True),
        (False, False),
    ]


def test_a_large_real_file(capsys):
    assert main(["analyze", argparse.__file__, "--json"]) == 0
    found = {each["name"]: each for each in json.loads(capsys.readouterr().out)["functions"]}
    assert targets(found["ArgumentError.__init__"]) == {"_get_action_name": ["_get_action_name"]}
    assert {f"ArgumentParser.{name}" for name in ("parse_args", "error", "exit")} <= set(found)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("", "g.py", "g.py: No such file or directory"),
        ("", "g.py:f", "g.py: No such file or directory"),
        ("def a(): pass\ndef b(): pass", "f.py:c", "f.py: there is no function 'c'; it has a, b"),
        ("x = " + "-" * 100_000 + "1", "f.py", "f.py: it is nested too deeply for Python to compile"),
    ],
    ids=["no file", "no file for a function", "no function", "deep"],
)
def test_mistakes_are_named(analyze, source, target, message):
    assert analyze(source, target=target) == (2, "", f"plait: {message}\n")
    assert json.loads(analyze(source, "--json", target=target)[1]) == {"error": message}


def test_a_file_without_functions(analyze):
    assert analyze("x = 1") == (0, "f.py defines no function\n", "")


def test_the_example_of_the_docs(tmp_path):
    page = (Path(__file__).parents[1] / "docs" / "command-line.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    saved(tmp_path / "heat.py", blocks["python"])
    assert output_of("-m", "plait", "analyze", "heat.py:relax", cwd=tmp_path) == blocks["text"]
    run = run_python("-m", "plait", "run", "heat.py", cwd=tmp_path)
    assert run.stderr.split("\n\n")[-1] in page and "Breaks of relax()" in run.stderr
