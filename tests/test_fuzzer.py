"""A seeded run of the fuzzer, what it has found before, and proof that it can find a fault and shrink it."""

import ast
import dataclasses
import inspect
import os
from pathlib import Path

import numpy as np
import pytest

import plait
from fuzzer.back_ends import BACK_ENDS, Jit
from fuzzer.driver import Tally, Trial, trials
from fuzzer.worker import Worker
from harness import define

FOUND = sorted((Path(__file__).parent / "fuzzer" / "found").glob("*.py"))


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


def test_random_programs_do_as_in_the_interpreter(worker):
    tally = Tally()
    for trial in trials(worker, range(480), share=0.15):
        assert not trial.verdict.fault, str(trial.shrunk(worker))
        if trial.name.startswith(("views", "loops", "rows", "objects")) and trial.back_end.name != "onnx":
            assert "refused" not in trial.verdict.notes, str(trial)
        tally.add(trial)

    for counts in tally.counts.values():
        assert counts["undecided"] < counts["programs"] / 30, tally
    source, vulkan = tally.counts["source"], tally.counts["vulkan"]
    assert tally.counts.keys() == BACK_ENDS.keys()
    assert source["refused"] < source["programs"] / 10, tally
    assert 0 < source["raised"] < source["programs"] / 5, tally
    assert source["threaded"] > 10, tally
    assert vulkan["dispatched"] > vulkan["programs"] / 2, tally


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("file", FOUND, ids=lambda file: file.stem)
def test_what_was_found_stays_mended(worker, file, back_end):
    verdict = worker.judge(BACK_ENDS[back_end], file.read_text())

    assert verdict.fault is None, verdict.detail
    assert "undecided" not in verdict.notes, verdict.detail


@pytest.mark.parametrize(
    ("statement", "meaning"),
    [
        ("q[1] = q[:, 3]", "q[1] = q[:, 3].copy()"),
        ("q[0] = ((np.ones((2**17, 4)) > 0) ** 2)[0]", "q[0] = 1"),
        ("np.add.at(q[0], q % 4, np.arange(4))", "np.add.at(q[0], q % 4, np.tile(np.arange(4), (4, 1)))"),
    ],
)
def test_where_numpy_was_found_to_slip_plait_does_not(statement, meaning):
    got, want = np.arange(16).reshape(4, 4), np.arange(16).reshape(4, 4)
    plait.jit(define(f"def f(q): {statement}"), strict=True)(got)
    define(f"def f(q): {meaning}")(want)

    assert got.tolist() == want.tolist()


@dataclasses.dataclass(frozen=True)
class Miscompiler(Jit):
    """Compiles a program as if it had `wrong` wherever `f` has `right`."""

    right: str = ""
    wrong: str = ""

    def compile(self, function, *, strict):
        text = inspect.getsource(function).replace(self.right, self.wrong)
        return super().compile(define(text, **function.__globals__), strict=strict)


class Crasher(Jit):
    def compile(self, function, *, strict):
        if "roll" in function.__code__.co_names:
            os.abort()
        while "cumsum" in function.__code__.co_names:
            pass
        return super().compile(function, strict=strict)


def program(*lines):
    body = "".join(f"    {line}\n" for line in lines)
    return f"def f(a):\n{body}def inputs(call):\n    a = draw(call, 60, 'float64')\n    return locals()\n"


def test_a_planted_fault_is_found_and_shrunk(worker):
    planted = Miscompiler("planted", right="[::-1]", wrong="[::1]")
    found = next(trial for trial in trials(worker, range(200), [planted]) if trial.verdict.fault == "value")
    shrunk = found.shrunk(worker)

    function = next(node for node in ast.parse(shrunk.text).body if node.name == "f")
    assert shrunk.verdict.fault == "value"
    assert "[::-1]" in ast.unparse(function)
    assert len(function.body) <= 2
    assert len(shrunk.text) < len(found.text) / 2
    assert worker.judge(BACK_ENDS["source"], shrunk.text).fault is None


@pytest.mark.parametrize(
    ("lines", "right", "wrong", "fault"),
    [
        (["return a / 3"], "/ 3", "* (1 / 3)", "value"),
        (["return (a * 2).sum()"], "* 2", "* 2.000000000000001", "value"),
        (["return a * 0"], "* 0", "* 0 + 0", "value"),
        (["return a[0]"], "a[0]", "float(a[0])", "type"),
        (["return a + 1"], "a + 1", "np.float32(a + 1)", "dtype"),
        (["return a[1:]"], "[1:]", "[1:].copy()", "aliasing"),
        (["return a"], "return a", "return a[:]", "identity"),
        (["return np.outer(a, a)"], "(a, a)", "(a, a).copy('F')", "order"),
        (["a += 1", "a[99] = 0"], "a += 1", "a += 0", "value"),
        (["return a[99]"], "a[99]", "a[0]", "exception"),
        (["a[99]", "a[88]"], "a[99]", "a[0]", "line"),
    ],
)
def test_each_kind_of_difference_shows(worker, lines, right, wrong, fault):
    text = program(*lines)

    assert worker.judge(BACK_ENDS["source"], text).fault is None
    assert worker.judge(Miscompiler("planted", right=right, wrong=wrong), text).fault == fault


def test_a_crash_and_a_hang_are_reported_and_survived():
    crasher = Crasher("planted")
    text = program("b = a + 1", "c = np.roll(b * 2, 1)", "return c")
    with Worker(seconds=3) as worker:
        crash = Trial("rolls", text, crasher, worker.judge(crasher, text))
        hang = worker.judge(crasher, program("return a.cumsum()"))
        assert worker.judge(crasher, program("return a")).fault is None

    assert str(crash) == "# rolls on planted, crash: SIGABRT\n" + text
    assert hang.fault == "hang"
