"""Small arrays need no heap, and small systems of equations no LAPACK."""

import numpy as np
import pytest

import plait
from harness import check, define, statistics
from samples import LAYOUTS, agree, function_of, laid_out

RNG = np.random.default_rng(0)
ROUTINES = ["np.linalg.inv(a)", "np.linalg.det(a)", "np.linalg.solve(a, np.ones(a.shape[-1]))"]


def regular(*shape):
    """The rows of each matrix are in no order, so that some must be exchanged."""
    matrices = RNG.uniform(-4, 4, shape) + 20 * np.eye(shape[-1])
    rows = RNG.uniform(size=shape[:-1]).argsort()
    return np.take_along_axis(matrices, rows[..., None], axis=-2)


def library_calls(code, **arguments):
    report = plait.explain(function_of(code, tuple(arguments)), *arguments.values())
    return [each["name"] for each in report.to_dict()["library_calls"]]


@pytest.mark.parametrize("code", [*ROUTINES, "np.linalg.solve(a, a[..., ::-1] + 1)"])
@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (3, 3), (4, 4), (50, 3, 3), (2, 7, 2, 2)])
def test_a_small_regular_matrix_needs_no_library(code, shape):
    a = regular(*shape)
    agree(code, a=a)
    assert library_calls(code, a=a) == []


@pytest.mark.parametrize("code", ROUTINES)
def test_any_real_dtype_and_layout_is_eliminated(code):
    for dtype in ("f4", "i2"):
        agree(code, a=regular(3, 3).astype(dtype))
    for layout in LAYOUTS:
        agree(code, a=laid_out(regular(3, 3), layout))


@pytest.mark.parametrize(
    ("left", "right"),
    [((3, 3), (3, 40)), ((3, 3), (9, 3, 2)), ((9, 1, 2, 2), (6, 2, 1)), ((3, 3), (3, 0)), ((0, 3, 3), (3,))],
)
def test_right_sides_are_broadcast(left, right):
    a, b = regular(*left), RNG.uniform(size=right)
    agree("np.linalg.solve(a, b)", a=a, b=b)
    agree("np.linalg.solve(a, b)", a=0 * a, b=b)


DOUBTFUL = {
    "singular": np.arange(9.0).reshape(3, 3),
    "singular but for rounding": np.arange(1, 10).reshape(3, 3) / 10,
    "ill-conditioned": np.vander([1, 1.001, 1.002]),
    "zero": np.zeros((3, 3)),
    "tiny": 1e-200 * regular(3, 3),
    "huge": 1e200 * regular(3, 3),
    "NaN": regular(3, 3) + np.diag([0, np.nan, 0]),
    "infinite": regular(3, 3) + np.diag([0, 0, np.inf]),
}


@pytest.mark.parametrize("code", ROUTINES)
@pytest.mark.parametrize("kind", DOUBTFUL)
def test_lapack_has_the_last_word_on_a_doubtful_matrix(code, kind):
    agree(code, a=DOUBTFUL[kind], exact=True)
    stack = regular(6, 3, 3)
    stack[[1, 4]] = DOUBTFUL[kind]
    agree(f"{code}[1::3]", a=stack, exact=True)
    agree(code, a=stack)


@pytest.mark.parametrize("code", ROUTINES)
@pytest.mark.parametrize(
    "a", [regular(5, 5), 1j + regular(2, 2), np.ones((2, 3))], ids=["5x5", "complex", "2x3"]
)
def test_other_matrices_go_to_lapack(code, a):
    agree(code, a=a, exact=True)


def test_a_singular_matrix_raises_between_the_same_writes():
    function = define("def f(a, log):\n log += 1\n np.linalg.inv(a * 2)\n log += 10")
    check(function, np.ones((2, 2)), np.zeros(9))


def test_small_temporaries_in_a_loop_are_not_allocated():
    function = define(
        """
        def f(a, points, out):
            for k in range(len(points)):
                m = a @ a.T + np.outer(points[k], points[k])
                out[k] = np.linalg.solve(m, points[k]) * np.linalg.det(m) + np.linalg.inv(m)[0]
        """
    )
    found = statistics(check(function, regular(3, 3), RNG.uniform(size=(50, 3)), np.zeros((50, 3))))
    assert found["allocations"] == 0


def test_a_small_array_that_outlives_its_trip_is_its_own():
    function = define(
        """
        def f(n):
            kept, last = [], np.zeros(3)
            for k in range(n):
                scratch, listed, carried = np.zeros(3), np.zeros(3), np.zeros(3)
                scratch[k % 3] += k
                listed[k % 3] = scratch.sum()
                carried[k % 3] = 1 + last.sum()
                kept.append(listed[::-1])
                last = carried
            return kept, last
        """
    )
    assert statistics(check(function, 7, exact=True))["allocations"] < 3 * 7


def test_each_level_of_a_recursion_has_its_own_small_arrays():
    function = define(
        """
        def f(n):
            counts = np.zeros(4)
            counts[n % 4] = n
            below = f(n - 1) if n > 0 else 0.0
            return below + counts[n % 4] + counts[0]
        """
    )
    assert statistics(check(function, 300))["allocations"] == 0
