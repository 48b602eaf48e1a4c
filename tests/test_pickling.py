"""Jitted functions in pickles."""

import copy
import functools
import gc
import inspect
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import cloudpickle
import numpy as np
import pytest

import plait
from commands import output_of, saved
from harness import define, statistics

X = np.arange(8.0)
each_pickler = pytest.mark.parametrize("pickler", [pickle, cloudpickle], ids=lambda module: module.__name__)


def sent(value, pickler=pickle):
    return pickle.loads(pickler.dumps(value))


@plait.jit
def decorated(x):
    return x + 1


def plain(x):
    return x * 3 + 1


def noisy(x):
    print(end="")
    return x + 1


class Scaler:
    factor = 3.0

    @plait.jit
    def method(self, x):
        return x * self.factor

    @plait.jit
    @staticmethod
    def static(x):
        return x - 1

    @plait.jit
    @classmethod
    def of_class(cls, x):
        return x * cls.factor


def scaling_by(factor):
    return plait.jit(lambda x: x * factor, strict=True)


@each_pickler
def test_what_can_be_imported_goes_by_name(pickler):
    for function in (decorated, Scaler.method, Scaler.static):
        assert sent(function, pickler) is function
    assert sent(Scaler().method, pickler).__func__ is Scaler.method
    assert sent(Scaler.of_class, pickler)(2) == 6
    assert sent(plait.jit(plain), pickler).__wrapped__ is plain
    assert sent(plait.jit(decorated, fastmath=True), pickler).__wrapped__ is decorated.__wrapped__


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_protocol(protocol):
    for function in (decorated, plait.jit(plain), scaling_by(2.0)):
        assert pickle.loads(pickle.dumps(function, protocol))(1.5) == function.__wrapped__(1.5)


@pytest.mark.parametrize("function", [noisy, lambda x: print(end="") or x + 1], ids=["by name", "by value"])
def test_the_options_go_along(function):
    assert sent(plait.jit(function))(1) == 2
    with pytest.raises(plait.UnsupportedError):
        sent(sent(plait.jit(function, strict=True)))(1)
    assert statistics(sent(plait.jit(function, fastmath=True)))["fast_math"]
    assert not statistics(sent(plait.jit(function)))["fast_math"]


def test_whether_to_cache_goes_along(empty_cache):
    function = define("def f(x): return x * x")
    sent(plait.jit(function, cache=False))(X)
    assert not empty_cache.exists()
    sent(plait.jit(function))(X)
    assert any(empty_cache.iterdir())


def test_the_device_goes_along():
    with pytest.raises(RuntimeError, match="99"):
        sent(plait.jit(plain, device="vulkan:99"))(X)


@each_pickler
def test_each_arrival_has_its_own_values_and_all_share_one_compilation(pickler):
    make = define("def make(factor): return lambda x: x * factor", __name__="__main__")
    arrivals = [sent(plait.jit(make(float(factor))), pickler) for factor in range(300)]
    assert [each(X)[1] for each in arrivals] == list(range(300))
    assert statistics(arrivals[-1])["versions"] == 1


def test_the_threads_of_a_worker_share_the_first_compilation():
    pickled = pickle.dumps(plait.jit(define("def f(x): return (x * x).sum()"), cache=False))
    together = threading.Barrier(4)

    def task(function):
        together.wait()
        return function(X)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(task, [pickle.loads(pickled) for _ in range(4)])) == [140] * 4
    assert statistics(pickle.loads(pickled))["versions"] == 1


def test_compiled_code_outlives_the_arrivals_which_are_freed():
    pickled = pickle.dumps(plait.jit(define("def f(x): return x + 1")))
    first = pickle.loads(pickled)
    first(X)
    alive = weakref.ref(first)
    del first
    gc.collect()
    assert alive() is None
    assert statistics(pickle.loads(pickled))["versions"] == 1


def test_globals_and_callees_are_those_of_the_time_of_pickling():
    function = define("def f(x): return g(x) + OFFSET", OFFSET=1.0, g=define("def g(x): return x * 2"))
    jitted = plait.jit(function, strict=True)
    first = sent(jitted)
    function.__globals__["OFFSET"] = 5.0
    second = sent(jitted)
    assert (first(1.0), second(1.0), statistics(second)["versions"]) == (3.0, 7.0, 1)
    function.__globals__["g"] = define("def g(x): return x * 10")
    assert (sent(jitted)(1.0), first(1.0)) == (15.0, 3.0)


def test_the_functions_of_one_pickle_go_on_sharing_their_globals_and_arrays():
    namespace = {"__name__": "__main__", "plait": plait, "total": np.zeros(2), "step": 1.0}
    exec("@plait.jit\ndef add(): total[:] += step", namespace)
    exec("def task(new):\n global step; add(); step = new; add(); return total", namespace)
    for new in 10.0, 20.0:
        task = sent(namespace["task"], cloudpickle)
        assert task(new).tolist() == [1 + new] * 2
    assert statistics(task.__globals__["add"])["versions"] == 1


@pytest.mark.parametrize("body", ["x + big[0]", "print(end='') or x + big[0]"])
def test_a_worker_keeps_no_data_of_an_arrival(body):
    make = define(f"def make(big): return lambda x: {body}", __name__="__main__")
    arrived = sent(plait.jit(make(np.ones(3))))
    arrived(X)
    data = weakref.ref(arrived.__wrapped__.__closure__[0].cell_contents)
    del arrived
    gc.collect()
    assert data() is None


def test_two_arrivals_of_one_pickle_share_no_state():
    count = 0

    @plait.jit
    def counter():
        nonlocal count
        count += 1
        return count

    pickled = pickle.dumps(counter)
    a, b = pickle.loads(pickled), pickle.loads(pickled)
    assert [a(), a(), b(), a(), count] == [1, 2, 1, 3, 0]


def test_recursion_and_attributes():
    @plait.jit(strict=True)
    def even(n: int, step=1) -> bool:
        """Whether it is even."""
        return n == 0 or odd(n - step)

    @plait.jit(fastmath=True)
    def odd(n):
        return n != 0 and even(n - 1)

    even.unit = "none"
    arrived = sent(even)
    assert (arrived(10), arrived(7)) == (True, False)
    assert inspect.signature(arrived) == inspect.signature(even)
    for name in (
        "__name__",
        "__qualname__",
        "__module__",
        "__doc__",
        "__defaults__",
        "__annotations__",
        "unit",
    ):
        assert getattr(arrived, name) == getattr(even, name)
    arrived_odd = inspect.getclosurevars(arrived.__wrapped__).nonlocals["odd"]
    assert statistics(arrived_odd)["fast_math"]
    assert inspect.getclosurevars(arrived_odd.__wrapped__).nonlocals["even"] is arrived


def test_a_class_by_value_with_jitted_methods():
    class Local:
        factor = 2.0

        @plait.jit
        def apply(self, x):
            return x * Local.factor

    assert sent(Local(), cloudpickle).apply(4.0) == 8.0


def test_classes_and_jitted_arguments_that_go_by_value_cost_no_more_compilations():
    class Point:
        def __init__(self, x):
            self.x = x

        def doubled(self):
            return 2 * self.x

    pair = plait.jit(lambda g, x: g(Point(x).doubled()), strict=True), plait.jit(lambda y: y + 1)
    for _ in range(3):
        f, g = sent(pair)
        assert f(g, 2.0) == 5.0
    assert statistics(f)["versions"] == 1


def test_a_module_that_is_registered_with_cloudpickle_goes_by_value():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    try:
        arrived = sent(decorated, cloudpickle)
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[__name__])
    assert arrived.__wrapped__ is not decorated.__wrapped__
    assert arrived(1) == 2


def test_what_is_no_python_function_goes_with_cloudpickle():
    with pytest.warns(plait.FallbackWarning):
        assert sent(plait.jit(functools.partial(plain, 2)), cloudpickle)() == 7


def test_a_receiver_that_disables_jit_gets_plain_functions(monkeypatch):
    pickled = pickle.dumps([scaling_by(2.0), plait.jit(plain)])
    monkeypatch.setenv("PLAIT_DISABLE", "1")
    by_value, by_name = pickle.loads(pickled)
    assert inspect.isfunction(by_value) and by_value(2.0) == 4.0
    assert by_name is plain and not vars(plain)


def test_a_copy_is_the_function_itself():
    function = scaling_by(2.0)
    assert copy.copy(function) is function and copy.deepcopy([function])[0] is function


def test_what_cannot_be_pickled_is_named():
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"cannot pickle '_thread\.lock'"):
        pickle.dumps(plait.jit(lambda: lock))


@each_pickler
def test_a_pickle_of_another_python_is_refused(pickler, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("platform.python_version", lambda: "3.10.4")
        patch.setattr("importlib.util.MAGIC_NUMBER", b"o\r\r\n")
        pickled = pickler.dumps(scaling_by(2.0))
    with pytest.raises(pickle.UnpicklingError, match=r"under Python 3\.10\.4"):
        pickle.loads(pickled)


def test_a_function_without_source_is_compiled_from_its_bytecode():
    namespace = {}
    exec("def f(x):\n    return (x * x).sum()", namespace)
    assert sent(plait.jit(namespace["f"], strict=True))(X) == 140


SENDER = """
    import pickle, sys, cloudpickle, numpy as np, plait

    def checked(x):
        print("checking")
        if x.min() < 0:
            raise ValueError("negative")
        return np.sqrt(x) + OFFSET

    @plait.jit
    def total(x):
        y = checked(x * x * x)
        return (y * y).sum()

    OFFSET = 1.0
    with open(sys.argv[1], "wb") as file:
        sys.modules[sys.argv[2]].dump(total, file)
"""

RECEIVER = """
import pathlib, pickle, sys, traceback, numpy as np, plait
total = pickle.loads(pickle.dumps(pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())))  # As if passed on.
report = plait.explain(total, np.ones(100)).to_dict()
print([each["line"] for each in report["breaks"]], len(report["kernels"]) > 0, total(np.ones(100)))
try:
    total(-np.ones(100))
except ValueError as error:
    print(traceback.extract_tb(error.__traceback__)[-1].line)
"""


@each_pickler
def test_a_function_of_a_script_takes_its_source_along(tmp_path, pickler):
    script = saved(tmp_path / "sender.py", SENDER)
    output_of(script, tmp_path / "pickle", pickler.__name__)
    script.unlink()
    lines = (
        output_of("-W", "error", "-c", RECEIVER, tmp_path / "pickle").replace("checking\n", "").splitlines()
    )
    assert lines == ["[4] True 400.0", 'raise ValueError("negative")']


def test_the_source_that_came_along_is_used_where_the_file_differs(tmp_path):
    script = saved(tmp_path / "sender.py", SENDER)
    output_of(script, tmp_path / "pickle", "pickle")
    saved(script, SENDER.replace("x * x * x", "x * 5"))
    total = pickle.loads((tmp_path / "pickle").read_bytes())
    assert plait.explain(total, np.ones(100)).to_dict()["kernels"]
    assert total(np.ones(100)) == 400


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_sees_the_globals_that_its_initializer_sets(tmp_path, method):
    script = """
        import multiprocessing, sys, plait

        SCALE = None

        def initialize():
            global SCALE
            SCALE = 10

        @plait.jit
        def scaled(n):
            return n * SCALE

        def adding(k):
            return plait.jit(lambda n: n + k)

        if __name__ == "__main__":
            with multiprocessing.get_context(sys.argv[1]).Pool(1, initialize) as pool:
                print(pool.map(scaled, [1, 2]), pool.map(adding(5), [1, 2]))
    """
    assert output_of(saved(tmp_path / "pool.py", script), method) == "[10, 20] [6, 7]\n"
