"""What the specs cannot say of padding, gathering and searching: overlap, errors, large inputs and fusion."""

import numpy as np
import pytest

from harness import check_with, define, statistics
from samples import agree, sample

each = pytest.mark.parametrize


@each(
    "code",
    [
        "np.put(a, [1, 2, 3], a[:3])",
        "np.put(a, a[:4], a[::-1])",
        "np.putmask(a, a > 2, a[::-1])",
        "np.putmask(a[1:], a[:-1] > 2, a[:2])",
        "np.place(a, a > 0, a[:3])",
        "np.put_along_axis(a, a[::-1], a, 0)",
        "a.flat[1:] = a[:-1]",
        "a.take(a[::-1], out=a)",
        "np.split(a, 3)[1][:] = 0",
    ],
)
def test_values_that_overlap_the_target(code):
    check_with(define(f"def f(a):\n    {code}"), lambda: (np.arange(9),))


@each("layout", ["C", "strided"])
def test_put_stops_at_a_bad_index(layout):
    agree("np.put(a, [0, 3, 99, 4], 7)", a=sample(5, 6, layout=layout))


@each(
    "code",
    [
        "np.pad(a, ((1, 2), (3, 4), (5, 6)))",
        "np.pad(a[:0], 1, 'edge')",
        "np.pad(a, 1, 'wrap', constant_values=1)",
        "np.pad(a, 2**62)",
        "np.repeat(a, 2**62)",
        "np.repeat(a[0, :2], [2**62, 2**62])",
        "np.repeat(a, a)",
        "np.tile(a, (2, -1))",
        "np.bincount(k - 9)",
        "np.bincount(k, a[0, 1:])",
        "np.histogram(a + np.nan)",
        "np.histogram(a, 10, (1.0, 1.0 + 2e-16))",
        "np.histogram(a, [3, 2])",
        "np.histogram(a, 2.5)",
        "np.histogram2d(a[0], a[:, 0])",
        "np.searchsorted(a, 1)",
        "np.searchsorted(k, 1, sorter=k + 99)",
        "np.interp(a, k, k[1:])",
        "np.insert(k, [0, 99], 1)",
        "np.take_along_axis(a, k[None] + 99, 1)",
        "np.unravel_index(k, (2**40, 2**40))",
        "np.gradient(a, 1, 2, 3)",
        "np.place(a, a > 0, [])",
        "np.put(np.broadcast_to(k, 6), 0, 1)",
    ],
)
def test_errors(code):
    a, k = sample(5, 6), np.arange(6)
    with pytest.raises((ValueError, TypeError, IndexError)):
        eval(code)
    agree(code, a=a, k=k)


@each("dtype", ["f8", "f4"])
def test_values_on_and_beside_the_edges_of_bins(dtype):
    edges = np.histogram_bin_edges(np.zeros(1, dtype), 997, (-0.3, 7.1))
    x = np.concatenate([edges, np.nextafter(edges, -99), np.nextafter(edges, 99)])
    agree(
        "np.histogram(x, 997, (-0.3, 7.1)), np.histogram(x, edges), np.digitize(x, edges)", x=x, edges=edges
    )


def test_integers_that_floats_cannot_tell_apart():
    agree("np.histogram(x, 4, (0, 2**62))", x=2**62 + np.arange(-3, 4))


def test_weights_round_as_in_numpy_over_several_blocks():
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(2, 150_000))
    agree("np.histogram(x, 7, weights=w), np.histogram(x, weights=w.astype('f4'))", x=x, w=weights)


def test_large_inputs():
    random = np.random.default_rng(0)
    x, counts = random.normal(size=100_003), random.integers(0, 20, 100_003)
    agree(
        "np.searchsorted(table, x), np.interp(x, table, x), np.repeat(x, k)", x=x, table=np.sort(x), k=counts
    )
    agree("np.pad(a, (3, 700), 'reflect'), np.unpackbits(np.packbits(a > 0, 1), 1)", a=sample(301, 403))


@each(
    ("code", "allocations"),
    [
        ("np.pad(a * a, 2)", 1),
        ("np.repeat(a * a, 3, 1).sum()", 0),
        ("(np.tile(a[0], (5, 1)) * a).max()", 0),
        ("np.take(a, k, 1, mode='wrap').sum()", 0),
        ("np.take_along_axis(a, k[None], 1).sum()", 0),
        ("np.select([a < 0, a > 2], [-a, a * a], 1).sum()", 0),
        ("np.delete(a, 2, 1).sum()", 0),
        ("np.searchsorted(np.arange(9.0), a).sum()", 0),
        ("(np.mgrid[:5, :9][0] * np.hanning(9)).argmin()", 0),
        ("np.lib.stride_tricks.sliding_window_view(a, 3, 1).max(-1)", 1),
        ("np.putmask(a, a > 2, a * a)", 0),
        ("a.flat[::10].sum()", 0),
    ],
)
def test_fusion(code, allocations):
    assert statistics(agree(code, a=sample(5, 9), k=np.arange(9)[::-1]))["allocations"] == allocations
