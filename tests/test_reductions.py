"""Sums, extremes, running totals and statistics, against NumPy."""

import numpy as np
import pytest

import plait
from harness import check, define, statistics
from samples import DTYPES, LAYOUTS, SOME_DTYPES, agree, function_of, sample

each = pytest.mark.parametrize


@each("dtype", DTYPES)
def test_dtypes(dtype):
    agree("a.sum(), a.min(), a.argmax(), a.any(), a[:9].prod(), a[:9].cumsum()", a=sample(77, dtype=dtype))


@each("dtype", SOME_DTYPES)
def test_dtypes_along_an_axis(dtype):
    agree("a.sum(0), a.max(1), a.argmin(0), a.all(1), np.count_nonzero(a, 0)", a=sample(6, 37, dtype=dtype))


@each("dtype", SOME_DTYPES)
def test_dtypes_of_statistics(dtype):
    agree("a.mean(), a.std(), np.average(a), np.linalg.norm(a), np.nanmean(a)", a=sample(41, dtype=dtype))


@each("layout", LAYOUTS)
def test_layouts(layout):
    a = sample(5, 6, 19, layout=layout)
    agree("a.sum(), a.sum(1), a.max((2, 0), keepdims=True), a.argmax(), a.argmin(1), a.cumsum(1)", a=a)


@each("shape", [(3, 2), (1, 7), (7, 1), (1, 1), (0, 6), (6, 0), (0, 0), (701, 603)])
def test_sizes(shape):
    agree("a.sum(), a.sum(0), a.mean(1), a.all(0), a.cumsum(0), a.cumsum()", a=sample(*shape))
    agree("a.max(0), a.argmin(0)", a=sample(*shape))
    agree("a.argmax(1), a.argmax()", a=sample(*shape))


@each("a", [np.array(-0.0), np.float32(2), 3, True, (1, 2.5)], ids=repr)
def test_operands_that_are_not_arrays_with_axes(a):
    agree("np.sum(a), np.max(a, keepdims=True), np.argmin(a), np.var(a), np.cumprod(a)", a=a, exact=True)


def test_axis_and_keepdims_known_only_at_run_time():
    for axis in (0, 1, -1, 2, -3):
        for keep in (False, True):
            agree(
                "a.sum(axis, keepdims=keep), a.argmax(axis, keepdims=keep)",
                a=sample(5, 6),
                axis=axis,
                keep=keep,
            )


@each(
    "code",
    [
        "a.sum(axis=()), a.sum(axis=(1, 0)), np.amin(a, -1), np.amax(a, None), a.argmax(keepdims=True)",
        "a.sum(dtype=np.int8), a.sum(0, bool), a.prod(1, 'f4'), a.cumsum(1, np.uint8), a.mean(dtype=int)",
        "a.sum(initial=2), a.max(0, initial=4), a[:0].min(initial=7), a.prod(0, initial=0.5)",
        "a.sum(where=a > 0), a.prod(0, where=a[0] != 0), a.min(1, where=a > 2, initial=9)",
        "a.sum(where=False), a.sum(where=True), np.array_equal(a, a.T)",
        "a.all(1, where=a > 0), np.any(a, where=a > 9), a.mean(0, where=a > 1), a.var(1, where=a < 3)",
        "a.var(0, ddof=1), a.std(1, keepdims=True), a.var(ddof=99), a.var(dtype='f4'), np.ptp(a, 0)",
        "np.sum(a, 0, out=a[1]), a.max(1, out=a[:, 2]), np.cumsum(a, 1, out=a), a.std(0, out=a[0])",
        "a.sum(out=a[0, 0, ...]), a.argmax(0, np.empty(7, int))",
        "np.nonzero(a), (a > 0).nonzero(), np.flatnonzero(a.T), np.count_nonzero(a, keepdims=True)",
        "m = a > 0; i, j = np.nonzero(m); i[:] = 0; a[m], i, j",
        "np.average(a, 0, a[:, 0] + 9), np.average(a, weights=a + 9), np.average(a, (1, 0), a.T + 9)",
        "np.linalg.norm(a, 'fro'), np.linalg.norm(a, axis=0, keepdims=True), np.linalg.norm(a, 1, 1)",
        "np.allclose(a, a + 1e-9), np.allclose(a, 1, atol=9), np.allclose(a, a[0])",
        "np.array_equal(a, a + 0), np.array_equal(a, a[::-1]), np.array_equal(a, a[0])",
    ],
)
def test_keywords(code):
    agree(code, a=sample(5, 7))


def test_orders_of_a_vector_norm():
    for order in (0.0, 1.0, 2.0, 3.0, -1.5, np.inf, -np.inf):
        for length in (0, 11):
            agree("np.linalg.norm(a, order)", a=sample(length, dtype="f4"), order=order)


def test_complex_nans_win_extremes():
    a = sample(3, 40, dtype="c16")
    a[1, 9], a[2, 30], a[2, 33] = complex(0, np.nan), complex(np.nan, 0), complex(0, np.nan)
    agree("a.argmax(1), a.argmin(1), a.max(1), np.nansum(a)", a=a)


@each("dtype", ["f4", "f8"])
def test_nans_and_infinities(dtype):
    a = sample(6, 45, dtype=dtype)
    a[1, 40] = a[1, 3] = a[2] = a[:, 7] = np.nan
    a[3, 5], a[4, 5], a[4, 6] = np.inf, np.inf, -np.inf
    agree("a.sum(0), a[:, :7].sum(1), a.max(0), a.argmin(1), a.argmax(), a.all(1)", a=a)
    agree("np.nansum(a, 1), np.nanmean(a, 0), np.nanmin(a, 1), np.nanmax(a)", a=a)
    agree("np.array_equal(a, a), np.array_equal(a, a + 0, equal_nan=True), np.allclose(a, a)", a=a)


def test_extremes_that_equal_the_identity():
    agree("a.argmax(), a.max(), np.nanmax(a)", a=np.full(40, -np.inf))


def test_a_float32_sum_is_as_accurate_as_a_pairwise_one():
    agree("a.sum(1), a.mean(), a.var(1)", a=np.random.default_rng(0).random((2, 2_000_000), np.float32))
    agree("a[:, :n].sum(0)", a=np.full((2_000_000, 2), 0.1, np.float32), n=1)


@each(
    "code",
    [
        "a.sum(2)",
        "a.sum((0, -2))",
        "a.sum(1.0)",
        "a.argmax((0, 1))",
        "a.max(where=a > 0)",
        "a.sum(where=a)",
        "a.sum(where=a.T > 0)",
        "a.sum(0, out=a[:, 0])",
        "a.sum(0, out=np.broadcast_to(a[0], 7))",
        "a.astype('u1').max(initial=300)",
        "np.ptp(a > 0)",
        "np.nanmax(a[:0])",
        "np.nonzero(a[0, 0])",
        "np.average(a, weights=a[0])",
        "np.average(a, 0, a[0])",
        "np.average(a, 0, a * 0)",
        "np.average(a[:0], 1)",
        "np.linalg.norm(a[None], 2)",
    ],
)
def test_errors(code):
    agree(code, a=sample(5, 7))


@each("code", ["np.linalg.norm(a, 2j)", "a.sum(0, out=np.zeros(7, 'i4'))", "a.sum(initial=None)"])
def test_refusals(code):
    with pytest.raises(plait.UnsupportedError):
        plait.jit(function_of(code, ("a",)), strict=True)(sample(5, 7))


@each(
    "code", ["(a * a).sum()", "a.std()", "np.linalg.norm(a - 1)", "np.nanmean(a)", "np.count_nonzero(a > 0)"]
)
def test_a_reduction_to_a_scalar_allocates_nothing(code):
    assert statistics(agree(code, a=sample(300, 200)))["allocations"] == 0


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("shape", [(300_000,), (1000, 300), (100_000, 3), (3, 100_000)])
def test_a_product_of_floats_keeps_its_order(dtype, shape):
    """Taken in parts, it would be zero times infinity."""
    a = np.full(shape, 1e20, dtype)
    a[0] = a[..., 0] = 0

    check(define("def f(a): return a.prod(), a.prod(axis=0), a.prod(axis=-1), (a + 0).prod()"), a, exact=True)
