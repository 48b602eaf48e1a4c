"""When compiled code is found in the cache, and when it must not be.

Two calls of `plait.jit` share nothing in memory, so the second stands for another process.
"""

import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import plait
from caching import PROGRAM, entries, is_hit, run
from conformance import conform
from harness import check, clone, define, statistics

pytestmark = pytest.mark.usefixtures("empty_cache")

X = np.linspace(1.0, 2.0, 64)
MATRIX = np.random.default_rng(7).random((600, 700))
SOFTMAX = """\
    def f(x):
        e = np.exp(x - x.max(axis=-1, keepdims=True))
        return e / e.sum(axis=-1, keepdims=True)
    """


@pytest.fixture
def steps(capfd, monkeypatch):
    """Gives the lines that have been logged since it was last called."""
    monkeypatch.setenv("PLAIT_LOG", "time,cache")
    return lambda: [
        line.split(" took ")[0].removeprefix("plait: ") for line in capfd.readouterr().err.splitlines()
    ]


def test_a_new_process_compiles_nothing():
    first, second = (run(PROGRAM, PLAIT_LOG="time", PYTHONHASHSEED=seed) for seed in "12")
    assert (first.stdout, second.stdout) == ("miss\n", "hit\n")
    assert {line.split()[1] for line in second.stderr.splitlines()} == {"translate", "link"}


@pytest.mark.parametrize("name", ["adaptive_ode", "kmeans", "monte_carlo_paths", "train_mlp"])
def test_a_hit_gives_the_same_bits_and_the_same_report(name):
    module = conform.load(Path(conform.__file__).parent / "workloads" / f"{name}.py", with_source=True)
    functions = plait.jit(module.run), plait.jit(module.run)
    made, found = (plait.explain(each, *module.inputs("test")).to_dict() for each in functions)
    assert (made.pop("cache_hit"), found.pop("cache_hit")) == (False, True)
    assert made == found
    made, found = (conform.observe(each, lambda: module.inputs("test")) for each in functions)
    assert conform.difference(made, found, "exact") is None


def test_tasks_and_their_kernels_are_kept(steps):
    check(define(SOFTMAX), MATRIX)
    assert "cache: task not found" in steps()
    assert statistics(check(define(SOFTMAX), MATRIX))["threaded_launches"] == 1
    assert set(steps()) == {
        "translate",
        "link",
        *(f"cache: {part} found" for part in ("function", "task", "kernel")),
    }


def test_a_task_that_was_never_run_is_compiled_later(steps):
    check(define(SOFTMAX), MATRIX[:9, :9].copy())
    steps()
    assert statistics(check(define(SOFTMAX), MATRIX))["threaded_launches"] == 1
    assert {"cache: function found", "cache: task not found"} < set(steps())
    assert is_hit(define(SOFTMAX), MATRIX)


def test_a_kernel_that_was_never_launched_is_compiled_later(steps):
    source = "def f(x, wanted): return np.sqrt(x) if wanted else x * x"
    check(define(source), X, True)
    steps()
    check(define(source), X, False)
    logged = set(steps())
    assert {"cache: function found", "cache: kernel not found"} < logged
    assert "fuse-producers" not in logged
    assert is_hit(define(source), X, False)


def test_explain_counts_a_kernel_that_is_compiled_late():
    jitted = plait.jit(define("def f(x, wanted): return np.sqrt(x) if wanted else x * x"))
    hits = [plait.explain(jitted, X, wanted).to_dict()["cache_hit"] for wanted in (True, True, False, False)]
    assert hits == [False, True, False, True]


def test_moved_lines_keep_their_kernels_and_are_reported_where_they_are(steps):
    source = "def f(x):\n    return x * x + x[99]"
    x = np.ones(100)
    assert plait.explain(define(source), x).to_dict()["kernels"][0]["lines"] == [2]
    steps()
    assert plait.explain(define("\n\n" + source), x).to_dict()["kernels"][0]["lines"] == [4]
    assert "cache: kernel found" in steps()


def test_what_is_not_compiled_in_comes_from_the_present_program(steps):
    template = "def f(x):\n    if x[0] > 0: raise {}\n    return x * SCALE"
    check(define(template.format("ValueError('old')"), SCALE=2.0), -X)
    steps()
    edited = define(template.format("KeyError('new')"), SCALE=3.0)
    with pytest.raises(KeyError, match="new"):
        check(edited, -X)(X)
    assert "cache: function found" in steps()


EDITS = {
    "constant": ("def f(x): return x * {}", "0.1", "0.10000000000000002"),
    "sign of zero": ("def f(x): return np.copysign(x, {})", "0.0", "-0.0"),
    "operands": ("def f(x): return {}", "x - x[::-1]", "x[::-1] - x"),
    "routine": ("def f(x): return np.{}(x)", "sin", "cos"),
    "reduction": ("def f(x): return x.{}()", "argmin", "argmax"),
    "scan": ("def f(x): return x.{}()", "cumsum", "cumprod"),
    "axis": ("def f(x): return x.reshape(8, 8).cumsum({})", "0", "1"),
    "order": ("def f(x): return np.ones((9, len(x)), order='{}')", "C", "F"),
    "dtype": ("def f(x): return (x * 99).astype(np.{}) // 3", "int8", "uint8"),
    "library call": ("def f(x): return np.fft.{}(x + 0j)", "fft", "ifft"),
    "callee": ("def g(x): return x {} 3\ndef f(x): return g(x) + 1", "*", "/"),
    "default": ("def g(x, k={}): return x * k\ndef f(x): return g(x)", "2", "3"),
    "global function": ("g = np.{}\ndef f(x): return g(x * 9)", "floor", "ceil"),
    "method": ("class A:\n def m(self, x): return x {} 3\ndef f(x): return A().m(x)", "+", "-"),
    "recursion": (
        "def g(n): return 1 if n < 2 else n {} g(n - 1)\ndef f(x): return g(len(x) // 8)",
        "+",
        "*",
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_takes_effect(edit):
    template, *texts = EDITS[edit]
    for text in texts:
        check(define(template.format(text)), X)
    assert all(is_hit(define(template.format(text)), X) for text in texts)


def test_an_edit_to_another_file_takes_effect_whatever_its_time_and_size(tmp_path):
    program = "import plait, helper\nprint(plait.jit(lambda x: helper.g(x), strict=True)(5))"
    helper = tmp_path / "helper.py"
    for operator, expected in ("+", "8\n"), ("*", "15\n"):
        helper.write_text(f"def g(x): return x {operator} 3\n")
        shutil.copystat(__file__, helper)
        assert run(program, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1").stdout == expected


def test_a_file_that_is_only_touched_still_hits(tmp_path):
    script = tmp_path / "script.py"
    for expected in "miss\n", "hit\n":
        script.write_text(PROGRAM)
        assert run("import script", cwd=tmp_path).stdout == expected


def test_what_is_known_of_the_arguments_is_in_the_key():
    source = "def f(a, b):\n    a[:] = b * 2\n    return a.sum(axis=0)"
    square = MATRIX[:40, :40].copy()
    for a in square, square.T, square[::2, ::2], square.astype(np.float32), square[:3].copy():
        check(define(source), a, a + 1)
    expected, got = clone(square), clone(square)
    define(source)(expected[1:], expected[:-1])
    plait.jit(define(source))(got[1:], got[:-1])
    assert np.array_equal(got, expected)


def test_fastmath_is_in_the_key():
    function = define("def f(a, b): return a * a + b")
    assert not is_hit(function, X, -X * X, fastmath=True)
    assert not is_hit(function, X, -X * X)
    assert not plait.jit(function)(X, -X * X).any()


def test_the_versions_are_in_the_key(monkeypatch):
    function = define("def f(x): return x * x")
    assert [is_hit(function, X), is_hit(function, X)] == [False, True]
    assert sys.version in plait._host.VERSIONS and np.__version__ in plait._host.VERSIONS
    monkeypatch.setattr(plait._host, "VERSIONS", "another")
    assert not is_hit(function, X)


def test_another_build_of_plait_misses(tmp_path):
    assert run(PROGRAM).stdout == "miss\n"
    copy = shutil.copytree(Path(plait.__file__).parent, tmp_path / "plait")
    assert run(PROGRAM, cwd=tmp_path).stdout == "hit\n"

    with (copy / Path(plait._core.__file__).name).open("r+b") as binary:
        note = b"\x14\0\0\0\3\0\0\0GNU\0"  # The head of a build ID of 20 bytes.
        binary.seek(binary.read(1 << 16).index(note) + len(note))
        binary.write(bytes(20))
    assert run(PROGRAM, cwd=tmp_path).stdout == "miss\n"


def test_with_a_device_the_hosts_code_is_kept():
    function = define("def f(x): return (x * x + 1).sum(axis=0)")
    assert not is_hit(function, MATRIX)
    assert [is_hit(function, MATRIX, device="vulkan") for _ in range(2)] == [False, True]
    jitted = plait.jit(function, device="vulkan")
    assert np.allclose(jitted(MATRIX), function(MATRIX), rtol=1e-13)
    assert statistics(jitted)["dispatches"] > 0


def test_cache_false_neither_writes_nor_reads(empty_cache):
    function = define("""\
        def g(x): return np.sqrt(x).sum()
        def f(x):
            y = x * x + 1
            print(end="")
            return y, (print(end=""), [g][0](y))
        """)
    assert not is_hit(function, X, cache=False)
    assert not empty_cache.exists()
    assert [is_hit(function, X), is_hit(function, X), is_hit(function, X, cache=False)] == [
        False,
        True,
        False,
    ]
    assert len(entries(empty_cache)) >= 4


def test_cache_false_goes_with_a_pickle(empty_cache):
    pickle.loads(pickle.dumps(plait.jit(define("def f(x): return x * x"), cache=False)))(X)
    assert not empty_cache.exists()


def test_a_step_that_is_to_be_shown_is_run(capfd, monkeypatch):
    function = define("def f(x): return x * x")
    plait.jit(function)(X)
    monkeypatch.setenv("PLAIT_LOG", "merge-loops,schedule")
    plait.jit(function)(X)
    assert capfd.readouterr().err.count("plait: after ") == 2
