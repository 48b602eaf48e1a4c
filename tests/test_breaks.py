"""What cannot be compiled runs in the interpreter, in order, and the work around it is still compiled."""

import asyncio
import contextlib
import gc
import inspect
import io
import logging
import os
import tempfile
import traceback
import types
import warnings
import weakref

import numpy as np
import pytest

import plait
import plait._host
from conformance import conform
from harness import clone, define

X = np.linspace(0.5, 2.0, 50)


class Opaque:
    """Compiled code cannot look into an instance."""

    def __getattr__(self, name):
        return 2.0


def agree(source, *args, **names):
    """Asserts that the first call and the later ones do as the interpreter does. Gives a report."""
    function = define(source, Opaque=Opaque, **names)
    jitted = plait.jit(function)
    want = conform.observe(function, lambda: clone(args))
    for _ in range(3):
        with warnings.catch_warnings(action="error"):
            got = conform.observe(jitted, lambda: clone(args))
        assert conform.difference(want, got, "case") is None
        assert got.get("message") == want.get("message")
    if want["raised"]:
        return None
    with contextlib.redirect_stdout(io.StringIO()):
        return plait.explain(jitted, *clone(args)).to_dict()


def kernel_lines(report):
    return sorted(kernel["lines"] for kernel in report["kernels"])


def break_lines(report):
    return sorted({each["line"] for each in report["breaks"]})


def test_work_before_and_after_a_break_is_fused():
    report = agree(
        """\
        def f(x):
            t = x * x + 1
            y = np.sqrt(t)
            print("half-way")
            u = y - x
            return u * u
        """,
        X,
    )

    assert break_lines(report) == [4]
    assert kernel_lines(report) == [[2, 3], [5, 6]]
    assert report["temporaries"] == 1


def test_the_arguments_of_a_break_fuse_with_what_comes_before():
    report = agree(
        """\
        def f(x, log):
            t = x * x + 1
            log.info("%s", (t * 2).max())
        """,
        X,
        logging.getLogger("quiet"),
    )

    assert kernel_lines(report) == [[2, 3]]
    assert report["temporaries"] == 0


@pytest.mark.parametrize(
    ("body", "kernels"),
    [
        ("return np.exp(len(repr(x * x + 1)) / 1e3 * x) + 1", 2),
        ("return f'{(x * x).sum():.3f} and {(x + 1).max()!r}'", 2),
        ("return x * Opaque().rate + 1", 1),
        ("x += np.random.RandomState(1).bytes(1)[0] * x", 1),
        ("x[1:] += len(repr(x)) * np.ones(len(x) - 1) + 1", 1),
        ("for k in range(3): x = x * x + 1; print(k)", 1),
        ("while (x * x).max() < 1e4: x = x * 2 + 1; print('again')", 2),
        ("if (x * x).max() > 1 and len(x): print(x[0])", 1),
        ("for _ in map(str, x[:2]): x *= x + 1", 1),
        ("with contextlib.nullcontext(3) as k: return x * k + 1", 1),
        ("try: return x * x + 1\n finally: print('done')", 1),
        ("try: x[99]\n except IndexError: return x * x + 1", 1),
        ("match x.shape:\n  case (n,): return x * n + 1", 1),
        ("import cmath; return x * cmath.pi + 1", 1),
        ("global G; G = x * x + 1; return G[0]", 1),
        ("y = x * x + 1; return sorted(locals())", 1),
        ("y = x * x + 1; return eval('y[3]')", 1),
        ("y = x * x + 1; print(); del x; return y", 1),
        ("class C: k = 3\n return x * C.k + 1, C.__qualname__", 1),
        ("k = 3; g = lambda: k; print(g.__qualname__); k += 1; return x * g() + 1", 1),
        ("return [len(str(k)) for k in x * x + 1]", 1),
        ("y: int = x * x + 1; print(); return y", 1),
        ("assert len(str((x * x).sum())) > 2, 'short'", 1),
        ("print(*(x * 2 + 1)[:2], (x + 1).sum(), **{'sep': ';'})", 1),
    ],
)
def test_a_break_costs_only_itself(body, kernels):
    report = agree(f"def f(x):\n {body}", X, contextlib=contextlib)

    assert report["breaks"]
    assert len(report["kernels"]) == kernels


def test_the_functions_that_a_break_calls_are_compiled():
    report = agree(
        """\
        class Model:
            def __call__(self, x):
                print("called")
                return x * 3 + 1
        def inner(x, *rest, scale=2, **options):
            y = x * scale + 1
            print(rest, options)
            return y
        def f(x):
            return [inner(x, k, tag=k) for k in range(2)], Model()(x)
        """,
        X,
    )

    assert break_lines(report) == [3, 7]
    assert kernel_lines(report) == [[4], [6]]


def test_a_loop_with_a_return_is_compiled_beside_a_break():
    source = """\
        def f(x, limit):
            print("searching")
            for k in range(len(x)):
                if x[k] > limit:
                    return k
            print("not found")
        """
    for limit in (1.0, 9.0):
        assert break_lines(agree(source, X, limit)) == [2, 6]


def test_a_method_keeps_its_class():
    report = agree(
        """\
        class Base:
            def step(self, x):
                return x + 1
        class Derived(Base):
            __gain = 3
            def step(self, x):
                print(__class__.__name__)
                return super().step(x * self.__gain)
        def f(x):
            return Derived().step(x)
        """,
        X,
    )

    assert kernel_lines(report) == [[3, 8]]


def test_a_recursive_function_may_break():
    source = """\
        def f(x, n):
            print(n)
            return x if n == 0 else f(x * x + 1, n - 1) / 2
        """
    assert break_lines(agree(source, X, 3)) == [2]


@pytest.mark.parametrize(
    "body",
    [
        "print(1); y = x * 2 + z; z = 1",
        "print(1); print(2); y = x * 2; print(z); z = 1",
        "print(1); y = x * 2; del y; print(2); y + 1",
        "print(1); g = lambda: z; y = x * z + 1; z = 1",
        "print(1)\n if x.sum() < 0: z = x * 2\n print(2); return z",
        "print(1); x = x + 1\n try: print(z); z = 1\n except UnboundLocalError: return x",
    ],
)
def test_a_variable_without_a_value_raises_as_it_would(body):
    agree(f"def f(x):\n {body}", X)


def test_a_handler_sees_variables_and_arrays_as_they_were_at_the_error():
    source = """\
        def f(x, n):
            total = 0.0
            try:
                for k in range(n):
                    x[k] += 1
                    total += x[k]
            except IndexError:
                return k, total
            return total
        """
    for n in (10, 99):
        agree(source, X, n)


def test_a_variable_that_may_not_be_assigned_keeps_whatever_it_held():
    source = """\
        def f(x, limit):
            best = Opaque()
            for k in range(len(x)):
                if x[k] > limit:
                    best = k
            return type(best).__name__
        """
    for limit in (1.0, 9.0):
        agree(source, X, limit)


def test_globals_are_read_on_the_right_side_of_a_break():
    agree(
        """\
        def bump():
            global G
            G += 1
            return 1
        def f(x):
            global G
            G = 1
            return G * x + bump() * x * G, G + bump()
        """,
        X,
    )


def test_assigning_a_dead_variable_still_finalises_its_old_value():
    agree(
        """\
        class Noisy:
            def __del__(self):
                print("finalised")
        def f(x):
            guard = Noisy()
            guard = x * x + 1
            print("afterwards")
        """,
        X,
    )


def test_a_dead_array_is_freed_unless_python_code_has_had_it():
    function = define(
        """\
        def f(x, spy):
            used = x * 2 + 1
            seen = x * 3 + 1
            spy.watch(used.view(), seen)
            total = (used * seen).sum()
            return spy.alive(), total
        """
    )

    class Spy(Opaque):
        def watch(self, view, array):
            self.references = [weakref.ref(each) for each in (view.base, array)]

        def alive(self):
            return [reference() is not None for reference in self.references]

    assert plait.jit(function)(X, Spy())[0] == [False, True]


def test_a_generator_stays_lazy_and_is_compiled_between_its_yields():
    function = define(
        """\
        def steps(x):
            while True:
                sent = yield (x * x + 1).sum()
                x = x * sent + 1
        """
    )
    plain, compiled = function(X), plait.jit(function)(X)

    assert isinstance(compiled, types.GeneratorType)
    assert compiled.__qualname__ == "steps"
    assert [compiled.send(k) for k in (None, 2, 3)] == pytest.approx([plain.send(k) for k in (None, 2, 3)])
    assert kernel_lines(plait.explain(lambda: compiled.send(2)).to_dict()) == [[3], [4]]


def test_a_coroutine_is_compiled_between_its_awaits():
    function = define(
        """\
        async def f(x):
            y = await asyncio.sleep(0, x * x + 1)
            async with asyncio.timeout(10):
                return y * y + x
        """,
        asyncio=asyncio,
    )
    jitted = plait.jit(function)

    assert np.array_equal(asyncio.run(jitted(X)), asyncio.run(function(X)))
    assert kernel_lines(plait.explain(lambda: asyncio.run(jitted(X))).to_dict()) == [[2], [4]]
    assert inspect.iscoroutinefunction(jitted)


@pytest.mark.parametrize("failing", ["x[99] * x", "helper(x)", "int('x')"])
def test_a_traceback_has_the_same_lines(failing):
    function = define(
        f"""\
        def helper(x):
            print("helping")
            return x * x + x[:3]
        def f(x):
            print("first")
            y = x * 2 + 1
            print("second")
            y = y * y
            return y + {failing}
        """
    )

    def lines(version):
        with pytest.raises((IndexError, ValueError)) as caught:
            version(X)
        return [(entry.filename, entry.lineno, entry.name) for entry in traceback.extract_tb(caught.tb)[1:]]

    jitted = plait.jit(function)
    assert [lines(jitted) for _ in range(3)] == [lines(function)] * 3


def test_logging_and_warnings_name_the_same_lines(caplog):
    function = define(
        """\
        def f(x):
            y = x * x + 1
            logging.warning("%s", y.max())
            warnings.warn("careful", stacklevel=2)
        """,
        logging=logging,
        warnings=warnings,
    )
    jitted = plait.jit(function)
    for _ in range(2):
        with pytest.warns(UserWarning, match="careful") as caught:
            jitted(X)
        assert caught[0].filename == __file__

    assert [(record.funcName, record.lineno) for record in caplog.records] == [("f", 3)] * 2


def test_a_strange_array_does_not_slow_the_calls_with_plain_ones():
    jitted = plait.jit(define("def f(x):\n print(end='')\n return x * x + 1"))

    assert jitted(np.ma.masked_greater(X, 1.0)).mask.any()
    assert jitted(X.astype(">f8")).dtype == np.float64
    assert kernel_lines(plait.explain(jitted, X).to_dict()) == [[3]]


def test_closures_of_one_function_keep_their_own_cells():
    def counter(step):
        total = 0.0

        @plait.jit
        def add(x):
            nonlocal total
            print(end="")
            total += (x * step).sum()
            return total

        return add

    ones = np.ones(8)
    first, second = counter(1), counter(10)

    assert [first(ones), second(ones), first(ones), second(ones)] == [8, 80, 16, 160]


def test_code_that_keeps_changing_type_is_given_up_with_one_warning():
    function = define(
        """\
        def f(x, names):
            for name in names:
                print(end="")
                x = x * len(name) % 7
            return x
        """
    )
    names = ["n" * length for length in range(1, 41)]

    with pytest.warns(plait.FallbackWarning, match="32 different signatures") as caught:
        assert np.array_equal(plait.jit(function)(X, names), function(X, names))

    assert len(caught) == 1


def test_a_growing_list_is_not_passed_to_compiled_code_for_ever():
    report = agree(
        """\
        def f(x):
            history = []
            for _ in range(2000):
                history.append((x * x).max())
                print(end="")
            return len(history)
        """,
        X,
    )

    assert any("container" in each["reason"] and each["line"] == 4 for each in report["breaks"])


def test_many_breaks_in_a_row_need_no_deep_stack():
    report = agree("def f(x):\n" + " x = x * 0.5 + 1; print(end='')\n" * 80 + " return x", X)

    assert len(report["breaks"]) == 80


def test_a_function_with_nothing_to_compile_is_run_as_it_was_written():
    function = define("import sys\ndef f(text): return ' '.join(text.split()), FRAME().f_code")
    function.__globals__["FRAME"] = function.__globals__["sys"]._getframe
    jitted = plait.jit(function)

    assert [jitted("a  b") for _ in range(3)][-1][1] is function.__code__


def test_a_fault_in_cutting_is_a_warning_and_the_call_goes_on(monkeypatch):
    monkeypatch.setattr("plait._breaks.edits.make_movable", None)
    jitted = plait.jit(define("def f(x):\n print(end='')\n return x + 1"))

    with pytest.warns(plait.CompilerBugWarning, match="please report") as caught:
        assert [jitted(1), jitted(2.5)] == [2, 3.5]

    assert len(caught) == 1


def test_a_fault_in_reading_a_global_is_a_warning_and_later_calls_go_on(monkeypatch):
    def classify(value, *rest):
        return real(value, *rest) if value is not np else {}["fault"]

    real = plait._host.classify
    monkeypatch.setattr("plait._host.classify", classify)
    jitted = plait.jit(define("def f(x): return np.abs(x)"))

    with pytest.warns(plait.CompilerBugWarning, match="KeyError"):
        assert [jitted(-1), jitted(-2), jitted(3)] == [1, 2, 3]


def test_an_object_whose_getattr_raises_anything_is_a_break():
    class Model:
        def __getattr__(self, name):
            return {"w": 2.0}[name]

        def __call__(self, x):
            return x * self.w

    model = Model()
    jitted = plait.jit(lambda x: model(x) + 1)
    assert [jitted(1.0), jitted(2.0)] == [3.0, 5.0]


def test_a_function_with_breaks_can_be_collected():
    function = define("def g(x):\n print(end='')\n return x * 2\ndef f(x):\n return g(x * x) + 1")
    jitted = function.__globals__["jitted"] = plait.jit(function)
    for _ in range(2):
        jitted(X)
    reference = weakref.ref(function)

    del function, jitted
    gc.collect()

    assert reference() is None


def test_what_a_dead_container_holds_is_not_finalised_early():
    source = """\
        def f(x):
            held = {"folder": tempfile.TemporaryDirectory()}
            path = held["folder"].name
            y = x * 2
            if y.sum() < 0:
                held = None
            y = y + 1
            return os.path.exists(path), y.sum()
        """
    jitted = plait.jit(define(source, os=os, tempfile=tempfile))

    assert [jitted(np.ones(9)) for _ in range(2)] == [(True, 27)] * 2


def test_a_bare_annotation_makes_a_name_local():
    source = """\
        def f(x):
            total: float
            def start():
                nonlocal total
                total = 2.0
            start()
            print(end="")
            return x * total + 1
        """
    assert plait.jit(define(source))(3) == 7
    with pytest.raises(UnboundLocalError):
        plait.jit(define("def f(x):\n z: int\n print(end='')\n return x + z", z=1))(3)
