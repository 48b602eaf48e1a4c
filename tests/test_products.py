"""Products of vectors and matrices, against NumPy."""

import numpy as np
import pytest

from harness import check, define, statistics
from samples import LAYOUTS, SOME_DTYPES, agree, sample

each = pytest.mark.parametrize


@each("dtype", [*SOME_DTYPES, "c8"])
def test_dtypes(dtype):
    a = sample(19, 19, dtype=dtype)
    agree("a @ a, a @ a[0], np.vdot(a[0], a[1]), np.outer(a[0], a[1])", a=a)


@each("dtypes", [("i1", "u1"), ("i8", "f4"), ("f4", "c16"), ("?", "f4")])
def test_mixed_dtypes(dtypes):
    agree("a @ b, a[0].dot(b)", a=sample(9, 17, dtype=dtypes[0]), b=sample(17, 8, dtype=dtypes[1]))


@each("layout", LAYOUTS)
def test_layouts(layout):
    agree("a @ a.T, a @ a[0], a[:, 0] @ a", a=sample(21, 34, layout=layout))


@each(
    "shapes",
    [
        ((3,), (3,)),
        ((3, 3), (3, 2)),
        ((40, 3), (3, 40)),
        ((2, 40), (40, 9)),
        ((5, 6), (6, 7)),
        ((1, 1), (1,)),
        ((0, 6), (6, 7)),
        ((6, 0), (0, 7)),
        ((0,), (0,)),
        ((5, 9, 10), (10,)),
        ((10,), (5, 10, 9)),
        ((5, 9, 10), (10, 11)),
        ((6, 1, 9, 10), (5, 10, 11)),
        ((5, 2, 3), (1, 3, 2)),
        ((300_001,), (300_001,)),
        ((701, 603), (603,)),
        ((701,), (701, 603)),
        ((5, 6), (7, 6)),
        ((5, 6), (1,)),
        ((5, 6, 6), (7, 6, 6)),
        ((), (6,)),
    ],
    ids=str,
)
def test_shapes(shapes):
    a, b = sample(*shapes[0]), sample(*shapes[1])
    agree("a @ b", a=a, b=b)
    agree("np.dot(a, b)", a=a, b=b)


def test_a_batch_that_broadcasts_only_at_run_time():
    for n in (1, 5, 2):
        agree("a[:n] @ a", a=sample(5, 9, 9), n=n)


@each(
    "code",
    [
        "np.inner(a, a), np.inner(a[0], a), np.inner(a[0], a[1]), np.inner(2, a), np.vdot(a, a.T)",
        "np.dot(2, 3), np.dot(2.0, a.T.astype('f4')), np.dot([1, 2], (3, 4.5)), np.outer(a[:2].T, [1, 2])",
        "np.matmul(a, a, out=a), np.dot(a, a[1], out=np.empty(9)), np.outer(a[0], a[1], a)",
        "np.dot(a, a, out=a.T)",
        "np.dot(a, a, out=np.empty((9, 9), 'f4'))",
        "np.matmul(a, a, out=a[1:])",
        "np.vdot(a, a[0])",
        "a[0, 0] @ a[0, 0]",
        "a @ 2",
    ],
)
def test_other_forms(code):
    agree(code, a=sample(9, 9))


def test_nans_and_infinities():
    a = sample(12, 12)
    a[1, 2], a[3, 4] = np.nan, np.inf
    agree("a @ a, a @ a[3], a[:3, :3] @ a[:3, :3]", a=a)


@each("code", ["(a[0] + 1) @ (a[1] * 2)", "a[0] @ a @ a[1]", "np.outer(a[0], a[1]).sum()"])
def test_products_with_vectors_fuse(code):
    assert statistics(agree(code, a=sample(100, 100)))["allocations"] == 0


@pytest.mark.parametrize(
    ("left", "right"), [((9, 9), (9, 9)), ((9,), (9, 9)), ((3, 9), (9, 1)), ((9, 9), (9, 5))]
)
def test_in_place_product(left, right):
    function = define("def f(a, b):\n a @= b\n return a")
    check(
        function, np.arange(np.prod(left) * 1.0).reshape(left), np.arange(np.prod(right) * 1.0).reshape(right)
    )
