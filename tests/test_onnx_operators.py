"""Which operators array code is exported as, and NumPy's meaning where that of ONNX differs."""

import itertools
import math

import numpy as np
import pytest
import scipy.special

from harness import define
from onnx_harness import Exported, check

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INTEGERS = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
SPECIAL = np.array([np.nan, -np.inf, -2.5, -1.0, -0.0, 0.0, 1e-310, 0.5, 1.0, 3.0, 1e300, np.inf])
COMPOSED = [np.exp2, np.expm1, np.log2, np.log10, np.log1p, np.cbrt, np.arcsin, np.arccos, np.arctan]
COMPOSED += [np.sinh, np.cosh, np.arcsinh, np.arccosh, np.arctanh, scipy.special.erf]


def ramp(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape) * 37 % 101


def function_of(code, parameters="a, b"):
    *steps, result = code.split("; ")
    return define("\n    ".join([f"def f({parameters}):", *steps, f"return {result}"]))


def edges_of(dtype):
    limits = np.iinfo(dtype)
    return np.array(
        [
            n
            for n in (limits.min, limits.min + 1, -7, -1, 0, 1, 2, 7, 65, limits.max - 1, limits.max)
            if n >= limits.min
        ],
        dtype,
    )


@pytest.mark.parametrize(
    ("code", "operators"),
    [
        ("a * b + 1", "Mul Add"),
        ("a.T - b[:, None, :]", "Transpose Unsqueeze Sub"),
        ("a[1:-1, ::-1]", "Slice"),
        ("a[2:] - a[:-2]", "Slice Slice Sub"),
        ("a[-1] + b[:, 0]", "Gather Gather Add"),
        ("a @ b", "MatMul"),
        ("a.T @ b[0]", "Gather MatMul"),
        ("a / a.sum(axis=1, keepdims=True)", "ReduceSum Div"),
        ("np.cumsum(a, axis=1)", "CumSum"),
        ("np.maximum(a, 0)", "Max"),
        ("np.isnan(a)", "IsNaN"),
        ("np.where(a > 1, 0.5, b)", "Greater Where"),
        ("np.concatenate([a, b, a])", "Concat"),
        ("np.stack([a, b], axis=1)", "Unsqueeze Unsqueeze Concat"),
        ("a.T.reshape(-1)", "Transpose Reshape"),
        ("(a[:, None] * b).sum((0, 2))", "Unsqueeze Mul ReduceSum"),
        ("a.astype(int) % 7", "Cast Mod"),
        ("a[a > 9] = 0; b", "Greater Where Identity"),
        ("a += b; None", "Add"),
        ("a[0] = a[1]; None", "Gather ScatterND"),
    ],
)
def test_operators_for_any_shape(code, operators):
    exported = check(function_of(code), (ramp(5, 5), ramp(5, 5) + 1), (ramp(2, 2), ramp(2, 2) - 1))

    assert sorted(exported.operators.elements()) == sorted(operators.split())


@pytest.mark.parametrize(
    "code",
    [
        "np.tensordot(a[:, None] * b, a, 2)",
        "np.bincount(a.astype(int).ravel(), b.ravel())",
        "np.add.at(a, (b.astype(int) % 2, 1), b); None",
        "np.maximum.at(a[0], b.astype(int) % 2, np.where(b > 90, np.nan, b)); None",
        "np.histogram(a, 4, (0, 100))[0]",
        "np.repeat(a[0], b[1].astype(int) % 3)",
        "np.roll(a, 3, axis=1), np.pad(a, 1, 'reflect'), np.tile(a, 2)",
        "a.var(axis=0), a.argmax(), a.all(), a.astype(int).sum(axis=1)",
        "np.sort(a, axis=0), np.argsort(b, kind='stable'), np.median(a), np.percentile(a, [10, 95], axis=1)",
    ],
)
def test_whole_array_work_needs_no_loop(code):
    assert (
        "Loop"
        not in check(function_of(code), (ramp(5, 5), ramp(5, 5) + 1), (ramp(2, 2), ramp(2, 2) + 3)).operators
    )


def test_constants_are_folded():
    f = function_of("a @ (np.eye(3) * 2 + np.arange(3)).T + np.sqrt(np.float64(2)) * np.ones(3).sum()")

    assert check(f, (ramp(2, 3), 0)).operators == {"MatMul": 1, "Add": 1}


def test_a_large_constant_is_made_at_run_time():
    assert check(function_of("a + np.ones((999, 999))"), (1.0, 0)).model.ByteSize() < 1000


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_arithmetic(dtype):
    f = function_of(
        "a // b, a % b, np.fmod(a, b), a << b, a >> b, a >> 2, a // 4, a * b - a, -a, abs(a), "
        "np.minimum(a, b), np.where(a < b, a, b), a ** (b & 63), np.gcd(a, b), np.bitwise_count(a)"
    )
    check(f, (edges_of(dtype)[:, None], edges_of(dtype)), closeness="exact")


@pytest.mark.parametrize("dtype", [*INTEGERS, "?"])
def test_integer_reductions_are_exact(dtype):
    f = function_of(
        "a.sum(0), a.sum(dtype=a.dtype), a.prod(1), a.cumsum(1), a.cumprod(0), a @ a.T, a.max(1, initial=0), "
        "a.min(0, initial=1), np.bitwise_xor.reduce(a), a.any(), np.sort(a)"
    )
    numbers = np.array([True, False, True]) if dtype == "?" else edges_of(dtype)
    check(
        f,
        (np.array([numbers, numbers[::-1] | numbers[2]]), 0),
        (numbers[:0].reshape(0, 3), 0),
        (numbers[:0].reshape(2, 0), 0),
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_arithmetic_has_numpys_bits(dtype):
    f = function_of(
        "a // b, a % b, np.trunc(a), np.round(a), np.copysign(b, np.nan_to_num(a)), np.where(a < b, a, b), "
        "np.where(~(a < b), -b, a), -(a + 0.0), -(a + 1e-300), -(a * (1 + 1e-12)), "
        "np.frexp(a), np.ldexp(a, -3), np.sign(a)"
    )
    check(f, (SPECIAL.astype(dtype)[:, None], SPECIAL.astype(dtype)), closeness="exact")


def test_a_nan_wins_every_extreme():
    f = function_of(
        "a.max(0), a.min(1), a.argmax(0), a.argmin(1), a.argmax(), np.maximum.accumulate(a, 1), np.sort(a), "
        "np.argsort(a, 0, 'stable'), np.median(a, 1)"
    )
    rows = np.array(list(itertools.product([np.nan, -np.inf, 1.0, np.inf], repeat=3)))
    check(f, (rows, 0), (rows[21:22], 0), (rows.T[:, 20:24], 0))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("function", COMPOSED, ids=lambda function: function.__name__)
def test_functions_without_a_kernel_keep_their_precision(function, dtype):
    sizes = np.r_[
        np.geomspace(1e-30, 1e30, 300), np.linspace(0, 7, 700), 2.0 ** np.arange(9), 710.0, np.inf, np.nan
    ]
    x = np.r_[sizes, -sizes].astype(dtype)

    got, want = Exported(lambda a: function(a), (x,)).run(x)["result"], function(x)

    assert got.dtype == want.dtype
    np.testing.assert_allclose(got, want, rtol=8 * np.finfo(dtype).eps, atol=np.finfo(dtype).tiny)


def test_erfc_keeps_its_precision_near_zero():
    f = function_of("np.array([math.erfc(x) for x in a])", "a")
    x = np.linspace(-7, 26, 500)

    np.testing.assert_allclose(Exported(f, (x,)).run(x)["result"], f(x), rtol=2e-14)


def test_arctan2_in_every_quadrant():
    check(function_of("np.arctan2(a, b)"), (SPECIAL[:, None], SPECIAL))


def test_a_long_float32_sum_is_accurate():
    rows = np.full((2, 1_000_000), 0.1, np.float32)
    assert math.isclose(
        check(function_of("a.sum(axis=1)"), (rows, 0)).run(rows, 0)["result"][0], 1e5, rel_tol=1e-6
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "code", ["(a @ a) * np.inf", "(a @ a).T / -0.0", "(-np.inf * a) @ a", "a @ (a / 0.0)"]
)
def test_an_infinite_factor_beside_a_product(code, dtype):
    check(function_of(code), (np.array([[1, 0], [-2, 3]], dtype), 0), (ramp(3, 3).astype(dtype), 0))


@pytest.mark.parametrize(
    "code",
    [
        "np.searchsorted(np.sort(np.zeros(0)), a)",
        "np.sort(a[:, :0]), np.argsort(a[:0], axis=0), np.sort(np.ones((2, 0), int))",
        "np.broadcast_to(a[:, :1] * 2, (len(a), 0)) + 1",
        "np.median(a[:, :0], axis=1), np.median(a[:0])",
    ],
)
def test_an_axis_that_is_known_to_be_empty(code):
    check(function_of(code), (ramp(2, 3), 0), (ramp(1, 1), 0))


@pytest.mark.parametrize("dynamic", [True, False])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i4"])
def test_the_median_of_nothing_is_nan(dtype, dynamic):
    f = function_of("np.median(a), np.median(a, 1), np.median(a, 0, keepdims=True)")
    examples = [(ramp(*shape).astype(dtype), 0) for shape in [(2, 0), (0, 3), (3, 4)]]

    check(f, *(examples if dynamic else examples[:1]), dynamic=dynamic)


def test_a_partition_is_a_sort():
    f = function_of("np.partition(a, b), np.argpartition(a, [0, b], axis=0)")
    a = ramp(5, 4)

    exported = Exported(f, (a, 1))

    values, order = exported.run(a, -2).values()
    assert np.array_equal(values, np.sort(a)) and np.array_equal(order, np.argsort(a, axis=0))
    with pytest.raises(Exception, match="kth out of bounds"):
        exported.run(a, 4)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 1)])
def test_softmax_and_its_kin(axis, dtype):
    def f(a):
        return (
            scipy.special.softmax(a, axis),
            scipy.special.log_softmax(a, axis=axis),
            scipy.special.logsumexp(a, axis),
            scipy.special.logsumexp(a, axis, keepdims=True),
        )

    rows = np.array(list(itertools.product([np.nan, -np.inf, 1.0, 900.0, np.inf], repeat=2)), dtype)
    exported = check(f, (ramp(3, 4).astype(dtype) / 9,), (rows,), (rows[12:14],), (rows[6:7],))

    assert "Loop" not in exported.operators


def test_logsumexp_of_few_or_small_terms():
    exported = check(lambda a: scipy.special.logsumexp(a), (np.ones(2),), (np.ones(0),))

    assert exported.run(np.array([0.0, -40.0]))["result"] == pytest.approx(math.exp(-40), rel=1e-14, abs=0)


def test_a_transposed_stack_times_a_vector():
    check(function_of("b[0] @ a, np.ascontiguousarray(b.T) @ b[1]"), (ramp(2, 3, 3), ramp(3, 3)))


@pytest.mark.parametrize("step", ["1", "2", "-1", "-3", "step"])
def test_slices_are_clamped(step):
    f = function_of(
        f"b = a.copy(); b[start:stop:{step}] *= -1; a[start:stop:{step}], b, a[start:], a[:stop]",
        "a, start, stop, step",
    )
    bounds = [-9, -4, -1, 0, 1, 3, 4, 9]
    check(
        f,
        *[
            (ramp(n), start, stop, pace)
            for n in (4, 1, 0)
            for start in bounds
            for stop in bounds
            for pace in (1, -2)
        ],
    )


def test_the_last_of_repeated_indices_wins():
    f = function_of("a[b, :, b.T] = np.arange(b.size).reshape(*b.shape, 1); a[:, b[0] % 2, 0] += 1; None")
    check(f, (ramp(3, 2, 3), np.random.default_rng(0).integers(-3, 3, (200, 200))))


def test_writes_through_views():
    f = function_of(
        "v = a.T[::-1]; v[1:, ::2] = b; a.reshape(-1)[::5] += 1; "
        "z = a + 1j; z.imag[0] = a[1]; z[:, 1] *= z[:, 0]; z, v"
    )
    check(f, (ramp(3, 4), 7.0), (ramp(6, 2), -1.0))


def test_masks():
    f = function_of(
        "m = a > 50; a[m] = a[m] * 2 + b[m]; b[a[:, 0] > 50] = b[0]; a[~m], b[m].sum(), np.nonzero(m)"
    )
    check(f, (ramp(3, 4), -ramp(3, 4)), (ramp(2, 1) * 0, ramp(2, 1)), (ramp(1, 1) + 50, ramp(1, 1)))
