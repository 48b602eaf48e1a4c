"""The routines that are written in terms of others, against NumPy."""

import pytest

from harness import statistics
from samples import LAYOUTS, SOME_DTYPES, agree, sample

each = pytest.mark.parametrize


@each("dtype", SOME_DTYPES)
def test_dtypes(dtype):
    a = sample(6, 21, dtype=dtype)
    agree("np.roll(a, 2, 1), np.triu(a), np.diag(a[0]), a.trace(), np.diff(a), np.hstack((a[0], 2))", a=a)


@each("layout", LAYOUTS)
def test_layouts(layout):
    a = sample(5, 6, 7, layout=layout)
    agree("np.roll(a, 1, 0), np.roll(a, -9), np.tril(a), np.diff(a, axis=1), a.take([2, -1], 1)", a=a)
    agree("np.concatenate((a, a), 1), np.stack((a, a), -1), np.vstack((a[:, 0], a[:, 1]))", a=a)


@each("shape", [(7, 37), (3, 2), (1, 1), (0, 6), (6, 0), (500, 403)])
def test_offsets_known_only_at_run_time(shape):
    a = sample(*shape)
    for k in (0, 1, -2, 36, 37, -1000):
        agree("np.roll(a, k, 1), np.roll(a, (k, 1), (0, 1)), np.triu(a, k), np.trace(a, k)", a=a, k=k)


@each("shape", [(5, 5), (7, 5), (2, 6), (0, 3), (5, 5, 5), (5, 5, 6), (5,)])
def test_fill_diagonal(shape):
    agree("np.fill_diagonal(a, 2.5)", a=sample(*shape, dtype="i4"))
    for count in (0, 2, 9):
        agree("np.fill_diagonal(a, values[:count])", a=sample(*shape), values=sample(9), count=count)


@each(
    "code",
    [
        "np.roll(a, (1, 2), 0), np.roll(a, n, (0, 1, 0)), np.roll(a[0], n), np.roll(n, 1)",
        "np.roll(a, np.array([n, -1]), axis=(0, 1))",
        "np.tri(n), np.tri(n, 7, -1, int), np.tri(-n), np.triu(a[0], 1), np.tril(a, -n)",
        "np.diag(a), np.diag(a, -n), np.diag(a[0], n), np.diag(a[0], -1), np.diag(a[0, :0], n)",
        "np.trace(a, 1, 1, 0, 'f4'), np.trace(a.reshape(5, 2, 3), axis1=2)",
        "np.diff(a, 0), np.diff(a, 2, 0), np.diff(a[0, :1], 2), np.diff(a, prepend=0, append=a[:, :2])",
        "a.take(n), a.take(n, 0), np.take(a, [[0, 1], [-2, n]]), a.take([], 1), a.take(a[0] > 0, 1)",
        "np.fill_diagonal(a, a.diagonal()[::-1]); a[:0].take([9], 1), a[:n - 3].take([[9]], 1)",
        "np.meshgrid(a[0], a[:, 0]), np.meshgrid(a[0], [n, 1], a, indexing='ij')",
        "np.meshgrid(a[0], n, sparse=True), np.roll([1, n], 1), np.concatenate((a, a), dtype='f4')",
        "np.concatenate([a, a[:n], a[:0]]), np.concatenate((a, a.T), None)",
        "np.stack([n, 2.5]), np.stack((a[0], a[1]), 1), np.hstack((a, a > 0)), np.vstack((a, a[0]))",
        "np.column_stack((a[:, 0], a)), np.concatenate(([n], a[0])), np.concatenate(a[None])",
    ],
)
def test_keywords(code):
    agree(code, a=sample(5, 6), n=3)


@each(
    "code",
    [
        "np.roll(a, 1, 2)",
        "np.triu(a[0, 0])",
        "np.diag(a[None])",
        "np.trace(a[0])",
        "np.fill_diagonal(a.astype('u1'), -1)",
        "np.fill_diagonal(np.broadcast_to(a, a.shape), 0)",
        "np.diff(a, -1)",
        "np.diff(a[0, 0])",
        "a.take([30])",
        "a.take(a)",
        "np.concatenate(())",
        "np.concatenate((a, a.T))",
        "np.concatenate((a, a[0]))",
        "np.concatenate((1, 2))",
        "np.concatenate((a, a), dtype=int)",
        "np.stack((a, a[1:]))",
        "np.stack((a, a), 3)",
    ],
)
def test_errors(code):
    agree(code, a=sample(5, 6))


@each("code", ["np.roll(a, 1, 0) + np.roll(a, -1, 1) - a", "np.triu(a * 2, 1) + 1", "np.diff(a) * 2"])
def test_only_the_result_is_allocated(code):
    assert statistics(agree(code, a=sample(300, 200)))["allocations"] == 1
