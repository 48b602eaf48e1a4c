"""Each shape of shader gives NumPy's answer, and is chosen where it should be."""

import itertools
import math

import numpy as np
import pytest

import plait
from gpu import assert_all_on_device, on_device, reasons
from harness import define
from numerics import assert_within_ulps, pairs, specials, whole_range

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES = ["bool", *INTEGERS, "float32", "float64", "complex64", "complex128"]
rng = np.random.default_rng(0)


def draw(shape, dtype="float64"):
    """Whole numbers, whose sums do not depend on their order."""
    values = rng.integers(-3, 4, shape)
    return (values + 1j * rng.integers(-3, 4, shape) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def returning(expression):
    return define(f"def f(a, b=None):\n    return {expression}")


def without_subnormals(*arrays):
    """A device may flush them."""
    parts = [np.abs(part) for array in arrays for part in (array.real, array.imag)]
    return ~np.any([(part > 0) & (part < np.finfo(part.dtype).tiny) for part in parts], axis=0)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_exact(dtype):
    operations = "a + b, a - b, a * b, a // b, a % b, np.fmod(a, b), -a, ~a, a & b, a | b, a ^ b,"
    operations += "a << b, a >> b,"
    operations += "a < b, a == b, abs(a), np.minimum(a, b), np.bitwise_count(a), np.gcd(a, b), a ** (b & 7),"
    operations += ", ".join(
        f"a.astype('{other}')" for other in ("bool", "int8", "uint16", "int64", "float32", "float64")
    )
    with np.errstate(all="ignore"):
        facts = on_device(returning(operations), *pairs(specials(dtype), specials(dtype)))
    assert_all_on_device(facts)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_keep_nans_infinities_and_signs(dtype):
    operations = "a + b, a - b, a + 0.0, 0.0 - a, a * 0.0, 0.0 / a, a / 0.0, -a, abs(a), np.copysign(a, b),"
    operations += "a < b, a != b, np.where(a < b, a, 0),"
    operations += "np.floor(a), np.ceil(a), np.trunc(a), np.rint(a), np.isnan(a), np.sign(a)"
    values = specials(dtype)[without_subnormals(specials(dtype))]
    with np.errstate(all="ignore"):
        facts = on_device(returning(operations), *pairs(values, values))
    assert_all_on_device(facts)


UNARY = "exp exp2 expm1 log log2 log10 log1p cbrt sqrt sin cos tan arcsin arccos arctan"
UNARY += " sinh cosh tanh arcsinh arccosh arctanh"
BINARY = "power arctan2 hypot fmod"


def check_accuracy(names, *args):
    function = returning(", ".join(f"np.{name}({', '.join('ab'[: len(args)])})" for name in names) + ",")
    jitted = plait.jit(function, device="vulkan", strict=True)
    with np.errstate(all="ignore"):
        wanted = function(*args)
    for name, got, want in zip(names, jitted(*args), wanted, strict=True):
        kept = without_subnormals(want, *args)
        assert_within_ulps(got[kept], want[kept], name, *(each[kept] for each in args))
    assert_all_on_device(plait.explain(jitted, *args).to_dict())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_functions_meet_the_contract(dtype):
    check_accuracy(UNARY.split(), whole_range(dtype, 3000))
    edges = pairs(specials(dtype), specials(dtype))
    drawn = whole_range(dtype, 3000, 1), rng.permutation(whole_range(dtype, 3000, 1))
    check_accuracy(BINARY.split(), *map(np.concatenate, zip(edges, drawn, strict=True)))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_functions_meet_the_contract(dtype):
    z = (rng.normal(size=2000) + 1j * rng.normal(size=2000)) * 10 ** rng.uniform(-3, 1, 2000)
    check_accuracy(["exp", "log", "sqrt", "sin", "tanh", "abs"], z.astype(dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", [5, 70_001])
def test_totals(dtype, size):
    facts = on_device(returning("a.sum(), a.max(), a.argmin(), a.any(), (a != 9).all()"), draw(size, dtype))
    assert "totals" in facts["shapes"]
    assert_all_on_device(facts)


def test_a_float_sum_is_accurate_and_the_same_each_time():
    a = np.full(3_000_000, 0.1, np.float32)
    total = plait.jit(returning("a.sum()"), device="vulkan")
    assert total(a) == total(a) == pytest.approx(a.sum(dtype=np.float64), rel=1e-6)


def test_the_first_extreme_wins_and_any_nan():
    a = np.zeros(50_000)
    a[[20_000, 300, 40_000]] = 1
    b = np.where(np.arange(50_000) % 9000 == 8999, np.nan, a)
    on_device(returning("a.argmax(), b.argmax(), b.min(), np.full_like(a, -np.inf).argmax()"), a, b)


@pytest.mark.parametrize(
    ("expression", "shape", "wanted"),
    [
        ("a.sum(axis=1), a.argmax(axis=1)", (7, 1000), "rows"),
        ("(a - a.max(axis=1, keepdims=True)).sum(axis=1)", (7, 1000), "rows"),
        ("a.sum(axis=(0, 2))", (20, 6, 30), "rows"),
        ("a.sum(axis=0)", (1000, 3), "rows"),
        ("a.sum(axis=1)", (1000, 7), "map"),
        ("a.sum(axis=0)", (300, 9000), "map"),
    ],
)
def test_reductions_along_axes(expression, shape, wanted):
    assert on_device(returning(expression), draw(shape))["shapes"] == {wanted}


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int32"])
@pytest.mark.parametrize(("left", "right"), [((70, 33), (33, 129)), ((3, 16, 16), (3, 16, 65))])
def test_products_are_tiled(dtype, left, right):
    facts = on_device(returning("a @ b"), draw(left, dtype), draw(right, dtype), closeness="case")
    assert facts["shapes"] == {"tiles"}


@pytest.mark.parametrize(
    "expression",
    ["((a[:, None] - b[None]) ** 2).sum(axis=2)", "(a[:, None] + b[None]).argmin(axis=2)", "a @ b[::-1].T"],
)
def test_whatever_is_like_a_product_is_tiled(expression):
    assert on_device(returning(expression), draw((40, 37)), draw((75, 37)), closeness="case")["shapes"] == {
        "tiles"
    }


@pytest.mark.parametrize("shape", [(0,), (700,), (1025,), (300_001,), (3, 5000), (5000, 3)])
def test_scans(shape):
    scans = "a.cumsum(axis=0), a.cumsum(axis=-1), np.maximum.accumulate(a, axis=0)"
    facts = on_device(returning(scans), draw(shape, "int64"))
    assert not facts["on_cpu"]
    assert facts["uploads"] == (0 if 0 in shape else 1)


def test_a_running_product_of_floats_keeps_its_order():
    a = np.ones(9000)
    a[[0, 300, 301]] = 1e-300, 1e300, 1e300
    assert "waits for the one before" in reasons(on_device(returning("a.cumprod()"), a))
    b = np.arange(3000.0)
    assert "in order" in reasons(on_device(returning("a.prod(), b.prod(axis=1)"), b, b[None]))


@pytest.mark.parametrize(("count", "wanted"), [(50, "map"), (20_000, "scatter")])
def test_the_last_write_of_a_scatter_wins(count, wanted):
    def scatter(a, rows, columns, values):
        a[rows, columns] = values

    rows, columns = rng.integers(-9, 9, (2, count))
    facts = on_device(scatter, np.zeros((9, 9)).T, rows, columns, rng.random(count))
    assert wanted in facts["shapes"]
    assert_all_on_device(facts)


@pytest.mark.parametrize("shape", [(30, 7), (300, 70)])
def test_masks_and_gathers(shape):
    def select(a, rows):
        picked = a[rows]
        a[a < 0] *= 2
        return picked, a[a > 1], np.nonzero(a)

    assert_all_on_device(on_device(select, draw(shape), rng.integers(-30, 30, 50)))


@pytest.mark.parametrize("statement", ["return a[b]", "a[b] = 1", "a += 1; a[b] = 1"])
def test_a_bad_index_raises_after_the_same_writes(statement):
    assert on_device(define(f"def f(a, b):\n    {statement}"), draw(100), np.array([0, 5, 100, 3] * 9))[
        "dispatches"
    ]


def test_a_shift_is_copied_and_not_run_in_order():
    def shift(a):
        a[1:] = a[:-1]

    assert_all_on_device(on_device(shift, draw(10_000)))


def escape(xs, ys, counts, limit):
    for i in range(len(ys)):
        y = ys[i]
        for j in range(len(xs)):
            z, n = 0j, 0
            while n < limit and z.real * z.real + z.imag * z.imag < 4:
                z, n = z * z + complex(xs[j], y), n + 1
            counts[i, j] = n


def test_each_trip_of_nested_python_loops_gets_an_invocation():
    args = np.linspace(-2, 1, 40), np.linspace(-1, 1, 30), np.zeros((30, 40), np.int32), 50
    facts = on_device(escape, *args)
    assert (facts["shapes"], facts["on_cpu"]) == ({"trips"}, [])
    first = plait.export_spirv(escape, args)[0]
    assert first.workgroups == -(-30 * 40 // first.workgroup_size)


def test_a_trip_may_hold_small_arrays_and_sums():
    def spin(points, a, out):
        for i in range(len(points)):
            v = np.zeros(3)
            for k in range(i % 5):
                v[k % 3] += points[i, k % 3]
            out[i] = v.sum() + (a[i] * a[0]).sum()

    facts = on_device(spin, draw((100, 3)), draw((100, 20)), np.zeros(100))
    assert (facts["shapes"], facts["on_cpu"]) == ({"trips"}, [])


@pytest.mark.parametrize("bad", [0, 57])
def test_a_check_that_fails_in_a_trip_leaves_only_the_earlier_writes(bad):
    def chase(out, links):
        out += 1
        for i in range(len(out)):
            k = i
            while links[k] != 0:
                k = links[k]
                out[i] += k

    links = np.maximum(np.arange(100) - 7, 0)
    links[bad] = 1000
    assert on_device(chase, np.zeros(100), links)["dispatches"] >= 2


def test_python_ints_do_not_wrap_in_a_trip():
    def grow(out, n):
        for i in range(len(out)):
            x = i - 4
            for _ in range(n):
                x = x * 1000 + 1
            out[i] = x % 97

    for n in (6, 7):
        assert on_device(grow, np.zeros(10), n)["dispatches"]


@pytest.mark.parametrize(("trips", "size"), list(itertools.product([100, 70_000], [1, 40])))
def test_a_long_loop_is_never_cut_short(trips, size):
    def count(out, trips):
        for i in range(len(out)):
            for k in range(trips + i):
                out[i] += k % 3

    on_device(count, np.zeros(size), trips)
    on_device(returning("a.cumprod(axis=0)"), np.full((trips, size), -1.0))


def test_the_loops_of_routines_count_even_where_they_are_skipped():
    def mix(a, out, n):
        for i in range(8):
            m = 0
            for j in range(8):
                if j == a[i]:
                    for k in range(n):
                        if a[i] > 100:
                            m += math.gcd(k, 3 + i)
                        m += k ^ i
            out[i] = m

    assert on_device(mix, np.arange(8), np.zeros(8, int), 8000)["dispatches"]
