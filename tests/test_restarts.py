"""Calls that compiled code gives up half-way: its writes are undone, and the interpreter starts afresh."""

import types

import numpy as np
import pytest

import plait
from harness import check, check_with, define, statistics

BIG = 2**40
# Arrays that are saved whole at the first write, after a few, and never.
SIZES = (8, 60, 4000)


def numbers(*shape, dtype=float):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def then_overflow(parameters, *lines):
    """A function that runs the lines, and then squares its last argument."""
    return define("\n ".join([f"def f({parameters}, big):", *lines, "return big * big"]))


def test_an_int_grows_in_a_loop_that_writes():
    def powers(a, value):
        for i in range(len(a)):
            value *= 3
            a[i] += value % 1000
        return value

    check(powers, numbers(30), 1)
    check(powers, numbers(100), 1, overflows=True)
    check(powers, numbers(30), 1)


@pytest.mark.parametrize("big", [2**63, 2**70, -(2**63) - 1])
@pytest.mark.parametrize(
    ("code", "wrap"),
    [("x", lambda x: x), ("x[5]", lambda x: [1] * 5 + [x]), ("x.stop", range)],
    ids=["alone", "list", "range"],
)
def test_an_argument_of_more_than_64_bits(code, wrap, big):
    function = define(f"def f(a, x):\n a += 1\n return {code} * len(a)")
    check(function, numbers(9), wrap(big), overflows=True)


def test_a_big_global_hides_no_other_cause():
    with pytest.raises(plait.UnsupportedError, match="savetxt"):
        plait.jit(define("def f(a): return np.savetxt(a * np.uint64(K))", K=2**63), strict=True)(np.uint64(1))


@pytest.mark.parametrize(
    "write",
    [
        "a += 1",
        "a[3, 2] += 1; a[3, 2] *= 2",
        "a[2] += 1; a[:, 1] *= 2",
        "a[k::-k, ::k] += 1",
        "a.T[1, k:] += 1",
        "a[k:k] += 1",
        "a[1:4] += a[:3]",
        "a[rows] += 1",
        "a[rows, rows] += 1",
        "a[rows[:, None], rows] += 1",
        "a[rows[:0]] += 1",
        "a[rows[0], 1:] += 1",
        "a[a > 7] += 1",
        "np.add.at(a, (rows, 1), 1)",
        "a.reshape(-1)[k] += 1",
        "a.view(np.uint8)[1, 7] += 1",
        "a[:5] = np.ones((5, len(a))) @ a",
        "a[:, 0] *= -1; a[:, 0].sort()",
        "for i in range(len(a)): a[i, i % 5] += i",
        "for i in range(1, len(a)): a[i] += a[i - 1]",
        "for i in range(3): a[rows[i]] += 1",
        "for i in range(3): b = a[i] if i else np.zeros(5); b += 1",
    ],
)
def test_each_kind_of_write_is_undone(write):
    function = then_overflow("a, rows, k", write)
    for size in SIZES:
        check(function, numbers(size, 5), np.array([4, -1, 0, 4]), 2, BIG, overflows=True)


@pytest.mark.parametrize("dtype", [np.int8, np.float32, np.complex128])
@pytest.mark.parametrize("view", ["[::2, ::-3]", ".T[1:]", "[::-1]", "[2, 1, ...]"])
def test_layouts(view, dtype):
    function = then_overflow("a", "a[(0,) * a.ndim] += 1", "a.real[...] *= 2")
    for size in SIZES:
        check(function, eval("a" + view, {"a": numbers(size, 7, dtype=dtype)}), BIG, overflows=True)


def test_inputs_that_overlap():
    function = then_overflow(
        "a, b", "for i in range(len(a) // 8): a[i + 3] += b[i]; b[i] += 1", "a[:9] *= b[:9]"
    )

    for size in (20, 200, 20_000):

        def make_args(size=size):
            memory = numbers(2 * size)
            return memory[:size], memory[1:], BIG

        check_with(function, make_args, overflows=True)


def test_writes_within_procedures():
    def fill(a, low, high):
        if high - low == 1:
            a[low] += 1
        else:
            fill(a, low, (low + high) >> 1)
            fill(a, (low + high) >> 1, high)

    def grow(value, depth):
        return grow(value * value, depth - 1) if depth else value

    def run(a, n):
        fill(a, 0, len(a))
        return grow(3, n)

    check(run, numbers(50), 7, overflows=True)


def test_arrays_and_changes_within_containers():
    function = then_overflow(
        "items, state", "for a in items: a[1] += 1", "state.field += 1", "state.count += 1.0", "items.pop()"
    )
    state = types.SimpleNamespace(field=numbers(9), count=0.0)
    check(function, [numbers(size) for size in SIZES * 3], state, BIG, overflows=True)


def test_a_global_array():
    table = np.zeros(9)
    assert plait.jit(define("def f(n):\n T[2] += 1\n return n * n", T=table), strict=True)(BIG) == BIG**2
    assert table[2] == 1


def test_a_case_that_is_refused_after_a_write():
    function = define("def f(a, keys):\n a += 1\n return sorted(keys)[0]")
    check(function, numbers(9), [2.0, 1.0])

    a = np.zeros(9)
    with pytest.raises(plait.UnsupportedError, match="NaN"):
        plait.jit(function, strict=True)(a, [np.nan, 1.0])
    assert not a.any()
    with pytest.warns(plait.FallbackWarning, match="NaN"):
        plait.jit(function)(a, [np.nan, 1.0])
    assert (a == 1).all()


def test_an_exception_keeps_the_writes():
    function = define("def f(a, n):\n a += 1\n return a[n] + n * n")
    check(function, numbers(9), 9)


def test_generators_go_back_in_their_streams():
    def draws(first, second, legacy, n):
        return first.random(), second.integers(9, dtype=np.uint8), first.random(2), legacy.randn(), n * n

    def make_args():
        bits, legacy = np.random.PCG64(1), np.random.RandomState(2)
        legacy.randn()  # Keeps the other one of a pair.
        return np.random.Generator(bits), np.random.Generator(bits), legacy

    results = []
    for function in draws, plait.jit(draws, strict=True):
        generators = make_args()
        results.append([function(*generators, BIG), [each.standard_normal() for each in generators]])
    np.testing.assert_equal(*results)


def test_the_global_stream_goes_back():
    function = define(
        "def f(n):\n x = np.random.rand()\n np.random.seed(1)\n return x, np.random.rand(), n * n"
    )
    results = []
    for each in function, plait.jit(function, strict=True):
        np.random.seed(5)
        results.append((each(BIG), np.random.rand()))
    assert results[0] == results[1]


def saved_bytes(function, *args):
    return statistics(check(function, *args))["saved_bytes"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(a, x):\n a += 1\n return a[3]",
        "def f(a, x):\n n = int(x)\n a += n",
        "def f(a, x):\n b = a + 1\n b[0] = 2\n return b, int(x)",
        "def f(a, x):\n if x > 0:\n  a += 1\n  return 0\n return int(x)",
    ],
)
def test_nothing_is_saved_unless_a_restart_can_follow(source):
    assert saved_bytes(define(source), numbers(100), 2.5) == 0


@pytest.mark.parametrize(
    "write", ["a[7, 7] = 1", "a[7] = 1", "a[:, 7] = 1", "a[rows] = 1", "a[rows, rows] = 1"]
)
def test_a_small_write_saves_little(write):
    a = numbers(500, 500)
    function = define(f"def f(a, rows, x):\n {write}\n return int(x)")
    assert 0 < saved_bytes(function, a, np.array([3, 400]), 2.5) < a.nbytes / 200


@pytest.mark.parametrize("write", ["a[i % len(a)] += 1", "a[i % 9 :] += 1", "a[rows] += 1"])
def test_a_long_loop_saves_little_more_than_the_array(write):
    a = numbers(1000)
    function = define(f"def f(a, rows, x):\n for i in range(5000): {write}\n return int(x)")
    assert a.nbytes <= saved_bytes(function, a, np.arange(100), 2.5) < 1.3 * a.nbytes


def counting(loop):
    """A function whose loops write to `a` and change `count`, which starts at `n`."""
    return define(f"def f(a, n):\n count = n\n {loop}\n return count")


@pytest.mark.parametrize(
    "loop",
    [
        "while count < n + 50: a[3] += 1; count += 1",
        "for x in a:\n  for y in a:\n   if x < y: a[0] += 1; count -= 2",
        "for i in range(9): a[i] += 1; count = max(count + 1, i)",
        "for i in range(9): a[i] += 1; count = n * i + n * n",
    ],
)
def test_nothing_is_saved_for_ints_that_cannot_grow_far(loop):
    function = counting(loop)
    assert saved_bytes(function, numbers(100), 5) == 0
    assert saved_bytes(function, numbers(100), -(2**31)) == 0


@pytest.mark.parametrize(
    ("step", "start"),
    [
        ("count += 1", 2**63 - 50),
        ("count -= 1", -(2**63) + 50),
        ("count = n * n", 2**32),
        ("count += count", 1),
        ("count += 2**58", 1),
        ("count += n << 26", 2**31),
        ("count = max(count, i) * 3", 1),
        ("count, n = count + n, count", 1),
        ("count = count + count if i > 20 else 1", 1),
        ("count += int(a[i]) << 54", 1),
    ],
)
def test_ints_that_can_grow_are_not_taken_for_small(step, start):
    check(counting(f"for i in range(100): a[i] += 1; {step}"), numbers(100), start, overflows=True)
