"""Reading and writing `array[key]`."""

import itertools

import numpy as np
import pytest

from harness import check, define

CUBE = np.arange(5 * 6 * 7).reshape(5, 6, 7)
ROWS = np.array([4, -5, 2, 2, 0])
MASK = CUBE % 3 == 0

KEYS = [
    "1",
    "-1, 2, 3",
    "..., 0",
    "1, 2, 3, ...",
    "None, :, None, 1:-1",
    "::-2, 4:1:-1, 9:",
    "()",
    "i",
    "i, i",
    "i, :, i",
    ":, i, i",
    "0, :, i",
    "i[:, None], i, 1",
    "i, ..., i",
    "None, i, None, i",
    "[0, 1], :, [[1], [2]]",
    "[]",
    "(1, 2), 0",
    "range(3)",
    "i[0, ...]",
    "i.astype(np.int8), 1:",
    "m",
    "m[:, :, 0]",
    ":, m[0]",
    "m[:, 0, 0], 1, ::2",
    "[True, False, True, False, False], [1, 2]",
    # Errors.
    "5",
    "0, -7",
    "0, 0, 0, 0",
    "..., ...",
    "1.0",
    "1.0:",
    "::0",
    "i + 1",
    "i * 1.0",
    "i, i[:2]",
    "m[1:]",
]


@pytest.mark.parametrize("key", KEYS)
def test_reads_and_writes(key):
    read = define(f"def f(a, i, m): return a[{key}]")
    write = define(f"def f(a, i, m):\n a[{key}] = -1\n a += 1\n a[{key}] *= 2\n a[{key}] = a[::-1][{key}]")
    check(read, CUBE, ROWS, MASK)
    check(write, CUBE, ROWS, MASK)
    check(write, np.asfortranarray(CUBE), ROWS, MASK)


def test_slices_of_every_kind():
    function = define("def f(a, i, j, k): return a[i:j:k], a[i::k], a[:j:k], a[i:j], a[i:j:-1], a[i:j:3]")
    bounds = (-(2**63), -11, -10, -3, -1, 0, 1, 4, 9, 10, 2**63 - 1)
    for i, j, k in itertools.product(bounds, bounds, (-(2**63) + 1, -3, -1, 1, 2, 2**62)):
        check(function, np.arange(10), i, j, k)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i8", "u8", "f4", "c16"])
@pytest.mark.parametrize("key", ["0", ":", "[0]"])
def test_a_stored_number_is_converted_as_numpy_does(dtype, key):
    function = define(f"def f(a, x): a[{key}] = x")
    for x in (
        True,
        7,
        -1,
        300,
        2**63,
        2.7,
        -0.5,
        300.5,
        1e30,
        np.nan,
        np.inf,
        1j,
        np.int64(300),
        np.float64(7.9),
    ):
        check(function, np.zeros(5, dtype), x)


@pytest.mark.parametrize(
    "value", ["b", "b[0]", "b[:, :1]", "b[None, None]", "b.T", "[1.5] * 6", "(1, 2)", "b[:0]"]
)
def test_a_stored_array_is_broadcast(value):
    check(
        define(f"def f(a, b): a[1:] = {value}"), np.zeros((6, 6), np.int16), np.arange(30.0).reshape(5, 6) / 4
    )


@pytest.mark.parametrize(
    "body",
    [
        "return a[i].sum()",
        "a[i] += 5",
        "a[i // 2] = 5",
        "a[i - 1] = 5",
        "a[i * 10**9 % 7] = a[i + 1]",
    ],
)
def test_subscripts_from_nonzero_are_used_only_where_selected(body):
    mask = np.zeros(3_000_000, bool)
    mask[[0, 2, 5]] = True
    check(define(f"def f(a, m): i = np.nonzero(m)[0]; {body}"), np.arange(7), mask)


def test_computed_subscripts_may_all_be_one():
    check(define("def f(a):\n for k in range(3): a[np.arange(9) * k] += 1"), np.zeros(20))


def test_a_gather_is_laid_out_like_its_subscripts():
    check(define("def f(a, i): return a[i]"), np.arange(9.0), np.asfortranarray(CUBE[0] % 9))


@pytest.mark.parametrize("value_order", "CF")
@pytest.mark.parametrize("index_order", "CF")
@pytest.mark.parametrize(
    ("key", "shape", "value_shape"),
    [
        ("i", 4, (6, 6)),
        ("i", 4, 6),
        ("i", (4, 3), (6, 6, 3)),
        ("i", (4, 3), (6, 3)),
        (":, i", (3, 4), (3, 6, 6)),
        ("i, i.T", (4, 4), (6, 6)),
    ],
)
def test_the_same_of_repeated_subscripts_wins(key, shape, value_shape, index_order, value_order):
    rng = np.random.default_rng(0)
    indices = np.array(rng.integers(0, 4, (6, 6)), order=index_order)
    values = np.array(rng.random(value_shape), order=value_order)
    check(define(f"def f(a, i, v): a[{key}] = v"), np.zeros(shape), indices, values)
