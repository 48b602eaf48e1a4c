"""Forks, workers, exit, the number of threads, memory, and source that is too large."""

import ctypes
import gc
import os
import subprocess
import sys
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plait
from harness import define

PRELUDE = """\
import math, os, sys, threading, time, warnings
import numpy as np, plait
from harness import define, statistics
warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork among threads.
def total(x): return np.sqrt(x).sum()
jitted, x = plait.jit(total, strict=True, cache=False), np.ones(10**6)
"""

needs_plain_malloc = pytest.mark.skipif(
    hasattr(ctypes.CDLL(None), "__asan_init"), reason="ASan holds on to freed memory, and maps terabytes"
)


@pytest.fixture
def run(tmp_path):
    """Runs a script, which must end well and without complaint. Gives the words that it prints."""

    def run(script, **variables):
        (tmp_path / "script.py").write_text(PRELUDE + textwrap.dedent(script))
        environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
        environment |= {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1", **variables}
        done = subprocess.run(
            [sys.executable, tmp_path / "script.py"],
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.split()

    return run


def test_a_child_has_threads_and_ctrl_c_after_a_threaded_call(run):
    script = """
        import signal
        def fork():
            if os.fork() == 0:
                print(jitted(x), statistics(jitted)["threaded_launches"])
                print(len(os.listdir("/proc/self/task")) in (3, 4))  # The timer may be running too.
                endless = plait.jit(lambda n: sum(i % 7 for i in range(n)))
                endless(1)
                signal.signal(signal.SIGALRM, signal.default_int_handler)
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                try:
                    endless(10**15)
                except KeyboardInterrupt:
                    print("stopped", flush=True)
                os._exit(0)
            assert os.wait()[1] == 0
        jitted(x)
        fork()
        threading.Thread(target=fork).start()
        """
    assert run(script, PLAIT_NUM_THREADS="3") == ["1000000.0", "1", "True", "stopped"] * 2


def test_a_fork_while_other_threads_compile_and_run(run):
    script = """
        def compile_for_ever():
            while True:
                plait.jit(total, cache=False)(x)
        threading.Thread(target=compile_for_ever, daemon=True).start()
        for _ in range(10):
            time.sleep(0.013)
            if os.fork() == 0:
                os._exit(int(jitted(x) != len(x)))
            print(os.wait()[1])
        """
    assert run(script, PLAIT_NUM_THREADS="2") == ["0"] * 10


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(run, method):
    script = f"""
        import multiprocessing
        if __name__ == "__main__":
            jitted(x)
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                print(*pool.map(jitted, [x, x * 4, x * 9]))
        """
    assert run(script, PLAIT_NUM_THREADS="2") == ["1000000.0", "2000000.0", "3000000.0"]


def test_exit_while_daemons_are_at_work(run):
    script = """
        def endless(x):
            while x[0] > 0: x = np.sqrt(x)
        def sorting(x):
            while x[0] > 0: x = np.sort(x)
        def broken(x):
            while True: time.sleep(0.001); x = np.sqrt(x)
        def calling(x):
            while True: jitted(x)
        def compiling(x):
            while True: plait.jit(total, cache=False)(x)
        class Slow:
            def __del__(self, sleep=time.sleep): sleep(0.3)  # The others ask for the GIL during the exit.
        sys.slow = Slow()
        functions = [*map(plait.jit, (endless, sorting, broken)), calling, compiling]
        for function in functions:
            threading.Thread(target=function, args=[x[:200_000]], daemon=True).start()
        while not all(statistics(each)["versions"] for each in [*functions[:3], jitted]):
            time.sleep(0.01)
        import atexit
        atexit.register(lambda: print(plait.jit(lambda x: (x + 1).max())(x)))
        """
    assert run(script, PLAIT_NUM_THREADS="2") == ["2.0"]


def test_calls_may_be_nested_through_the_interpreter():
    inner = plait.jit(lambda x: np.sqrt(x).sum())
    outer = define("def f(x): return (x * eval('inner(x)') + inner(x * 4)).sum()", inner=inner)

    assert plait.jit(outer)(np.ones(10**6)) == 3e12


@pytest.mark.parametrize(
    ("variables", "count"),
    [
        ({}, 1),
        ({"OMP_NUM_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "4,2"}, 4),
        ({"OMP_NUM_THREADS": "many"}, 1),
        ({"OMP_NUM_THREADS": "3", "PLAIT_NUM_THREADS": "5"}, 5),
    ],
)
def test_the_number_of_threads(run, variables, count):
    script = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(plait.get_num_threads())"

    assert run(script, **variables) == [str(count)]


def test_a_child_works_out_its_own_number_unless_one_was_set(run):
    script = """
        for _ in range(2):
            print(plait.get_num_threads(), flush=True)
            if os.fork() == 0:
                os.environ["OMP_NUM_THREADS"] = "2"
                print(plait.get_num_threads(), flush=True)
                os._exit(0)
            os.wait()
            plait.set_num_threads(5)
        """
    assert run(script, OMP_NUM_THREADS="3") == ["3", "2", "5", "5"]


@needs_plain_malloc
def test_running_out_of_memory_is_an_error_that_passes(run):
    script = """
        import resource
        def result(n): return np.ones(n)
        def temporary(n): return np.cumsum(np.ones(n))[::2].sum()
        def library(n): return np.sort(np.ones(n))
        def growing(n): return [i for i in range(n)][n // 2]
        def returned(n): return [0.5 * i for i in range(min(n, 1_500_000))]
        def in_a_task(n):
            out = np.zeros(8)
            for i in range(8): out[i] = np.cumsum(np.ones(n + i))[::2].sum()
            return out
        functions = result, temporary, library, growing, returned, in_a_task
        functions = [plait.jit(function, strict=True) for function in functions]
        jitted(x)
        for function in functions: function(100_000)
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**26, -1))
        for function in functions:
            try:
                function(10**9)
            except MemoryError:
                print(np.array_equal(function(100), function.__wrapped__(100)))
            else:
                print(function.__name__)
        plait.set_num_threads(500)  # There is no room for their stacks.
        print(jitted(x))
        """
    assert run(script, PLAIT_NUM_THREADS="2", MALLOC_ARENA_MAX="1") == ["True"] * 6 + ["1000000.0"]


MEMORY = """
import ctypes, gc
class Usage(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in "a b c d mapped e f allocated g h".split()]
(mallinfo := ctypes.CDLL(None).mallinfo2).restype = Usage
def in_use():
    gc.collect()
    return mallinfo().allocated + mallinfo().mapped
"""


@needs_plain_malloc
def test_memory_is_flat_over_a_million_calls(run):
    script = """
def f(x, items, k):
    y = np.cumsum(x)
    items[0] = y
    if k == 1: raise ValueError(k)
    if k == 2: return np.sort(y)[9], None
    return y[k], [y[1:], k * 2**61]
f, items, y = plait.jit(f, strict=True), [x], x[:6]
def call(times):
    # It raises, fails a check after a library call, and is started afresh by the interpreter.
    for k in ([0] * 16 + [3, 1, 2, 5]) * (times // 20):
        try:
            f(y, items, k)
        except (ValueError, IndexError):
            pass
call(2000)
before = in_use(), sys.getrefcount(y)
call(1_000_000)
print(in_use() - before[0], sys.getrefcount(y) - before[1])
"""
    grown, references = map(int, run(MEMORY + script, PYTHONMALLOC="malloc"))

    assert grown < 50_000  # Each kind of call was made that often.
    assert references == 0


@needs_plain_malloc
def test_code_is_freed_with_its_function(run):
    script = """
def code_bytes():
    anonymous = [line for line in open("/proc/self/maps") if " r-xp 00000000 00:00 0 " in line]
    ranges = [line.split()[0].split("-") for line in anonymous]
    return sum(int(end, 16) - int(start, 16) for start, end in ranges)
def compile_some():
    functions = [plait.jit(total, cache=False) for _ in range(30)]
    for function in functions: function(x[:1000])
    return code_bytes()
compile_some()
before = in_use(), code_bytes()
print(compile_some() - before[1], in_use() - before[0], code_bytes() - before[1])
"""
    while_alive, heap, code = map(int, run(MEMORY + script, PYTHONMALLOC="malloc"))

    assert while_alive >= 30 * 4096
    assert code == 0
    assert heap < 30 * 1000


TOO_MUCH = {
    "more than 50000 statements and expressions": "def f(x):\n" + " x = x * 0.5 + 1\n" * 7500 + " return x",
    "nested more than 1000 deep": "def f(x): return " + " + ".join(["x"] * 1100),
}


@pytest.mark.parametrize("reason", TOO_MUCH)
def test_too_large_a_function_runs_in_the_interpreter_or_is_refused(reason):
    function = define(TOO_MUCH[reason])
    jitted = plait.jit(function)
    with pytest.warns(plait.FallbackWarning, match=reason):
        assert jitted(1.5) == function(1.5)
    with pytest.raises(plait.UnsupportedError, match=reason):
        plait.jit(function, strict=True)(1.5)


def test_too_large_a_callee_is_a_break():
    large = define(TOO_MUCH["nested more than 1000 deep"])
    report = plait.explain(
        define("def f(x): return np.sqrt(large(x)).sum()", large=large), np.ones(9)
    ).to_dict()

    assert any("nested more than 1000 deep" in each["reason"] for each in report["breaks"])
    assert report["kernels"]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (f"t = np.array({list(range(5000))})[7]", "written out with more than 1024 items"),
        (f"t = np.array({tuple(range(5000))})[7]", "written out with more than 1024 items"),
        ("t = 7; " + "t = t, t; " * 30 + "t = t" + "[1]" * 30, "more than 50000 items"),
    ],
    ids=["list", "array", "tuple"],
)
def test_too_large_a_value_is_a_break(lines, reason):
    function = define(f"def f(x):\n {lines}\n return (x * t).sum()")

    assert plait.jit(function)(np.ones(9)) == 63
    assert any(reason in each["reason"] for each in plait.explain(function, np.ones(9)).to_dict()["breaks"])


def test_first_calls_on_several_threads_leave_warnings_and_the_collector_alone():
    padding = "".join(f"def g{k}(a): return a * {k}\n" for k in range(400))
    functions = [plait.jit(define(f"{padding}def f(x): return x + {k}")) for k in range(8)]
    before = list(warnings.filters)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda function: function(0), functions)) == list(range(8))

    assert warnings.filters == before and gc.isenabled()


def test_the_stack_does_not_overflow(run):
    script = """
        chain = " + x" * 900
        callees = "".join(f"def g{k + 1}(x): return g{k}(x){chain}\\n" for k in range(60))
        branches = "".join(f" elif x[0] == {k + 2}: return {k}\\n" for k in range(300))
        def compile_all():
            print(jitted(x), plait.jit(define(f"def f(x): return x{chain}"), strict=True)(x[:9])[0])
            branching = define(f"def f(x):\\n if x[0] < 0: return 0\\n{branches} return -1")
            print(plait.jit(branching, strict=True)(x))
            try:
                plait.jit(define("g0 = abs\\n" + callees), strict=True)(1.0)
            except plait.UnsupportedError as error:
                print("nested too deeply" in error.reason)
        threading.stack_size(256 * 1024)
        threading.Thread(target=compile_all).start()
        """
    assert run(script) == ["1000000.0", "901.0", "-1", "True"]
