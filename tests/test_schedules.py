"""That each kernel gets the schedule that an expert would give it, and is still right."""

import re
from collections.abc import Callable

import numpy as np
import pytest

import plait
from harness import check, define, statistics

RNG = np.random.default_rng(0)
DISTANCES = "def f(a, b): return ((a[:, None] - b[None]) ** 2).sum(axis=-1)"

Schedule = Callable[..., str]


@pytest.fixture
def schedule(capfd: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch) -> Schedule:
    """Checks the function in some source against NumPy, and gives the listing of its kernels."""
    monkeypatch.setenv("PLAIT_LOG", "schedule")

    def listing(source: str, *args: object, exact: bool | None = None) -> str:
        check(define(source), *args, exact=exact)
        return capfd.readouterr().err

    return listing


def allocations(source: str, *args: object) -> int:
    return statistics(check(define(source), *args))["allocations"]


def loads(listing: str) -> set[str]:
    """The types that a listing loads."""
    return set(re.findall(r": (\w+) = load", listing))


@pytest.mark.parametrize(
    ("rows", "columns", "depth", "copies"),
    [(50, 77, 12, 1), (9, 201, 40, 1), (50, 77, 3, 0), (2, 777, 12, 0), (300, 9, 12, 0), (9, 40, 200, 0)],
)
def test_what_a_short_reduction_reads_often_is_transposed(
    rows: int, columns: int, depth: int, copies: int
) -> None:
    a, b = RNG.uniform(size=(rows, depth)), RNG.uniform(size=(columns, depth))
    assert allocations(DISTANCES, a, b) == 1 + copies


def test_an_operand_that_is_transposed_already_is_left_alone() -> None:
    assert allocations(DISTANCES, RNG.uniform(size=(50, 12)), RNG.uniform(size=(12, 77)).T) == 1


def test_the_nearest_centre_is_found_for_many_points_at_once(schedule: Schedule) -> None:
    points, centres = RNG.integers(9, size=(203, 8)) * 1.0, RNG.integers(9, size=(7, 8)) * 1.0
    points[5, 3] = np.nan
    listing = schedule(DISTANCES + ".argmin(axis=1)", points, centres)
    # The first kernel transposes the points, and the second sums no lanes together.
    assert "slice" not in listing.split("after schedule")[2]


@pytest.mark.parametrize(("depth", "across_lanes"), [(5, False), (12, False), (13, True)])
def test_only_long_rows_are_summed_across_lanes(schedule: Schedule, depth: int, across_lanes: bool) -> None:
    listing = schedule("def f(a): return (a * a).sum(axis=1)", RNG.uniform(size=(99, depth)))
    assert ("slice" in listing) == across_lanes


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "bool", "complex128"])
@pytest.mark.parametrize("depth", [2, 3, 4])
def test_short_rows_are_right_with_or_without_gaps(dtype: str, depth: int) -> None:
    function = define(
        "def f(a, b):\n c = a * b[0] + a[:, :1]\n a[:, ::-1] = c\n return c, (a * a).sum(axis=1)"
    )
    wide = RNG.integers(3, size=(203, 6)).astype(dtype)
    dense = wide[:, :depth].copy()
    for a in (dense, dense[::-1], dense[::2], wide[:, :depth]):
        check(function, a, dense, exact=True)


def test_short_rows_are_loaded_and_stored_whole(schedule: Schedule) -> None:
    listing = schedule("def f(a): return a / np.abs(a).max(axis=1)[:, None]", RNG.uniform(size=(99, 3)))
    assert loads(listing) & {"float64x6", "float64x12"} and re.search(r"store_x(6|12)\(", listing)


@pytest.mark.parametrize("density", [0, 0.02, 0.5, 1])
@pytest.mark.parametrize(
    "body",
    [
        "a[m] = np.sqrt(a[m]) * 3 + 1",
        "a[m] = 0",
        "z = a[:, 0] * 1j + 1; z[m] = z[m] * z[m] + 2; return z, m & (abs(z) > 2)",
        "return a[m].sum(axis=0), m.any()",
        "x = a[:, 0].copy(); return np.sqrt(x[m]).max(initial=0)",
    ],
)
def test_masks_of_any_density_are_right(body: str, density: float) -> None:
    function = define(f"def f(a, m): {body}")
    for rows in (5, 31, 32, 33, 64, 203):
        check(function, RNG.integers(9, size=(rows, 13)) * 1.0, RNG.uniform(size=rows) < density)


@pytest.mark.parametrize(
    ("body", "shape"),
    [("a[m] = 0", 203), ("a[m] = np.sqrt(a[m]) / 3", 203), ("return a[m].sum(axis=0)", (203, 8))],
)
def test_a_mask_is_tested_in_groups(schedule: Schedule, body: str, shape: int | tuple[int, int]) -> None:
    listing = schedule(f"def f(a, m): {body}", RNG.uniform(size=shape), RNG.uniform(size=203) < 0.1)
    assert "boolx32" in loads(listing) and "if any_lane" in listing


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("relation", ["<", "<=", ">", ">="])
def test_a_magnitude_is_compared_without_its_root(schedule: Schedule, relation: str, dtype: str) -> None:
    parts = [0, 3, -4, 5, 5.001, 4.999, 1e-30, 1e30, np.inf, -np.inf, np.nan]
    if dtype == "complex128":
        parts += [1e-300, 1e300, np.nextafter(5, 0), np.nextafter(5, 9)]
    z = np.array([complex(x, y) for x in parts for y in parts], dtype)
    assert "square_root" not in schedule(f"def f(z): return abs(z) {relation} 5", z, exact=True)


def test_a_magnitude_compares_as_it_would_if_it_were_stored() -> None:
    z = 2 * np.exp(1j * RNG.uniform(0, 7, 5000))
    size, outside, inside = plait.jit(lambda z: (abs(z), abs(z) > 2, abs(z) < 2), strict=True)(z)
    assert np.array_equal(outside, size > 2) and np.array_equal(inside, size < 2)


def test_a_grid_is_not_stored_for_a_loop_to_read() -> None:
    source = """
        def f(x, y):
            grid = x - y[:, None]
            z = np.zeros_like(grid)
            for _ in range(len(x)):
                z += grid
            return z
        """
    assert allocations(source, RNG.uniform(size=9), RNG.uniform(size=7)) == 1


def relaxation(before: str = "pass", during: str = "pass", after: str = "best") -> str:
    return f"""
        def f(v):
            a = v[:, None] * v[::-1] % 0.1
            best, kept = a * 2, []
            {before}
            for k in range(len(a)):
                old = best
                best = np.where(a[k] < best, a[k] + best[:, k:k + 1] / 9, best)
                {during}
            return {after}
        """


@pytest.mark.parametrize("during", ["pass", "if k == 17: break", "if best[0, 0] < 0.1: continue"])
def test_a_carried_array_is_amended_in_place(schedule: Schedule, during: str) -> None:
    assert "any_lane" in schedule(relaxation(during=during), RNG.uniform(size=41))


@pytest.mark.parametrize(
    "source",
    [
        relaxation(before="best = a", after="best, a"),
        relaxation(before="first = best", after="best, first"),
        relaxation(before="row = best[0]", after="best, row"),
        relaxation(before="kept.append(best)", after="best, kept"),
        relaxation(before="best = np.asfortranarray(best)"),
        relaxation(before="old = a", after="best, old"),
        relaxation(during="kept.append(best)", after="kept"),
        relaxation(during="kept.append(old[0])", after="kept"),
        relaxation(during="a += old"),
        relaxation(during="if k == 3: return old"),
        relaxation(during="if k == 3: best = old"),
    ],
)
def test_a_carried_array_that_is_seen_elsewhere_is_left_as_it_was(source: str) -> None:
    check(define(source), RNG.uniform(size=9))


SOLVER = """
    def f(b):
        lower, d = b / 9, b + 1
        for k in range(1, b.shape[-1]):
            w = lower[..., k] / b[..., k - 1]
            b[..., k] -= w * lower[..., k - 1]
            d[..., k] -= w * d[..., k - 1]
        for k in reversed(range(b.shape[-1] - 1)):
            d[..., k] -= d[..., k + 1] / b[..., k]
        return d
    """


@pytest.mark.parametrize("shape", [(5, 9), (8, 9), (19, 50), (6, 11, 9), (9001, 30)])
def test_rows_that_each_carry_a_dependence_go_abreast(schedule: Schedule, shape: tuple[int, ...]) -> None:
    listing = schedule(SOLVER, RNG.uniform(1, 2, shape))
    # What a trip hands to the next is a variable of the loop.
    assert len(re.findall(r"loop \^\d+\(%\d+: float64x8", listing)) == 2


def test_a_sweep_across_memory_stays_in_plain_vectors(schedule: Schedule) -> None:
    assert "pack" not in schedule(SOLVER, RNG.uniform(1, 2, (9, 33)).T)


@pytest.mark.parametrize("shape", [(99,), (21, 33)])
def test_a_running_sum_stays_in_a_register(schedule: Schedule, shape: tuple[int, ...]) -> None:
    listing = schedule("def f(a): return a.cumsum(axis=-1)", RNG.uniform(size=shape), exact=True)
    assert re.search(r"loop \^\d+\(%\d+: float64", listing)


@pytest.mark.parametrize(
    "body",
    [
        "np.roll(a, 3, axis=1) + np.roll(a, -1, axis=0)",
        "np.pad(a, 2) * 2",
        "np.pad(a, 2, mode='edge') * 2",
        "np.pad(a, 2, mode='wrap') * 2",
        "np.pad(a, 2, mode='reflect') * 2",
        "np.concatenate([a, a[:, :7] * 2, a[:, ::-1]], axis=1) + 1",
    ],
)
def test_edges_are_peeled_from_a_loop_of_whole_vectors(schedule: Schedule, body: str) -> None:
    listing = schedule(f"def f(a): return {body}", RNG.uniform(size=(9, 77)))
    assert "float64x4" in loads(listing) or "float64x2" in loads(listing)
    assert "pack" not in listing


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "body",
    [
        "a[:, 1:] = np.exp(a[:, 1:]) + a[:, :1]",
        "a[0, :-1] = np.log(a[0, 1:])",
        "return np.exp(a).sum(axis=1), np.log(a).prod(axis=1), np.sin(a).argmax(axis=1), np.sin(a).min()",
        "return np.exp(a).sum(axis=0), np.exp(1j * a).prod(axis=1)",
        "return np.exp(np.roll(a, 2, axis=1)) * np.arange(a.shape[1], dtype=a.dtype)",
    ],
)
def test_rows_of_any_length_end_in_a_padded_vector(body: str, dtype: str) -> None:
    function = define(f"def f(a): {body}")
    for columns in (5, 7, 8, 9, 15, 16, 17, 31, 135):
        check(function, RNG.uniform(2, 3, (6, columns)).astype(dtype))


def test_no_routine_is_called_for_a_single_point(schedule: Schedule) -> None:
    listing = schedule("def f(a): return np.exp(a)", RNG.uniform(size=99))
    assert listing.count("exp(") == 2 and "exp(pack" in listing


def test_a_selection_is_not_left_for_llvm_to_make_a_masked_store_of(
    capfd: pytest.CaptureFixture[str], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("PLAIT_LOG", "llvm")
    check(define("def f(a): a[a > 0.5] = 2"), RNG.uniform(size=99))
    assert "store volatile" in capfd.readouterr().err


def test_no_schedule_makes_bits_depend_on_the_number_of_threads() -> None:
    source = """
        def f(a, m):
            distances = ((a[:, None] - a[None, :77]) ** 2).sum(axis=-1)
            weights = np.exp(-distances)
            weights /= weights.sum(axis=1)[:, None]
            sums = np.log(a[:, 1:]).sum(), a[m].sum(axis=0), a[:, :9].sum(axis=1)
            return weights, weights.cumsum(axis=1), *sums
        """
    jitted = plait.jit(define(source), strict=True)
    a = RNG.uniform(size=(9001, 21)).astype(np.float32)
    before, results = plait.get_num_threads(), set()
    try:
        for count in (1, 2, 5):
            plait.set_num_threads(count)
            results.add(b"".join(part.tobytes() for part in jitted(a, a[:, 0] < 0.1)))
    finally:
        plait.set_num_threads(before)
    assert len(results) == 1
