"""A product of a matrix and a vector fuses while that pays, and otherwise goes to the BLAS."""

import pytest

import plait
from harness import check, define, statistics
from samples import LAYOUTS, agree, sample

ROWS, COLUMNS = 700, 200


def allocations(code, **arguments):
    """The BLAS shows by the array that it needs for its result."""
    return statistics(agree(code, **arguments))["allocations"]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "code", ["np.tanh(a @ x)", "y @ a + x", "a.T @ y / 2", "np.einsum('ij,j', a, x) + 1"]
)
def test_only_a_large_matrix_goes_to_the_blas(code, dtype):
    def count(rows, columns):
        a, x, y = (sample(*shape, dtype=dtype) for shape in [(rows, columns), (columns,), (rows,)])
        return allocations(code, a=a, x=x, y=y)

    assert (count(40, 50), count(ROWS, COLUMNS)) == (1, 2)


@pytest.mark.parametrize(
    "code", ["(a + 1) @ x", "a[:, ::-1] @ x", "a[::2, ::2] @ x[::2]", "a.astype(int) @ x"]
)
def test_a_matrix_that_the_blas_cannot_read_in_place_stays_fused(code):
    assert allocations(code, a=sample(4 * ROWS, COLUMNS), x=sample(COLUMNS)) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "code",
    [
        "a @ x, y @ a",
        "a[1:, 2:] @ (x[2:] + 1)",
        "(a @ x - y).max()",
        "a @ np.stack([x, -x, 2 * x], axis=1)",
        "np.stack([y, y + 1]) @ a",
        "a @ x + a[:, :0] @ x[:0]",
        "a.T @ (a @ x)",
    ],
)
def test_the_blas_takes_any_operands(code, layout):
    a, x, y = (sample(*shape, layout=layout) for shape in [(ROWS, COLUMNS), (COLUMNS,), (ROWS,)])
    agree(code, a=a, x=x, y=y)


@pytest.mark.parametrize(("matrix", "vector"), [("c16", "c16"), ("f8", "f4"), ("f4", "f8"), ("f8", "c16")])
def test_dtypes_may_be_complex_or_mixed(matrix, vector):
    agree("a @ x", a=sample(ROWS, COLUMNS, dtype=matrix), x=sample(COLUMNS, dtype=vector))


@pytest.mark.parametrize("code", ["x[:] = a @ x; x", "a[0] -= x @ a; a", "x += a @ x; x"])
def test_an_operand_may_be_overwritten(code):
    agree(code, a=sample(400, 400), x=sample(400))


def test_kernels_between_products_give_the_same_bits_on_any_threads():
    """They run on the BLAS's workers, if there are enough of those."""
    function = define(
        """
        def f(a, x):
            for _ in range(5):
                x = x + a.T @ np.tanh(a @ x) / np.exp(a).sum()
            return x
        """
    )
    arguments = sample(5000, 100) / 9, sample(100) / 9
    jitted, before, results = check(function, *arguments), plait.get_num_threads(), set()
    try:
        for count in (1, 2, 70):
            plait.set_num_threads(count)
            results.add(jitted(*arguments).tobytes())
    finally:
        plait.set_num_threads(before)
    assert len(results) == 1
    assert statistics(jitted)["threaded_launches"] > 0
