"""Functions as values, calling conventions, recursion, and what is compiled once."""

import functools
import operator
import sys
import threading
import traceback

import numpy as np
import pytest

import plait
from harness import check, define, statistics

A = np.arange(1.0, 8.0)


def double(x):
    return x * 2.0


def affine(x, scale=2.0, *, shift=0.0):
    return x * scale + shift


def make_scaler(factor):
    def scale(x):
        return x * factor

    return scale


def make_counter():
    count = 0

    def step(by=1):
        nonlocal count
        count += by
        return count

    return step


def apply(f, x):
    return f(x) + 1.0


def test_closures_see_later_bindings_and_keep_their_own_cells():
    def run(a, n):
        k = 1.0
        scaled = lambda: a * k  # noqa: E731
        first = scaled()
        for i in range(n):
            k = k + i if i % 2 else a[i]
        one, other = make_counter(), make_counter()
        for _ in range(n):
            one()
            other(one(2))
        return first, scaled(), one(), other()

    check(run, A, 5)
    check(run, A, 0)


def test_closures_made_in_a_loop():
    def run(x, n):
        late = [lambda v: v + i for i in range(n)]  # noqa: B023
        early = [lambda v, i=i: v + i for i in range(n)]
        made = []
        for k in range(n):
            made.append(make_scaler(k))
        return [f(x) for f in late], [f(x) for f in early], sum(f(x) for f in made)

    check(run, 10, 7)
    check(run, 1.5, 0)


def test_a_captured_variable_that_is_not_bound():
    def run(flag):
        def peek():
            return value

        if flag:
            value = 3
        return peek()

    check(run, True)
    check(run, False)


def test_loops_fuse_across_a_call_through_a_value():
    def run(f, a):
        g = functools.partial(affine, shift=1.0)
        return np.sum(apply(lambda v: g(f(v)) ** 2, a))

    assert statistics(check(run, make_scaler(3.0), np.arange(100.0)))["allocations"] == 0


def test_functions_chosen_at_run_time():
    def run(a, choices, flag):
        table = [double, abs, np.sqrt, lambda v: v - 1, functools.partial(affine, scale=3), make_scaler(a[0])]
        named = {"up": double, "down": lambda v: v / 2}
        for i, k in enumerate(choices):
            a[i] = table[k](a[i])
        return named["up" if flag else "down"](a), (double if flag else np.negative)(a)

    check(run, A, np.array([0, 1, 2, 3, 4, -1]), True)
    check(run, A, np.array([0, 6]), False)


def test_functions_as_arguments():
    class Scale:
        def __init__(self, k):
            self.k = k

        def times(self, x):
            return x * self.k

        def __call__(self, x):
            return x + self.k

    jitted = plait.jit(strict=True)(apply)
    functions = [
        double,
        np.exp,
        plait.jit(double),
        Scale(2).times,
        Scale(3),
        functools.partial(np.power, 2.0),
    ]
    functions += [A.dot, np.add.reduce, functools.partial(affine, shift=A), operator.neg]
    for f in functions:
        np.testing.assert_allclose(jitted(f, A), apply(f, A), rtol=1e-15)


@pytest.mark.parametrize(
    "make",
    [make_scaler, lambda k: functools.partial(affine, scale=k), lambda k: lambda x, k=k: x * k],
    ids=["closure", "partial", "default"],
)
def test_a_fresh_function_of_the_same_code_is_not_compiled_again(make):
    jitted = plait.jit(apply, strict=True)
    for k in (2.0, 3.0, 5.0):
        assert np.array_equal(jitted(make(k), A), A * k + 1)
    assert statistics(jitted)["versions"] == 1


def test_the_cell_of_an_argument_is_written():
    def run(step, other, n):
        for _ in range(n):
            step(2)
        return other()

    jitted = plait.jit(run, strict=True)
    step, other = make_counter(), make_counter()
    assert (jitted(step, other, 3), step()) == (1, 7)
    assert (jitted(step, step, 3), step()) == (14, 15)


def test_star_arguments():
    def inner(a, b=1, /, *rest, c=3, **options):
        return a + b + c + sum(rest) + options.get("b", 0) + len(options)

    def forward(f, *args, **kwargs):
        return f(*args, **kwargs)

    def run(a, extra, **more):
        return forward(inner, a, *extra, **more, b=5), inner(a, **more), forward(affine, x=a, shift=2)

    jitted = check(run, A, [1, 2, 3, 4, 5, 6])
    assert np.array_equal(jitted(A, (), c=7, z=1)[1], run(A, (), c=7, z=1)[1])
    check(lambda a: affine(a, shift=1, **{"shift": 2}), A)  # noqa: PIE804


def test_decorators_of_a_nested_function():
    def twice(f):
        return lambda x: f(f(x))

    def run(a):
        @twice
        @twice
        def step(x):
            return x * 2 + 1

        return step(a)

    check(run, A)


def test_functional_builtins():
    def run(a, n):
        squares = map(lambda x, y: x * y, a, range(n))
        return (
            list(squares),
            functools.reduce(operator.mul, filter(lambda x: x > 2, a), 1),
            max(range(n), key=lambda i: -abs(a[i] - 3.2)),
            next((i for i, x in enumerate(a) if x > 4), -1),
            callable(double),
        )

    check(run, A, 5)
    check(run, A, 0)


def test_an_iterator_is_not_used_twice():
    def run(a):
        pairs = zip(a, a, strict=False)
        return sum(x * y for x, y in pairs), sum(x for x, _ in pairs)

    with pytest.raises(plait.UnsupportedError, match="more than once"):
        plait.jit(run, strict=True)(A)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def transform(x):
    if len(x) == 1:
        return x.astype(complex)
    even, odd = transform(x[::2]), transform(x[1::2])
    turned = np.exp(-2j * np.pi * np.arange(len(x) // 2) / len(x)) * odd
    return np.concatenate([even + turned, even - turned])


def quicksort(a, low, high):
    if low >= high:
        return
    pivot, i = a[high], low
    for j in range(low, high):
        if a[j] < pivot:
            a[i], a[j] = a[j], a[i]
            i += 1
    a[i], a[high] = a[high], a[i]
    quicksort(a, low, i - 1)
    quicksort(a, i + 1, high)


def test_recursion():
    check(fibonacci, 20)
    check(is_even, 101)
    check(transform, np.arange(64.0) % 7)
    check(quicksort, np.random.default_rng(1).random(200), 0, 199)


def test_a_recursive_call_may_write_what_its_caller_has_read():
    def clear(a, n):
        if n:
            a[n - 1] = 0
            clear(a, n - 1)

    def run(a):
        before = a * 2
        clear(a, len(a))
        return before + a

    check(run, A)


def test_a_nested_recursion_that_fills_a_list():
    def run(n):
        found, calls = [], 0

        def place(columns):
            nonlocal calls
            calls += 1
            if len(columns) == n:
                found.append(columns)
            for c in range(n):
                if all(c != d and abs(c - d) != len(columns) - r for r, d in enumerate(columns)):
                    place([*columns, c])

        place([])
        return found, calls

    check(run, 6)


def test_a_recursion_on_types_ends():
    def total(a):
        return a if a.ndim == 0 else total(a.sum(axis=a.ndim - 1))

    def depth(nest, axis):
        return nest[axis] if axis == 0 else depth(nest[axis], axis - 1)

    check(total, np.arange(24).reshape(2, 3, 4))
    check(lambda a: depth((1, "x", (None, (a, 2))), 2), A)


def runaway(n):
    return 1 + runaway(n + 1)


def count_down(n):
    return 0 if n == 0 else 1 + count_down(n - 1)


def test_runaway_recursion_raises():
    check(runaway, 0)
    check(count_down, sys.getrecursionlimit() + 1)
    check(count_down, sys.getrecursionlimit() // 2)


def test_recursion_stops_before_the_stack_does():
    jitted, raised = plait.jit(runaway, strict=True), []

    def call():
        with pytest.raises(RecursionError) as error:
            jitted(0)
        raised.append(error.type)

    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**9)
    try:
        thread = threading.Thread(target=call)
        thread.start()
        thread.join()
    finally:
        sys.setrecursionlimit(limit)
    assert raised == [RecursionError]


def test_a_traceback_has_every_call_of_a_recursion():
    def descend(a, n):
        if n % 2:
            return descend(a, n - 1)
        return a[99] if n == 0 else descend(a, n - 1)

    def lines(function):
        with pytest.raises(IndexError) as error:
            function(A, 5)
        return [frame.lineno for frame in traceback.extract_tb(error.tb) if frame.name == "descend"]

    assert lines(plait.jit(descend, strict=True)) == lines(descend)


def test_a_large_function_is_compiled_once_for_each_signature(capfd, monkeypatch):
    body = "".join(f"    x = x * 0.5 + {k} if x < {k} else x - 1 / (1 + x * x)\n" for k in range(30))
    calls = "".join(f"    total += large(total + {k}, {k}) + large(n + {k}, None)\n" for k in range(20))
    run = define(f"def large(x, unused):\n{body}    return x\ndef run(total, n):\n{calls}    return total\n")
    monkeypatch.setenv("PLAIT_LOG", "translate")

    check(run, 0.5, 2)

    listing = capfd.readouterr().err
    assert (listing.count("procedure "), listing.count("invoke ")) == (2, 40)


def test_calls_that_double_at_each_level_stay_small():
    levels = "".join(f"def f{k + 1}(x):\n    return f{k}(x) - f{k}(x * 0.5)\n" for k in range(16))
    check(define(f"def f0(x):\n    return x + 1\n{levels}"), 1.0)


@pytest.mark.parametrize(
    "body",
    [
        "return list(zip(*(iter(x),) * 2))",
        "a = b = iter(x); return list(a), list(b)",
        "return next(it := iter(x)), list(it)",
        "return list(map(lambda k, it=iter(x): next(it), range(3)))",
    ],
)
def test_an_iterator_is_not_copied(body):
    with pytest.raises(plait.UnsupportedError, match="more than once"):
        plait.jit(define(f"def f(x): {body}"), strict=True)([1, 2, 3, 4])


def test_iterators_look_when_cpythons_do():
    def run(x):
        seen, backwards = [], reversed(x)
        x.append(9)
        return list(backwards), list(zip(map(seen.append, x), range(2), strict=False)), seen

    check(run, [1, 2, 3, 4, 5, 6])


def test_a_recursion_whose_types_never_settle_is_refused():
    def grow(n, path=()):
        return path if n == 0 else grow(n - 1, (*path, n))

    def branch(n):
        return None if n == 0 else (branch(n - 1), branch(n - 1))

    for function in (grow, branch):
        with pytest.raises(plait.UnsupportedError):
            plait.jit(function, strict=True)(5)
