"""Reshaping and rearranging axes, against NumPy: what matters most is which results are views."""

import numpy as np
import pytest

from harness import statistics
from samples import LAYOUTS, agree, sample

each = pytest.mark.parametrize


@each("layout", LAYOUTS)
@each(
    "code",
    [
        "a.reshape(-1), a.ravel(), a.flatten(), a.ravel('F')",
        "a.reshape(6, -1), a.reshape(-1, 8), a.reshape((6, 1, 5, 8, 1)), a.reshape(30, 8, order='F')",
        "n, m, _ = a.shape; (a.reshape(n, m, 2, 4) + 1).strides, (a.reshape(30, 8) + 1).strides",
        "a.T, a.mT, a.transpose(1, 0, 2), np.swapaxes(a, 0, -1), np.moveaxis(a, (0, 1), (2, 0))",
    ],
)
def test_layouts(code, layout):
    agree(code, a=sample(6, 5, 8, layout=layout))


@each("layout", ["C", "F", "strided"])
def test_shapes_known_only_at_run_time(layout):
    a = sample(6, 10, layout=layout)
    for n, m in [
        (6, 10),
        (10, 6),
        (-1, 10),
        (60, -2),
        (1, 60),
        (7, -1),
        (-1, -1),
        (0, -1),
        (5, 5),
        (2**32, 2**32),
    ]:
        agree("b = a.reshape(n, m); b, b + 1", a=a, n=n, m=m)


@each("shape", [(), (1,), (1, 1), (7, 1), (1, 2, 1), (0, 3), (0,)])
def test_degenerate_shapes(shape):
    a = sample(*shape)
    agree("a.ravel(), a.flatten(), a.reshape(-1, 1), a.reshape(a.shape), a.T, a.squeeze(), np.flip(a)", a=a)
    agree("np.atleast_1d(a), np.atleast_2d(a), np.expand_dims(a, (0, -1))", a=a)
    agree("a.reshape(())", a=a)


@each("x", [2.5, np.float32(2.5)], ids=repr)
def test_scalars(x):
    agree("np.reshape(x, ()), np.reshape(x, 1), np.ravel(x), np.transpose(x), np.squeeze(x)", x=x)
    agree("np.atleast_2d(x, x), np.broadcast_to(x, (2, 3)), np.expand_dims(x, 0)", x=x)


def test_squeeze_of_extents_known_only_at_run_time():
    for n in (0, 1, 2):
        agree("a[:n, 1:n + 1].squeeze()", a=sample(5, 6), n=n)
        agree("a[:n].squeeze(0)", a=sample(5, 6), n=n)


@each("layout", ["C", "F"])
def test_diagonals(layout):
    for k in (0, 2, -3, 9, -9, 2**40):
        agree("a.diagonal(k), np.diagonal(a, k, 2, 0)", a=sample(5, 7, 6, layout=layout), k=k)


@each(
    "code",
    [
        "np.flipud(a), np.fliplr(a), np.transpose(a), a.transpose((1, 0)), np.flip(a, 1)",
        "np.broadcast_to(a, (2, 5, 6)), np.broadcast_to(a[:1], (9, 6)) + 1",
        "np.broadcast_to(a[:, :n], (5, 6)), a.transpose(None), a.view()",
        "a.reshape(3, 10)[1] = 50; a.T.reshape(30)[:] = 60; a.reshape(5, 2, 3)[:, 0] += 1; a.shape",
        "b = np.arange(30).reshape(5, 6); b[1] += b[0]; b.ravel()[::7] = 0; b * a",
        "a.ravel()[7] = 9; a.T.ravel()[8] = 9; a.flatten()[9] = 9; a",
        "a.view(np.int64), a.view('u1'), a.view(complex), a[::2, 1:].view('i4'), a.T.view('u8')",
        "a.view('u1')[:, 7::8] ^= 128; a[0, 0], a[0, 0].view('i8'), a.view('u1').view(bool).sum()",
    ],
)
def test_views(code):
    agree(code, a=sample(5, 6), n=1)


@each(
    "code",
    [
        "a.reshape()",
        "a.reshape(4, -1)",
        "a[:0].reshape(0, -1)",
        "a.transpose(0)",
        "a.transpose(1, 1)",
        "a.swapaxes(0, 2)",
        "a[0].mT",
        "np.moveaxis(a[0, 0], int(a[0, 0]), 0)",
        "np.moveaxis(a, (0, 1), 0)",
        "np.expand_dims(a, 3)",
        "np.fliplr(a[0])",
        "np.broadcast_to(a, (6,))",
        "np.broadcast_to(a, (6, 6))",
        "np.broadcast_to(a, a.shape)[0] = 1; a",
        "a.diagonal()[0] = 1; a",
        "a.diagonal(0, 1, 1)",
        "a[0].diagonal()",
        "a.T.view('f4')",
        "a[:, 1:].view(complex)",
        "a[0, 0, ...].view('f4')",
    ],
)
def test_errors(code):
    agree(code, a=sample(5, 6))


def test_adding_unit_axes_does_not_stop_fusion():
    code = "((a + 1).reshape(-1, 1).T * (a * 2).ravel()).sum()"
    assert statistics(agree(code, a=sample(500)))["allocations"] == 0
