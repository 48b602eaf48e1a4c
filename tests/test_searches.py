"""`any` and `all` stop once their answer is known."""

import mmap
import resource

import numpy as np
import pytest

import plait
from harness import check, define, statistics
from samples import agree, laid_out

LONG = 3_000_000


@pytest.fixture
def threads():
    before = plait.get_num_threads()
    plait.set_num_threads(2)
    yield
    plait.set_num_threads(before)


@pytest.mark.parametrize(
    "code",
    ["a.any()", "(a == 0).all()", "np.array_equal(a, 2 * a)", "1 in a", "a.any(), np.all(a < 1)"],
)
@pytest.mark.parametrize("shape", [(LONG,), (3, LONG // 3), (LONG // 100, 100)])
def test_an_early_answer_leaves_the_rest_unread(code, shape, threads):
    """Reading the rest would take threads."""
    function = define(f"def f(a): return {code}")
    a = np.zeros(shape)
    assert statistics(check(function, a))["threaded_launches"] > 0
    a.flat[700] = 1
    assert statistics(check(function, a))["threaded_launches"] == 0


@pytest.mark.parametrize("size", [0, 1, 2047, 2048, 2049, 6144, 6145, 20_000])
def test_no_element_is_missed_between_stretches(size):
    for place in {0, 2047, 2048, 6143, 6144, size - 1, size}:
        a = np.arange(size) == place
        agree("a.any(), (~a).all()", a=a)
        agree("np.roll(a, 5)[::-1].any()", a=a)


@pytest.mark.parametrize("layout", ["C", "F", "strided", "reversed"])
@pytest.mark.parametrize("shape", [(70, 90), (3000, 3), (2, 5000), (6, 2100), (9, 0), (20, 30, 40)])
def test_any_axis_may_hold_the_answer(shape, layout):
    a = np.zeros(shape, bool)
    agree("a.any()", a=laid_out(a, layout))
    a.flat[-1:] = True
    agree("a.any()", a=laid_out(a, layout))


def test_a_loop_that_does_more_goes_on_to_its_end():
    a = np.arange(20_000.0)
    agree("(a > 3).any(), (a < 19_999).all()", a=a)
    agree("(a > 3).any(), a.max()", a=a)
    agree("a += 1; (a > 3).any()", a=a)


@pytest.mark.parametrize("code", ["a.any(axis=1)", "(~a).all(axis=-1), a.any(axis=1)", "a.T.any(axis=1)"])
def test_each_row_has_its_own_answer(code):
    agree(code, a=np.eye(2100, 2001, dtype=bool))


@pytest.mark.parametrize("step", [1, 3])
def test_a_row_is_left_once_its_answer_is_known(step):
    """Reading a fresh page is a fault."""
    pages = 8192
    memory = mmap.mmap(-1, pages * mmap.PAGESIZE)
    rows = np.frombuffer(memory).reshape(8, -1)[:, ::step]
    rows[:, 300] = 1
    jitted = check(define("def f(a): return (a > 0).any(axis=1)"), np.ones((8, 9000))[:, ::step])

    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    assert jitted(rows).all()
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < pages / 8
