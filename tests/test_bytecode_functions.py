"""A function that has no source compiles as it would from source, or else runs as it is and says why."""

import collections
import dataclasses
import importlib.machinery
import marshal
import os
import pickle
import py_compile
import re
import subprocess
import sys
import traceback

import numpy as np
import pytest

import plait
from harness import check, define

SOURCE = """\
def f(x, n):
    def damped(v, by=0.5):
        return v * by + n

    total = 0.0
    for k in range(n):
        if k % 2 and x[k] > 0.25:
            continue
        total += damped(x[k])
    while total > 1:
        total /= 2
    low, high = x.min(), x.max()
    return np.sqrt(x[1:] - low) * total, sum([high * k for k in range(n) if 0 < k < 4])
"""
X = np.linspace(0.0, 1.0, 9)
CALL = "plait.jit(f, strict=True)(np.linspace(0.0, 1.0, 9), 6)"


def graph_in(log):
    """What the front end made, without the times that it took."""
    assert "generate" in log
    return re.sub(r"[\d.]+ ms", "", log)


@pytest.fixture
def graph_of(capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "translate")

    def graph_of(function):
        check(function, X, 6)
        return graph_in(capfd.readouterr().err)

    return graph_of


def run_python(program, given=b""):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    run = subprocess.run([sys.executable, "-c", program], input=given, env=environment, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return run.stdout.decode(), run.stderr.decode()


def execute(text, filename="<string>"):
    namespace = {"np": np}
    exec(compile(text, filename, "exec"), namespace)
    return namespace["f"]


def test_exec(graph_of):
    assert graph_of(execute(SOURCE)) == graph_of(define(SOURCE))


def test_a_command_line(graph_of):
    _, log = run_python(f"{SOURCE}import numpy as np, plait\n{CALL}")
    assert graph_in(log) == graph_of(define(SOURCE))


def test_a_pyc(graph_of, tmp_path):
    (path := tmp_path / "module.py").write_text(f"{SOURCE}import numpy as np")
    compiled = py_compile.compile(str(path), str(tmp_path / "module.pyc"))
    path.unlink()
    namespace = {}
    exec(importlib.machinery.SourcelessFileLoader("module", compiled).get_code("module"), namespace)
    assert graph_of(namespace["f"]) == graph_of(define(SOURCE))


def test_a_pickle_sent_to_a_worker(graph_of):
    """It travels by value, as with cloudpickle: its code, and the globals that it uses."""
    function = define(SOURCE)
    worker = f"""
import marshal, pickle, sys, types, numpy as np, plait
code, modules = pickle.load(sys.stdin.buffer)
f = types.FunctionType(marshal.loads(code), {{name: sys.modules[key] for name, key in modules.items()}})
{CALL}"""
    _, log = run_python(worker, pickle.dumps((marshal.dumps(function.__code__), {"np": "numpy"})))
    assert graph_in(log) == graph_of(function)


@pytest.mark.parametrize("which", [0, 1])
def test_two_lambdas_on_a_line(graph_of, which):
    lambdas = ["lambda x, n: x * n + 1", "lambda x, n: x / n - 1"]
    alone = graph_of(define(f"f = {lambdas[which]}"))
    line = f"f = ({', '.join(lambdas)})[{which}]"
    assert graph_of(execute(line)) == alone
    assert graph_of(define(line)) == alone


def test_a_file_edited_since_import(graph_of, tmp_path):
    path = tmp_path / "module.py"
    function = execute(SOURCE, str(path))
    path.write_text(SOURCE.replace("v * by", "v - by"))
    assert graph_of(function) == graph_of(define(SOURCE))


def test_code_without_columns():
    program = (
        f"{SOURCE}import numpy as np, plait\nprint(repr({CALL}) == repr(f(np.linspace(0.0, 1.0, 9), 6)))"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-X", "no_debug_ranges", "-B", "-c", f"exec({program!r})"]
    assert subprocess.check_output(command, env=environment, text=True) == "True\n"


def test_functions_with_and_without_source_call_each_other():
    inner = define("def inner(x): return x * 2")
    middle = execute("def f(x): return inner(x) + 1")
    middle.__globals__["inner"] = inner
    check(define("def outer(x): return middle(x) - x", middle=middle), X)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("slots", [False, True])
def test_the_methods_that_the_standard_library_generates(frozen, slots):
    fields = [
        ("self", float),
        ("given", dataclasses.InitVar[int]),
        ("made", list, dataclasses.field(default_factory=list, kw_only=True)),
        ("own", list, dataclasses.field(default_factory=list, init=False)),
        ("fixed", int, dataclasses.field(default=1, init=False)),
    ]
    methods = {"__post_init__": define("def grow(self, given): self.own.append(given)")}
    record = dataclasses.make_dataclass("Record", fields, namespace=methods, frozen=frozen, slots=slots)
    record.__module__ = __name__
    body = "r, s = Record(x, 2), Record(x, 3, made=[x]); return Pair(r.self + r.own[0], s.made), r == s"
    check(define(f"def f(x): {body}", Record=record, Pair=collections.namedtuple("Pair", "a b")), 0.5)


def test_an_error_has_its_line():
    function = execute("def f(x, n):\n y = x + 1\n\n return y[n]")
    with pytest.raises(IndexError) as caught:
        plait.jit(function, strict=True)(X, 9)
    assert traceback.extract_tb(caught.tb)[-1][:3] == ("<string>", 4, "f")


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("print(end='')", "print is not compiled.* source is not available"),
        (
            "with np.errstate(): pass",
            "source is not available, and its bytecode has a with statement on line 3",
        ),
    ],
)
def test_with_a_break_the_original_code_runs(statement, reason):
    function = execute(f"def f(x):\n x += 1\n {statement}\n return frame().f_code")
    function.__globals__["frame"] = sys._getframe
    x = np.zeros(3)

    with pytest.warns(plait.FallbackWarning, match=reason):
        assert plait.jit(function)(x) is function.__code__
    (only_break,) = plait.explain(function, x).to_dict()["breaks"]

    assert re.search(reason, only_break["reason"])
    assert x.tolist() == [2, 2, 2]


def test_an_unknown_python(tmp_path):
    (tmp_path / "module.py").write_text(f"{SOURCE}import numpy as np")
    program = f"""
import sys, numpy as np, plait
sys.path.append({str(tmp_path)!r})
from module import f
version, sys.version_info = sys.version_info, (3, 99)
{CALL}
exec("def g(x): return x + 1")
print(plait.explain(g, 1).to_dict()["breaks"][0]["reason"], plait.jit(g)(1))
"""
    output, errors = run_python(program)
    assert output.endswith("Plait does not know the bytecode of Python 3.99 2\n")
    assert "FallbackWarning" in errors
