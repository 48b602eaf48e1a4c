"""Jitted functions among the threads of a Python program."""

import os
import subprocess
import sys
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plait
from harness import define


def test_the_first_calls_of_a_process_may_come_from_many_threads():
    program = """if True:
        import sys, numpy as np, plait
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        jitted = plait.jit(lambda x: (x * 2).sum())
        print(sum(ThreadPoolExecutor(4).map(jitted, [np.ones(10)] * 16)))
        """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    assert (
        subprocess.check_output([sys.executable, "-c", program], env=environment, timeout=120) == b"320.0\n"
    )


def test_appends_from_many_threads_are_all_kept():
    source = """\
        def f(results, k):
            s = 0.0
            for _ in range(200_000):
                s += math.sin(s + k)
            results.append(k + 0 * s)
        """
    jitted, results = plait.jit(define(source), strict=True), [-1.0] * 9
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda k: jitted(results, k), range(16)))

    assert sorted(results) == [-1] * 9 + list(range(16))


@pytest.mark.parametrize(
    "loop",
    [
        "while not state.stop:",
        "state.go = True\n while state.go:",
        "while not event.is_set():",
        "while True:\n  if event.is_set(): break",
    ],
)
def test_a_loop_sees_another_thread_tell_it_to_stop(loop):
    function = define(
        f"def f(x, state, event):\n {loop}\n  x += 1\n  if x[0] > 1e7: return 'never'\n return 'stopped'"
    )
    state, event, x = types.SimpleNamespace(stop=False, go=True), threading.Event(), np.zeros(9)

    def stop_once_it_runs():
        while x[0] == 0:
            pass
        state.stop, state.go = True, False
        event.set()

    stopper = threading.Thread(target=stop_once_it_runs, daemon=True)
    stopper.start()

    assert plait.jit(function)(x, state, event) == "stopped"
