"""What the specs cannot say of contractions, ufunc methods and their kin: overlap, errors and fusion."""

import numpy as np
import pytest

import plait
from harness import check_with, statistics
from samples import agree, function_of, sample

each = pytest.mark.parametrize


@each(
    "code",
    [
        "np.add.at(a, a, 1)",
        "np.add.at(a, a[::-1], a)",
        "np.multiply.at(a[1:], b[:-1] % 8, b[1:])",
        "np.subtract.accumulate(a, out=b)",
        "np.add.reduceat(a, a, out=b)",
        "np.einsum('i,j->i', a, b[::-1], out=b)",
    ],
)
def test_operands_that_overlap_are_read_first(code):
    def twice_over():
        a = np.array([3, 0, 8, 8, 1, 2, 7, 7, 4])
        return a, a[:]

    check_with(function_of(code, ("a", "b")), twice_over)


@each(
    "code",
    [
        "np.add.at(a, [0, 1, 6], 1)",
        "np.add.at(a, (v, v, v), 1)",
        "np.add.at(a, [0, 1], v)",
        "np.add.at(a, [0.5], 1)",
        "np.add.at(a, [0])",
        "np.negative.at(a, [0], 1)",
        "np.add.at(1, [0], 1)",
        "np.bitwise_and.at(a, [0], 1)",
        "np.sqrt.reduce(a)",
        "np.sqrt.outer(a, a)",
        "np.divmod.reduce(a)",
        "np.less.accumulate(a)",
        "np.subtract.reduce(a, None)",
        "np.subtract.reduce(a[:0])",
        "np.subtract.reduce(a, where=a > 0)",
        "np.add.reduceat(a, [0, -1])",
        "np.add.reduceat(a, [6])",
        "np.einsum('ij,jk', a, a)",
        "np.einsum('ii', a)",
        "np.einsum('i', a)",
        "np.einsum('ijk', a)",
        "np.einsum('ij,j', a)",
        "np.einsum('ij->ii', a)",
        "np.einsum('ij->k', a)",
        "np.einsum('...j->j', a)",
        "np.einsum('i.j', a)",
        "np.einsum('i2', a)",
        "np.einsum('ij->i', a, dtype=np.float32)",
        "np.tensordot(a, a, 1)",
        "np.vecdot(a, a[:, :1])",
        "np.matvec(v, v)",
        "np.matmul(a, a[0], out=v)",
        "np.cross(a, a)",
        "np.linalg.multi_dot([a])",
        "np.linalg.multi_dot([a, v, a])",
        "np.linalg.multi_dot([a, a, a])",
        "np.linalg.matrix_power(a, 2)",
        "np.linalg.matrix_power(a @ a.T, 2.0)",
        "np.linalg.norm(a, 3)",
        "np.linalg.norm(v, 'fro')",
        "np.cov(a[None])",
        "np.cov(a, fweights=v)",
        "np.cov(a, fweights=a[0] + 0.5)",
        "np.cov(a, aweights=a[0] - 9)",
        "np.convolve(a, v)",
        "np.correlate(v, v[:0])",
        "np.nanargmax(a + np.nan, 0)",
        "np.cumulative_sum(a)",
        "np.i0(a * 1j)",
    ],
)
def test_errors(code):
    arguments = {"a": sample(6, 7), "v": sample(6, dtype="i8")}
    with pytest.raises((IndexError, RuntimeError, TypeError, ValueError)):
        function_of(code, tuple(arguments))(*arguments.values())
    agree(code, **arguments)


@each(
    ("code", "allocations"),
    [
        ("np.einsum('ij,ij,j->', a - 1, a + 1, v)", 0),
        ("np.einsum('ii->i', a).sum()", 0),
        ("np.sqrt(np.einsum('ij,ij->i', a - v, a - v))", 1),
        ("np.abs(np.subtract.outer(v, v)).max()", 0),
        ("np.bitwise_xor.reduce(a > 1, None)", 0),
        ("np.vecdot(a + 1, v).max()", 0),
        ("np.cross(a[:, :3], a[:, 3:6]).sum()", 0),
        ("np.polyval([1, 2, 3, 4, 5, 6], a + 1).max()", 1),
        ("np.convolve(v, [1, -2, 1], 'valid').max()", 1),
        ("np.trapezoid(v * v, v)", 0),
        ("np.nanvar(a), np.nanmax(a * a)", 0),
        ("np.linalg.norm(a + 1, 1)", 0),
    ],
)
def test_fusion(code, allocations):
    assert statistics(agree(code, exact=False, a=sample(40, 40), v=sample(40)))["allocations"] <= allocations


def test_more_labels_than_an_array_has_axes():
    a = sample(*[2] * 9)
    agree("np.einsum('abcdefghi,jklmnopqr->ar', a, a), np.kron(a, a[:1, :1, :1])", a=a)


@each("code", ["np.einsum('ijk,ljk->il', a, a)", "np.tensordot(a, a, ([1, 2], [1, 2]))"])
def test_a_large_contraction_is_left_to_the_blas_without_a_copy(code):
    seen = statistics(agree(code, exact=False, a=sample(30, 20, 10)))
    assert (seen["kernels"], seen["allocations"]) == ([], 1)


@each(
    "code",
    [
        "np.power.reduce(v)",
        "np.cross(v[:2], v[:2])",
        "np.einsum('i,i,i->i', v, v, v * 0.5, optimize=True)",
        "np.einsum('...,...->', v, v, optimize=True)",
        "np.cov(v, fweights=v * 0.0 + 1, aweights=v * v)",
    ],
)
def test_refusals(code):
    with pytest.raises(plait.UnsupportedError):
        plait.jit(function_of(code, ("v",)), strict=True)(sample(6, dtype="i8"))
