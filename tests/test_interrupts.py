"""Ctrl-C and other signals in the course of a compiled call. How soon they take effect is for benchmarks/."""

import contextlib
import copy
import faulthandler
import heapq
import inspect
import itertools
import math
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback

import numpy as np
import pytest

import plait
from harness import define, statistics

FOR_EVER = 10**15


@pytest.fixture(autouse=True)
def _no_hang():
    faulthandler.dump_traceback_later(300, exit=True, file=sys.__stderr__)
    threads = plait.get_num_threads()
    plait.set_num_threads(3)
    yield
    plait.set_num_threads(threads)
    faulthandler.cancel_dump_traceback_later()


@contextlib.contextmanager
def ctrl_c(once=lambda: True):
    """Another thread sends SIGINT, a moment after the condition has come to hold."""

    def press():
        while not once():
            time.sleep(0.005)
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    presser = threading.Thread(target=press, daemon=True)
    presser.start()
    try:
        yield
    finally:
        presser.join()
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def ticking(handler):
    """Calls the handler of a signal that comes every few milliseconds."""
    before = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def interrupt(function, *args, once=lambda: True, **options):
    """Calls it for one trip, so that it is compiled, and then for ever. Gives it, and the exception."""
    jitted = plait.jit(function, strict=True, **options)
    jitted(*copy.deepcopy(args), 1)
    with pytest.raises(KeyboardInterrupt) as caught, ctrl_c(once):
        jitted(*args, FOR_EVER)
    return jitted, caught.value


ENDLESS = {
    "for": "s = 0.0\n for i in range(n): s = s * 0.5 + x[i & 7]\n return s",
    "while": "s = 0.0\n while n > 1 and s < 1e300: s += x[0]\n return s",
    "nested": "s = 0.0\n for i in range(n):\n  for j in range(len(x)): s = s * 0.5 + x[j]\n return s",
    "inner": "s = 0.0\n for i in range(2):\n  for j in range(n): s = s * 0.5 + x[i]\n return s",
    "small arrays": "for i in range(n): x = np.sqrt(x + 1)\n return x",
    "large arrays": "y = np.ones(10**6)\n for i in range(n): y = np.sqrt(y + y[::-1])\n return y",
    "products": "a = np.eye(100)\n for i in range(n): a = a @ a\n return a",
    "library calls": "for i in range(n): x = np.sort(x)\n return x",
    "recursion": "def go(k): return 1.0 if k < 2 else go(k - 1) + go(k - 2)\n return go(min(n, 200))",
    "an iterator": "s = 0.0\n for i in itertools.islice(itertools.count(), n): s = s * 0.5 + i\n return s",
    "a routine's own loop": "return math.fsum(0.0 * i for i in range(n))",
    "one reduction": "return np.sin(np.arange(min(n, 10**13)) * x[0]).sum()",
    "one kernel of two rows": "return np.sin(np.arange(min(n, 10**13)) * x[:2, None]).sum(axis=1)",
    "a loop that is a nest": "s = 0\n for i in range(min(n, 10**14)): s += i * i % 7 == 3\n return s",
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_ctrl_c_ends(kind):
    function = define(f"def f(x, n):\n {ENDLESS[kind]}", itertools=itertools)
    jitted, _ = interrupt(function, np.ones(8))

    np.testing.assert_allclose(jitted(np.ones(8), 1), function(np.ones(8), 1))


def orbits(x, endless, n):
    out = np.zeros(len(x))
    for i in range(len(x)):
        s, steps = x[i], n if endless[i] else 100
        while steps > 0:
            s, steps = s * 0.5 + 1, steps - 1
        out[i] = s
    return out


@pytest.mark.parametrize("which", [slice(None), 0, 50_000, -1])
def test_ctrl_c_ends_trips_on_whichever_thread(which):
    endless = np.zeros(100_000, bool)
    endless[which] = True
    jitted, _ = interrupt(orbits, np.ones(len(endless)), endless)

    assert statistics(jitted)["threaded_launches"] == 1


def diffuse(u, count, n):
    for _ in range(n):
        u[1:-1] = (u[2:] + u[:-2]) % 1009
        count[0] += 1


@pytest.mark.parametrize("device", ["cpu", "vulkan"])
@pytest.mark.parametrize("attempt", range(3))
def test_arrays_are_left_after_a_whole_number_of_trips(device, attempt):
    u, count = np.arange(20_000), np.zeros(1, int)
    expected = u.copy()
    jitted, _ = interrupt(diffuse, u, count, device=device)

    assert (statistics(jitted)["dispatches"] > 0) == (device == "vulkan")
    assert count[0] > 0
    diffuse(expected, np.zeros(1), count[0])
    np.testing.assert_array_equal(u, expected)


class Tally:
    def __init__(self):
        self.steps = 0


def test_lists_and_objects_keep_what_was_done():
    def f(history, tally, x, n):
        for step in range(n):
            for _ in range(100_000):
                x[0] = x[0] * 0.5 + 1
            history.append(step)
            tally.steps += 1
            x[1] += 1

    history, tally, x = [-1] * 9, Tally(), np.zeros(9)
    interrupt(f, history, tally, x, once=lambda: x[1] > 0)

    assert history == [-1] * 9 + list(range(int(x[1])))
    assert tally.steps == x[1]


@pytest.mark.parametrize(
    "change",
    [
        "items.reverse()",
        "items[:] = items[1:] + items[:1]",
        "items.sort(reverse=i % 2 == 0)",
        "heapq.heapify(items)",
    ],
)
def test_a_list_is_never_left_half_changed(change):
    # The outer loop never comes round, so the call is stopped within the inner one.
    source = f"def f(items, n):\n for _ in range(len(items) if n > 1 else 1):\n  for i in range(n): {change}"
    items = list(range(30_000))
    interrupt(define(source, heapq=heapq), items)

    assert sorted(items) == list(range(30_000))


def test_the_traceback_shows_the_loop():
    _, error = interrupt(define(f"def f(x, n):\n {ENDLESS['for']}"), np.ones(8))
    innermost = traceback.extract_tb(error.__traceback__)[-1]

    assert (innermost.name, innermost.lineno) == ("f", 3)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("try:", "except KeyboardInterrupt: return steps"),
        ("try:", "except (OSError, BaseException): pass"),
        ("try:", "except: pass"),
        ("try:", "finally: return steps"),
        ("with contextlib.suppress(KeyboardInterrupt):", ""),
    ],
)
def test_what_follows_an_interrupt_in_the_function_sees_its_variables(before, after):
    loop = "while True:\n   x += np.sqrt(x) * 0 + 1\n   steps += 1"
    f = define(f"def f(x):\n steps = 0\n {before}\n  {loop}\n {after}\n return steps", contextlib=contextlib)

    x = np.zeros(100)
    with ctrl_c(once=lambda: x[0] > 1):
        steps = plait.jit(f)(x)

    assert x[0] - steps in (0, 1)


def test_a_loop_is_compiled_whole_if_the_finally_reads_none_of_its_variables():
    f = define("def f(x):\n s = 0\n try:\n  for v in x: s += v\n finally: x[0] = 0\n return s")
    assert 4 not in [each["line"] for each in plait.explain(f, np.ones(9)).to_dict()["breaks"]]


@pytest.mark.parametrize("exception", [TimeoutError, ValueError])
@pytest.mark.parametrize(
    "busy",
    ["plait._host.classify", "plait._source._parse", "numpy.linalg.cond", "plait._breaks.edits.rebuild"],
)
def test_what_a_handler_raises_during_a_compilation_is_no_fault_of_the_compiler(busy, exception):
    def handler(number, frame):
        raise exception("time is up")

    def signal_in_that_function(frame, event, argument):
        if event == "call" and frame.f_code is code:
            signal.raise_signal(signal.SIGUSR1)

    code = inspect.unwrap(pkgutil.resolve_name(busy)).__code__
    f = plait.jit(define(f"def f(x):  # {busy} {exception}\n y = np.linalg.cond(x * 2)\n return str(y + 1)"))
    before = signal.signal(signal.SIGUSR1, handler)
    sys.setprofile(signal_in_that_function)
    try:
        with pytest.raises(exception, match="time is up"):
            f(np.eye(2))
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGUSR1, before)

    assert f(np.eye(2)) == "2.0"
    assert plait.explain(f, np.eye(2)).to_dict()["library_calls"]


def sum_of_sines(n):
    return np.sin(np.arange(n) * 0.001).sum()


def test_a_handler_that_does_not_raise_lets_the_call_go_on():
    def f(progress, n):
        s = 0.0
        for _ in range(n):
            s = s * 0.5 + math.sin(s + 1)
            progress[0] += 1
            progress[int(s > 9) + 1] = s
        return s

    jitted, nested = plait.jit(f, strict=True), plait.jit(sum_of_sines, strict=True)
    progress, n, seen = np.zeros(3), 10**6, []
    answer = nested(10**5)
    with ticking(lambda: seen.append((progress[1], nested(10**5)))):
        while True:
            progress[:], seen[:] = 0, []
            jitted(progress, n)
            if len(seen) > 5:
                break
            n *= 2

    assert progress[0] == n
    assert {total for _, total in seen} == {answer}


def test_a_handler_may_raise_anything():
    jitted, x, ticks = plait.jit(diffuse, strict=True), np.zeros(1, int), []

    def give_up():
        ticks.extend(x[x > 1])
        if len(ticks) == 3:
            raise TimeoutError("enough")

    with pytest.raises(TimeoutError, match="enough"), ticking(give_up):
        jitted(np.arange(100), x, FOR_EVER)

    assert ticks[0] < ticks[1] < ticks[2] <= x[0]


def test_a_reduction_that_polls_has_the_same_bits_and_vectors():
    watched, unwatched = (plait.jit(sum_of_sines, strict=True) for _ in range(2))
    unwatched(100)  # Once it is known how a kernel is split, its parts prove short enough without polls.
    with ticking(lambda: None):
        assert watched(10**7) == unwatched(10**7)

    assert [kernel["vectorized"] for kernel in statistics(watched)["kernels"]] == [True]


def test_other_threads_go_on():
    function, results = define(f"def f(x, n):\n {ENDLESS['for']}"), []
    jitted, is_over = plait.jit(function, strict=True), threading.Event()

    def work():
        while not is_over.is_set():
            results.append(jitted(np.ones(8), 10**7))

    other = threading.Thread(target=work)
    other.start()
    with pytest.raises(KeyboardInterrupt), ctrl_c(once=lambda: results):
        jitted(np.ones(8), FOR_EVER)
    is_over.set()
    other.join()

    assert set(results) == {2.0}
