"""Loops that are written in Python are vectorised and threaded where their trips are independent."""

import re

import numpy as np
import pytest

import plait
from harness import check, check_with, clone, define, statistics

RANDOM = np.random.default_rng(5)
X, Y = RANDOM.random((2, 30_000)) + 0.5
M = RANDOM.random((200, 210)) - 0.5


def how_it_runs(source, *args, **options):
    """Checks the results. Gives "vector", "threads" or "serial", for the loop that starts on line 3."""
    function = define(source)
    jitted = plait.jit(function, **options) if options else check(function, *args)
    kernels = [
        each for each in plait.explain(jitted, *clone(args)).to_dict()["kernels"] if 3 in each["lines"]
    ]
    if any(kernel["vectorized"] and kernel["parallel"] for kernel in kernels):
        return "vector"
    return "threads" if any(kernel["parallel"] for kernel in kernels) else "serial"


def over_vectors(body, header="for i in range(len(x)):"):
    return f"def f(x, y, k):\n z, s = np.zeros(len(x)), 0\n {header}\n  {body}\n return z, s"


def over_a_matrix(body, rows="1, n - 1", columns="1, m - 1"):
    head = "def f(a, out):\n (n, m), z = a.shape, np.zeros(a.shape)\n"
    return f"{head} for i in range({rows}):\n  for j in range({columns}):\n   {body}\n return z"


@pytest.mark.parametrize(
    "body",
    [
        "z[i] = 2 * x[i] + y[i]",
        "x[i] += k * y[i]",
        "t = x[i] * y[i]; x[i] = t; y[i] = x[i] + t",
        "z[i] = x[i] if x[i] > y[i] else y[i] - 1",
        "if x[i] > 1: z[i] = y[i]",
        "if x[i] > 1: continue\n  z[i] = 1\n  if y[i] > 1: z[i] += 2",
        "if x[i] > 1: y[i] = 1\n  else: y[i] = 2",
        "x[i] = math.sqrt(y[i]) / float(x[i])",
        "z[len(x) - 1 - i] = x[i] * i",
        "if x[i] > y[i]: s += 1",
        "s += (x[i] > 1) + 2 * (y[i] > 1); z[i] = 1",
    ],
)
def test_independent_trips_are_vectorised(body):
    assert how_it_runs(over_vectors(body), X, Y, 3) == "vector"


@pytest.mark.parametrize(
    "header",
    ["for i in range(k, len(x) - k):", "for i in range(len(x) - 2, 0, -1):", "for i, _ in enumerate(x[1:]):"],
)
def test_any_counted_loop_will_do(header):
    assert how_it_runs(over_vectors("z[i] = x[i + 1] - x[i]", header), X, Y, 3) == "vector"


@pytest.mark.parametrize(
    "body",
    [
        "x[i] = x[i - 1] + y[i]",
        "x[i] += x[0]",
        "z[0] += x[i]",
        "z[i // 2] = x[i]",
        "z[int(x[i] * 9)] += 1",
        "s += x[i]",
        "s = s * 3 % 1001 + 1; z[i] = s",
        "s += 1; z[i] = s",
        "z[i] = x[i]\n  if x[i] > 1.49: break",
    ],
)
def test_dependent_trips_keep_their_order(body):
    assert how_it_runs(over_vectors(body), X, Y, 3) == "serial"


def test_a_sum_of_floats_is_reordered_only_under_fastmath():
    source = over_vectors("s += x[i] * y[i]").replace(", 0\n", ", 0.0\n")

    assert how_it_runs(source, X, Y, 3, fastmath=True) == "vector"
    assert plait.jit(define(source), fastmath=True)(X, Y, 3)[1] == pytest.approx(X @ Y, rel=1e-13)


@pytest.mark.parametrize(
    "body",
    [
        "out[i, j] = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]",
        "z[i, j] = a[i, j] * (i + j) if a[i, j] > 0 else a[i + 1, j]",
        "a[i, j] -= a[i, 0] * a[0, j]",
    ],
)
def test_a_perfect_nest_is_one_kernel(body):
    assert how_it_runs(over_a_matrix(body), M, M.copy()) == "vector"


@pytest.mark.parametrize(
    "body",
    [
        "t = 0.0\n   for k in range(m): t += a[i, k] * a[0, k]\n   out[i, j] = t",
        "t, c = a[i, j], 0\n   while t < 2 and c < 50: t, c = t * t + a[i, j], c + 1\n   out[i, j] = c",
        "a[i, j] += a[i, j - 1] * 0.5",
        "if a[i, j] > 0: out[i, j] = 1",
        "z[i, j] = math.sqrt(sum(abs(a[i, k]) for k in range(j)))",
    ],
)
def test_other_bodies_are_shared_among_threads(body):
    assert how_it_runs(over_a_matrix(body), M, M.copy()) == "threads"


def test_each_thread_has_its_own_temporaries():
    source = """\
        def f(a):
            out, start = np.zeros(a.shape), a[0] * 2
            for i in range(len(a)):
                y = start
                while y.max() > abs(a[i, 0]):
                    y = np.cumsum(y[::-1]) / 999
                out[i, : i + 1] = y[: i + 1]
            return out, start
        """
    assert statistics(check(define(source), M))["threaded_launches"] == 1


@pytest.mark.parametrize("use", ["y[0] += 1", "z[i] = y[i - 1] + 1"])
def test_an_array_that_a_trip_gives_another_name_is_still_shared(use):
    body = f"y = z if x[i] > 1 else x * 2\n  {use}"

    assert how_it_runs(over_vectors(body), X[:2000], Y, 3) != "threads"


@pytest.mark.parametrize("k", [0, 1, -1, -30_000, -30_001, 2**62, -(2**63)])
def test_subscripts_that_wrap_or_are_out_of_bounds_do_as_in_python(k):
    for body in ("x[i] = y[i + k]", "x[i + k] = i", "z[i] = y[i * k]"):
        check(define(over_vectors(body)), X, Y, k)


@pytest.mark.parametrize(
    "body",
    [
        "x[i] = math.sqrt(y[i])",
        "x[i] = 1 / float(y[i] + 1)",
        "x[i] = x[i] + y[int(y[i] * 40_000) if y[i] < 0 else 0]",
        "assert y[i] > 0; x[i] = 0",
        "x[i] = 0\n  for _ in range(9): x[i] += math.log(y[i])",
        "for _ in range(9): z[i] = math.log(y[i])",
    ],
)
def test_an_error_in_the_data_leaves_just_the_earlier_writes(body):
    bad = Y.copy()
    bad[20_000] = -1.0
    for y in (Y, bad):
        check(define(over_vectors(body)), X, y, 3)


def test_arguments_that_overlap_keep_their_order():
    function = define(over_vectors("x[i] = y[i] + 1"))
    for shift in (0, 1, 7):

        def arguments(shift=shift):
            memory = X.copy()
            return memory[shift : shift + 9000], memory[:9000], 3

        check_with(function, arguments)


def test_arrays_that_a_time_loop_swaps_are_told_apart_at_run_time():
    source = """\
        def f(u, same):
            v = u if same else u.copy()
            for _ in range(4):
                for i in range(1, len(u) - 1):
                    v[i] = u[i - 1] + u[i + 1]
                u, v = v, u
            return u
        """
    for same in (False, True):
        jitted = check(define(source), X, same)
        kernels = plait.explain(jitted, X.copy(), same).to_dict()["kernels"]
        assert any(5 in kernel["lines"] for kernel in kernels) != same


def test_a_read_that_a_branch_guards_is_not_made_out_of_bounds():
    source = over_vectors("z[i] = y[i * 1000] if i * 1000 < len(y) else 0")

    assert how_it_runs(source, X, Y, 3) != "vector"


def test_a_short_loop_launches_nothing():
    assert how_it_runs(over_vectors("z[i] = 2 * x[i]"), X[:9], Y[:9], 3) == "serial"


@pytest.mark.parametrize(
    ("body", "is_carried"),
    [
        ("x[i] = x[i - 1] * 0.5 + y[i]", True),
        ("if y[i] > 1: continue\n  x[i] += x[i - 1] * 0.5", True),
        ("t = x[i - 1]; x[i] = t / 2; y[i] = y[i - 1] - t", True),
        ("x[k] = x[k] * 0.5 + y[i]", True),
        ("x[i] = x[i - 1] * 0.5; x[i - k] += 1", False),
        ("x[i] = y[i]; z[i] = x[i - 1]; s += z[i]", False),
        ("x[i] = x[i - 2] * 0.5", False),
    ],
)
def test_a_recurrence_is_kept_in_a_variable(body, is_carried, capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "carry-stores")
    function = define(over_vectors(body, "for i in range(2, len(x)):"))
    for k in (0, 1):
        check(function, X[:99], Y[:99], k)

    assert bool(re.search(r"loop .*: bool, %\d+: float64\)", capfd.readouterr().err)) == is_carried


@pytest.mark.parametrize("leave", ["return z", "return z[::2]"])
def test_an_array_that_an_exit_shows_has_no_writes_of_later_trips(leave):
    source = over_vectors(f"if x[i] > 1.4999: {leave}\n  for _ in range(9): z[i] = math.exp(y[i])")

    assert how_it_runs(source, X, Y, 3) == "serial"


def test_a_costly_branch_is_not_computed_where_it_is_not_taken():
    body = "z[i] = math.exp(math.sin(math.cos(x[i]))) if x[i] > 1.499 else x[i]"

    assert how_it_runs(over_vectors(body), X, Y, 3) != "vector"
