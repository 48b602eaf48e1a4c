"""That the optimisations happen: few kernels, no temporaries, vectors and threads."""

import numpy as np
import pytest

import plait
from harness import check, check_with, define, statistics

RNG = np.random.default_rng(0)
VECTOR, OTHER = RNG.uniform(1, 2, (2, 1003))
MATRIX = RNG.uniform(1, 2, (61, 61))


@pytest.fixture
def threads():
    before = plait.get_num_threads()
    yield plait.set_num_threads
    plait.set_num_threads(before)


def compile_body(body, a=VECTOR, b=OTHER):
    return statistics(check(define(f"def f(a, b): {body}"), a, b))


@pytest.mark.parametrize(
    ("body", "allocations"),
    [
        ("return np.sqrt(a * a + b * b) / (1 + a)", 1),
        ("return np.exp(-a) * np.sin(b) + np.log(a) ** b", 1),
        ("return ((a - b) ** 2).sum()", 0),
        ("return (a[2:] - 2 * a[1:-1] + a[:-2])[::-1] * 3", 1),
        ("return np.roll(a, 1) + np.roll(a, -1)", 1),
        ("return np.where(a > b, a, 0).max()", 0),
        ("return a[a > b].sum()", 0),
        ("return (a * b).argmax()", 0),
        ("t = a * b; t += a; t *= t; return t", 1),
        ("t = np.exp(a); return t + b, t - b", 2),
        ("return a.min(), a.max(), (a * b).sum()", 0),
        ("a += b; b *= a", 0),
        ("m = a > 1.5; a[m] = a[m] * b[m]", 1),
        ("np.multiply(a + 1, b, out=a)", 0),
    ],
)
def test_becomes_one_vector_loop_without_temporaries(body, allocations):
    found = compile_body(body)
    assert [kernel["vectorized"] for kernel in found["kernels"]] == [True]
    assert found["allocations"] <= allocations


@pytest.mark.parametrize(
    "body",
    [
        "return ((a[:, None, :] - b.T[None, :, :]) ** 2).sum(axis=2)",
        "return (a * b).sum(axis=0)",
        "return (a + 1) @ b[0]",
        "return np.triu(np.outer(a[0], b[1]) + a)",
    ],
)
def test_only_the_result_is_stored(body):
    found = compile_body(body, MATRIX, MATRIX + 1)
    assert (found["allocations"], [kernel["vectorized"] for kernel in found["kernels"]]) == (1, [True])


def test_an_expensive_broadcast_operand_is_computed_once():
    assert compile_body("return np.exp(a[0]) * b", MATRIX, MATRIX)["allocations"] == 2


def test_a_disjoint_update_copies_nothing():
    function = define(
        """
        def f(a):
            for k in range(len(a) - 1):
                a[k + 1:, k + 1:] -= np.outer(a[k + 1:, k], a[k, k + 1:]) / 99
        """
    )
    assert statistics(check(function, MATRIX))["allocations"] == 0


def test_an_overlapping_update_copies_once():
    assert compile_body("a[1:-1] = a[2:] + a[:-2] + b[2:]")["allocations"] == 1


@pytest.mark.parametrize(
    ("body", "array"),
    [
        ("a[1:] = a[:-1]", VECTOR),
        ("a[:-1] = a[1:]", VECTOR),
        ("a[3:] += a[:-3] * a[1:-2] - b[3:]", VECTOR),
        ("a[1:] -= a[:-1]", MATRIX),
        ("a[:, 1:] -= a[:, :-1]", MATRIX),
        ("a[1:, 1:-1] = a[:-1, 2:] + a[:-1, :-2] + a[1:, 2:]", MATRIX),
    ],
)
def test_a_shift_runs_in_the_direction_that_needs_no_copy(body, array):
    found = compile_body(body, array, array + 1)
    assert (found["allocations"], [kernel["vectorized"] for kernel in found["kernels"]]) == (0, [True])


def test_threads_share_only_the_loops_that_a_shift_does_not_cross(threads):
    threads(2)
    large = RNG.uniform(size=(700, 900))
    for body, launches in [
        ("a[1:] -= a[:-1]", 1),
        ("a[:, 1:] -= a[:, :-1]", 1),
        ("a[1:, 1:] -= a[:-1, :-1]", 0),
    ]:
        assert compile_body(body, large)["threaded_launches"] == launches


@pytest.mark.parametrize(("same", "allocations"), [(False, 1), (True, 11)])
def test_swapped_buffers_are_copied_only_if_they_are_one(same, allocations):
    function = define(
        """
        def f(a, same):
            old = a.copy()
            new = old if same else a
            for _ in range(10):
                new[1:-1] = old[2:] - old[:-2]
                old, new = new, old
            return old
        """
    )
    assert statistics(check(function, VECTOR, same))["allocations"] == allocations


def test_slices_and_small_products_in_a_loop_allocate_nothing():
    function = define(
        """
        def f(m, x):
            for i in range(1, len(x)):
                x[i] = (x[i] - m[i, :i] @ x[:i] / 99) + np.dot(m[i, 1:], m[i - 1, :-1])
        """
    )
    assert statistics(check(function, MATRIX, VECTOR[:61]))["allocations"] == 0


def test_a_function_that_is_inlined_twice_shares_its_kernel():
    function = define("def g(a): return (a * a).sum()\ndef f(a, b): return g(a) + g(b)")
    assert [kernel["lines"] for kernel in statistics(check(function, VECTOR, OTHER))["kernels"]] == [[1, 1]]


def test_python_and_numpy_floats_share_a_kernel():
    function = define(
        """
        def f(a, flag):
            step = a[0] if flag else 0.5
            return a + step * a
        """
    )
    check(function, VECTOR, True)
    found = statistics(check(function, VECTOR, False))
    assert (len(found["kernels"]), found["allocations"]) == (1, 1)


def test_broadcasting_that_depends_on_values_gets_a_kernel_when_it_happens():
    function = define("def f(a, b, n): return a + b[:n]")
    assert len(statistics(check(function, VECTOR, OTHER, len(OTHER)))["kernels"]) == 1
    found = statistics(check(function, VECTOR, OTHER, 1))
    assert (found["versions"], [kernel["vectorized"] for kernel in found["kernels"]]) == (1, [True, True])


def test_only_large_loops_are_threaded(threads):
    threads(2)
    function = define("def f(a): return a * a + 1")
    assert statistics(check(function, VECTOR))["threaded_launches"] == 0
    assert statistics(check(function, np.tile(VECTOR, 500)))["threaded_launches"] == 1


def test_bits_do_not_depend_on_the_number_of_threads(threads):
    a = RNG.standard_normal((701, 1013)).astype(np.float32)
    jitted = plait.jit(
        lambda a: (a.sum(), a.sum(axis=0), a.sum(axis=1), np.exp(a.ravel()), a[0] @ a.T), strict=True
    )
    results = set()
    for count in (1, 2, 3, 7):
        threads(count)
        results.add(b"".join(part.tobytes() for part in jitted(a)))
    assert len(results) == 1
    assert statistics(jitted)["threaded_launches"] >= 3


def test_an_error_between_merged_statements_leaves_the_earlier_write():
    function = define("def f(a, b, i):\n a += 1\n x = b[i]\n a *= x")
    check_with(function, lambda: (VECTOR.copy(), OTHER.copy(), 5000))


@pytest.mark.parametrize("body", ["a += 1; a *= b[i]", "a += b; a *= c; a -= b[i]", "a += b; c *= a"])
def test_writes_merge_past_checks_that_can_be_made_first(body):
    function = define(f"def f(a, b, c, i): {body}")
    if "[i]" not in body:
        assert len(statistics(check(function, VECTOR, OTHER, OTHER + 1, 5))["kernels"]) == 1
    check(function, VECTOR, OTHER, OTHER + 1, 5000)
    check(function, VECTOR, OTHER, OTHER[1:], 5)
    check(function, VECTOR, OTHER[1:], OTHER, 5)


@pytest.mark.parametrize(
    ("between", "kernels"),
    [
        ("if low < 0: raise ValueError", 1),
        ("if low > 5: return low", 1),
        ("if len(b) > 3: b[0] = 1", 1),
        ("b[0] = low", 1),
        ("a[0] = low", 2),
    ],
)
def test_sibling_reductions_share_a_pass(between, kernels):
    function = define(f"def f(a, b):\n low = a.min()\n {between}\n return low + (a * a).sum()")
    assert len(statistics(check(function, VECTOR, OTHER))["kernels"]) == kernels


def test_a_reduction_stays_behind_the_check_of_its_shapes():
    function = define("def f(a, b):\n if a.min() < 0: raise KeyError\n return (a * b).sum()")
    check(function, np.tile(VECTOR, 1000), OTHER)


def test_checks_that_a_loop_makes_needless_are_dropped(capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "translate")
    function = define(
        """
        def f(m):
            for i in range(1, m.shape[0] - 1):
                for j in range(m.shape[1] - 1):
                    m[i, j] += m[i - 1, j] + m[i + 1, j + 1]
        """
    )
    check(function, MATRIX)
    listing = capfd.readouterr().err
    assert "assign" in listing and "check" not in listing


def test_deeply_nested_loops_are_not_rebuilt_exponentially():
    lines = [f"{' ' * (depth + 1)}for i{depth} in range(n):" for depth in range(18)]
    check(
        define("\n".join(["def f(a, n):", " s = 0", *lines, " " * 19 + "s += a[0]", " return s"])), VECTOR, 1
    )


def test_a_sweep_down_columns_is_one_launch(threads):
    threads(2)
    function = define(
        """
        def f(a, w):
            total = np.zeros_like(a[..., 0])
            for k in range(1, a.shape[2]):
                a[..., k] -= a[..., k - 1] / w[0]
                total += a[..., k]
            return total
        """
    )
    for columns in (3, 300):
        a = RNG.uniform(1, 2, (30_000 // columns, columns, 30))
        assert statistics(check(function, a, VECTOR))["threaded_launches"] == 1


def test_a_loop_that_passes_values_between_points_keeps_its_order():
    check(define("def f(a):\n for k in range(1, len(a)): a[1:, k] += a[:-1, k - 1]"), MATRIX)
    check(define("def f(a):\n for k in range(1, len(a)): a[:, k] += a[0, k - 1]"), MATRIX)


@pytest.mark.parametrize(("row", "allocations"), [(3, 0), (5, 1)])
def test_rows_are_copied_only_if_they_are_one(row, allocations):
    function = define("def f(a, i, j): a[i] -= a[j, ::-1]")
    assert statistics(check(function, MATRIX, 5, row))["allocations"] == allocations


def test_vectors_that_a_mask_leaves_out_are_skipped(capfd, monkeypatch):
    monkeypatch.setenv("PLAIT_LOG", "schedule")
    check(define("def f(a, m): a[m] = np.sqrt(a[m]) / 3"), VECTOR, VECTOR > 1.9)
    assert "if any_lane" in capfd.readouterr().err


def test_short_rows_without_gaps_are_one_vector_loop():
    function = define("def f(a): return a * 2 + 1, a.argmax()")
    points = RNG.uniform(size=(100, 3))
    assert {kernel["vectorized"] for kernel in statistics(check(function, points))["kernels"]} == {True}
    check(function, points[::2])


@pytest.mark.parametrize(
    "body",
    [
        "return a.min(axis=0)",
        "return a.sum(axis=0), (a * b).max(axis=0)",
        "return a.mean(axis=0) + b[0]",
        "return (a > 1.001).all(axis=0)[None] & (b > 1)",
        "return a[:1000].reshape(2, 500, -1).max(axis=1)",
        "a[0] = a[1:].sum(axis=0)",
        "b[0] += a.sum(axis=0)",
        "return a.argmin(axis=0), a.T.sum(axis=0).size, a[:, ::2].min(axis=0)",
    ],
)
def test_the_columns_of_a_large_matrix_are_reduced_in_order(body, threads):
    a, b = RNG.uniform(1, 2, (2, 1003, 1101))
    a[[0, 500, 1002], [0, 7, 1100]] = np.nan
    for count in (1, 3):
        threads(count)
        check(define(f"def f(a, b): {body}"), a, b, exact=True)


def test_only_a_large_matrix_is_reduced_row_by_row():
    function = define("def f(a): return a.min(axis=0)")
    assert len(statistics(check(function, MATRIX))["kernels"]) == 1
    # To start the totals, to add rows by eights, and to add the rest.
    assert len(statistics(check(function, RNG.uniform(1, 2, (1003, 1101))))["kernels"]) == 4
