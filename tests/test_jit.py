"""The decorator: its options, its guards, and what it does with what it cannot compile."""

import gc
import inspect
import linecache
import pickle
import threading
import traceback
import types
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plait
from harness import check, define, statistics


def scale(a, factor=2.0, *, shift=0.0):
    """Scales and shifts."""
    return a * factor + shift


def test_keeps_what_describes_the_function():
    jitted = plait.jit(scale)
    assert jitted.__wrapped__ is scale
    assert (jitted.__name__, jitted.__doc__) == ("scale", "Scales and shifts.")
    assert inspect.signature(jitted) == inspect.signature(scale)


def test_binds_keywords_and_defaults():
    jitted = plait.jit(strict=True)(scale)
    assert [jitted(1.0), jitted(1.0, 3.0), jitted(shift=1.0, a=2.0), jitted(2.0, factor=4.0)] == [2, 3, 5, 8]
    assert statistics(jitted)["versions"] == 1


@pytest.mark.parametrize(("args", "kwargs"), [((), {}), ((1, 2, 3), {}), ((1,), {"a": 1}), ((1,), {"b": 1})])
def test_a_call_that_does_not_fit_raises_as_in_python(args, kwargs):
    with pytest.raises(TypeError, match=r"scale\(\)"):
        plait.jit(scale, strict=True)(*args, **kwargs)


def test_takes_star_arguments():
    check(define("def f(a, *rest, k=2, **unused): return a * k + rest[1], len(rest)"), 1.5, 2, 3.0)


def test_works_on_lambdas_and_methods():
    class Model:
        @plait.jit(strict=True)
        def double(self, x):
            return 2 * x

        @plait.jit(strict=True)
        @staticmethod
        def triple(x):
            return 3 * x

    assert (Model().double(2), Model().triple(2), plait.jit(lambda x: x + 1, strict=True)(2)) == (4, 6, 3)


def test_a_jitted_callee_is_compiled_with_its_caller():
    inner = plait.jit(scale)
    check(define("def f(a): return inner(a, shift=1.0) + 1", inner=inner), np.arange(9.0))
    # Only the plain run of `f` called it.
    assert statistics(inner)["versions"] == 1


def test_rejects_bad_options():
    with pytest.raises(ValueError, match="unknown device 'abacus'"):
        plait.jit(scale, device="abacus")
    with pytest.raises(TypeError, match="needs a function"):
        plait.jit(True)
    with pytest.raises(ValueError, match="thread"):
        plait.set_num_threads(0)


def test_can_be_disabled(monkeypatch):
    monkeypatch.setenv("PLAIT_DISABLE", "1")
    assert plait.jit(scale) is scale


def test_one_compilation_serves_all_sizes_and_values():
    jitted = plait.jit(define("def f(a, b, k, n): return (a[1:] * k - b[:-1]).sum(axis=0) + n"), strict=True)
    for n in (5, 6, 64, 400):
        a = np.arange(n * (n + 2.0)).reshape(n, -1)
        np.testing.assert_array_equal(jitted(a, a + 1, n / 2, n), jitted.__wrapped__(a, a + 1, n / 2, n))
    # Its kernel is compiled once for short columns, and once for all others.
    assert (statistics(jitted)["versions"], len(statistics(jitted)["kernels"])) == (1, 2)


def test_small_extents_stop_being_specialised():
    function = define("def f(a, b): return a + b")
    shapes = [(rows, columns) for rows in range(6) for columns in range(2, 8)]
    for shape in shapes:
        jitted = check(function, np.ones(shape), np.arange(shape[1]))
    check(function, np.ones((7, 1)), np.arange(9))
    check(function, np.ones((7, 3)), np.arange(4))
    assert statistics(jitted)["versions"] < 20


def test_globals_defaults_and_code_are_read_at_each_call():
    settings = types.ModuleType("settings")
    settings.gain = 2.0
    function = define(
        """
        def helper(x, offset=1.0): return x + offset
        def other(x, offset=1.0): return x - offset
        def f(x): return helper(x) * settings.gain + abs(x)
        """,
        settings=settings,
    )
    names = function.__globals__
    changes = [
        lambda: setattr(settings, "gain", 3.0),
        lambda: setattr(names["helper"], "__defaults__", (5.0,)),
        lambda: setattr(names["helper"], "__code__", names["other"].__code__),
        lambda: names.update(abs=np.negative),
    ]
    results = [check(function, 4.0)(4.0)]
    for change in changes:
        change()
        results.append(check(function, 4.0)(4.0))
    assert results == [14, 19, 31, 1, -7]


UNSUPPORTED = """
def helper(a):
    print("hello")

def f(a):
    a[0] = 1.0
    helper(a)
"""


def test_a_function_without_source_that_needs_a_break_falls_back_with_one_warning(capsys):
    function, a = define(UNSUPPORTED), np.zeros(2)
    del linecache.cache[function.__code__.co_filename]
    jitted = plait.jit(function)
    with pytest.warns(plait.FallbackWarning, match="source") as caught:
        jitted(a)
        jitted(a.astype(np.float32))
    assert (len(caught), caught[0].filename) == (1, __file__)
    assert (a[0], capsys.readouterr().out) == (1.0, "hello\n" * 2)


def test_strict_raises_before_any_effect():
    function, a = define(UNSUPPORTED), np.zeros(2)
    with pytest.raises(plait.UnsupportedError) as caught:
        plait.jit(function, strict=True)(a)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.filename, error.lineno, a[0]) == (function.__code__.co_filename, 3, 0.0)
    assert "print" in error.reason


@pytest.mark.parametrize(
    ("source", "argument", "cause"),
    [
        ("def f(a): return a + 1", np.ones(2, np.float16), "float16"),
        ("def f(a): return a + 1", np.ma.ones(2), "MaskedArray"),
        ("def f(a): return a + 2**70", 1, "more than 64 bits"),
        ("def f(a): return lambda: a", 3, "function is returned"),
        ("def f(a): return np.savetxt(a)", np.ones(2), "numpy.savetxt"),
        ("def f(a):\n return a\n yield", 1, "generator"),
        ("def f(a):\n try: return a\n finally: pass", 1, "try"),
        ("def f(a):\n pairs = zip(a, a)\n return [pairs]", np.ones(2), "iterator"),
        ("def f(a): return {a: 1, 'b': 2}", 1, "both strings"),
        ("def f(a):\n global g\n g = a", 1, "global"),
        ("def f(a):\n for _ in range(a): a = (a,)", 1, "type"),
    ],
)
def test_names_the_cause(source, argument, cause):
    with pytest.raises(plait.UnsupportedError, match=cause):
        plait.jit(define(source), strict=True)(argument)


def test_edited_source_is_never_compiled():
    function = define("def f(x): return x + 1")
    filename = function.__code__.co_filename
    linecache.cache[filename] = (0, None, ["def f(x): return x + 2\n"], filename)
    assert plait.jit(function, strict=True)(1) == 2


def test_a_callable_that_is_no_function_falls_back():
    with pytest.warns(plait.FallbackWarning, match="ufunc"):
        assert plait.jit(np.negative)(1) == -1


def test_runs_in_the_interpreter_under_an_errstate_that_raises():
    jitted = plait.jit(define("def f(a): return 1 / a"), strict=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert jitted(np.zeros(1))[0] == np.inf
        with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
            jitted(np.zeros(1))
        assert jitted(np.zeros(1))[0] == np.inf


def test_an_error_has_the_users_lines_and_numpys_message():
    function = define("def get(a, i):\n return a[i]\n\ndef f(a, i):\n i += 1\n return get(a, i)")
    with pytest.raises(IndexError, match=r"^index 9 is out of bounds for axis 0 with size 7$") as caught:
        plait.jit(function, strict=True)(np.ones(7), 8)
    frames = traceback.extract_tb(caught.tb)[1:]
    assert [(frame.name, frame.lineno, frame.line) for frame in frames] == [
        ("f", 6, "return get(a, i)"),
        ("get", 2, "return a[i]"),
    ]


def test_raises_the_users_exception_with_its_message():
    class DivergedError(ArithmeticError):
        pass

    function = define("def f(a, x): raise Error(f'{a.shape} at {x:.2f}, {a[0]!r}', 3)", Error=DivergedError)
    with pytest.raises(DivergedError) as caught:
        plait.jit(function, strict=True)(np.ones(7), 0.125)
    assert caught.value.args == ("(7,) at 0.12, np.float64(1.0)", 3)


@pytest.mark.parametrize(
    "message", ["'bad %d, %s' % (n, 1.5)", "'bad {}'.format(n)", "'bad ' + str(n) + '!'"]
)
def test_a_message_may_be_built_in_any_usual_way(message):
    with pytest.raises(ValueError) as caught:
        plait.jit(define(f"def f(n): raise ValueError({message})"), strict=True)(3)
    assert str(caught.value) == eval(message, {"n": 3})


def test_a_case_that_is_not_compiled_falls_back_only_when_it_comes_about():
    function = define("def f(a, flag): return np.zeros(1) == (None if flag else a)")
    check(function, np.zeros(1), False)
    with pytest.warns(plait.FallbackWarning, match="NoneType"):
        assert plait.jit(function)(np.zeros(1), True).tolist() == [False]
    writer = define("def f(a, flag):\n a += 1\n return a == (None if flag else a)")
    check(writer, np.zeros(1), False)


def test_too_large_an_array_is_a_memory_error():
    with pytest.raises(MemoryError):
        plait.jit(define("def f(n): return np.ones((n, n))"), strict=True)(2**28)


def test_results_own_their_memory_and_views_have_a_base():
    a = np.arange(9.0)
    part, whole, own = plait.jit(define("def f(a):\n t = a + 1\n return t[2:], t, a[1:]"), strict=True)(a)
    assert whole.flags.owndata and whole.base is None
    assert part.base is whole and own.base is a
    del part
    whole.resize(1000, refcheck=False)
    assert whole[8] == 9


def test_an_array_that_overlaps_itself_is_not_written_by_compiled_code():
    a = np.lib.stride_tricks.as_strided(np.zeros(9), (5, 5), (8, 8))
    check(define("def f(a): return a + 1"), a)
    with pytest.raises(plait.UnsupportedError, match="overlap"):
        plait.jit(define("def f(a): a += 1"), strict=True)(a)


def test_fastmath_changes_only_rounding():
    function = define("def f(a): return a * a - a * 0.3")
    a = np.linspace(1, 2, 50)
    np.testing.assert_allclose(plait.jit(function, strict=True, fastmath=True)(a), function(a), rtol=1e-15)


def test_other_threads_run_during_a_call():
    # The loop sees the flag only if this thread can set it meanwhile. The store keeps it from being hoisted.
    wait = define(
        """
        def wait(started, flag):
            for _ in range(20_000_000_000):
                started[0] = 1
                if flag[0]:
                    return True
            return False
        """
    )
    started, flag, results = np.zeros(1), np.zeros(1), []
    thread = threading.Thread(target=lambda: results.append(plait.jit(wait, strict=True)(started, flag)))
    thread.start()
    while thread.is_alive() and not started[0]:
        pass
    flag[0] = 1
    thread.join()
    assert results == [True]


def test_many_threads_may_compile_and_call_at_once():
    jitted = plait.jit(define("def f(a): return (a * a + 1).max(axis=0)"), strict=True)
    arrays = [np.arange(300_000).reshape(500, -1).astype(dtype) for dtype in "ldfildfi"]
    with ThreadPoolExecutor(4) as pool:
        for a, got in zip(arrays, pool.map(jitted, arrays), strict=True):
            np.testing.assert_array_equal(got, jitted.__wrapped__(a))


def test_is_collected_with_its_module():
    function = define("def g(x): return x\ndef f(x): return g(x)")
    function.__globals__["jitted"] = jitted = plait.jit(function, strict=True)
    jitted(1)
    alive = weakref.ref(jitted)
    del function, jitted
    gc.collect()
    assert alive() is None


def test_thousands_of_chained_statements_compile():
    check(define("def f(x, y):\n" + " x = x * 0.5 + y\n" * 5000 + " return x"), np.ones(9), np.arange(9.0))
