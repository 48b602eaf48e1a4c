"""New arrays, conversions and attributes, against NumPy."""

import itertools

import numpy as np
import pytest

from samples import DTYPES, LAYOUTS, SOME_DTYPES, agree, sample

each = pytest.mark.parametrize


@each("dtype", SOME_DTYPES)
def test_filled_arrays(dtype):
    code = "np.zeros(n, a.dtype), np.ones_like(a), np.full_like(a, 2.5), np.eye(n, 6, -1, a.dtype)"
    agree(code, a=sample(5, 6, dtype=dtype), n=7)


@each("layout", LAYOUTS)
def test_layouts_of_copies(layout):
    a = sample(5, 6, 7, layout=layout)
    agree("np.empty_like(a).strides, a.copy().strides, np.copy(a).strides, a.astype('f4').strides", a=a)
    agree("np.array(a), np.asarray(a), np.ascontiguousarray(a), np.asfortranarray(a)", a=a)
    agree("a.strides, a.flags.c_contiguous, a.flags.f_contiguous, a.flags.writeable, a.imag.strides", a=a)


@each("shape", [(), (1,), (6,), (1, 6), (0, 6)])
def test_conversions_give_the_argument_itself_when_they_can(shape):
    code = "np.asarray(a, float, 'F'), np.ascontiguousarray(a), a.astype(float, copy=False), np.float64(a)"
    agree(code, a=sample(*shape))


@each(
    "code",
    [
        "np.zeros(()), np.ones((n, 2), order='F'), np.empty([n, 0], 'i1'), np.identity(n, int), np.eye(n)",
        "np.full(n, True), np.full(n, n), np.full(n, 2**63), np.full((2, 6), a[0]), np.full(n, np.nan, 'f4')",
        "np.zeros_like(a, 'i2', 'F'), np.ones_like(a.T, shape=(2, 3)), np.zeros_like(n)",
        "np.ones_like([n, 1.5]), np.eye(n, k=9), a[0, 0].shape, np.dtype(int), np.finfo('f4').bits",
        "np.array(n), np.array(n, 'f4'), np.array([[n, 2], [3, 4.5]], order='F'), np.array(a[0], ndmin=3)",
        "np.array(a, copy=None), np.array(a, copy=False), np.asarray(range(n)), np.array((a, a), int)",
        "np.array(np.int64(300), 'u1'), a[0, 0].astype(int), a[0, 0].copy(), np.copy(a[0, 0]), a.copy('F')",
        "np.float32(), np.int8(a), np.float32([n, 2]), np.uint64(2**64 - 1), np.complex64(n), np.bool_(n)",
        "np.copyto(a, a[::-1]); np.copyto(a, n, where=a > 0); np.copyto(a[0], a[1:2].astype('i1'))",
        "b = a.astype(int); np.copyto(b, a / 2, casting='unsafe'); b[0].fill(2.7); a.T[1].fill(b[0, 0]); b",
        "a.shape, a.ndim, a.size, a.itemsize, a.nbytes, np.shape(n), np.ndim([n]), np.size(a, -1)",
        "a.dtype, a.dtype.kind, a.dtype.name, a.dtype.itemsize, a.dtype.type(n), np.dtype('i2')",
        "np.result_type(a, 'c8'), np.result_type(np.float32, 1.0), np.result_type(np.int8(1), np.uint8, n)",
        "a.item(7), a.item(-1, 2), a.item((1, 1)), a[:1, :1].item(), a.T.item(n), a[0, 0].item()",
        "np.finfo(a.dtype).eps, np.finfo('c8').max, np.finfo(float).tiny, np.finfo('f4').min",
        "np.iinfo(np.int8).min, np.iinfo(int).max, np.iinfo('u4').max, np.uint64(np.iinfo('u8').max)",
        "a.real, a.imag, a.imag.flags.writeable, a[0, 0].real, a[0, 0].imag",
        "z = a * (1 + 2j); z.real[0] = 7; z.imag += z.real; z, z.real, z[1:].imag, z[0, 0].imag",
    ],
)
def test_keywords(code):
    agree(code, a=sample(5, 6), n=3)


@each("dtype", DTYPES)
def test_scalar_types(dtype):
    convert = f"np.{np.dtype(dtype).name}(x)"
    for x in (0, 100, -1, 300, 2**40 + 2**16 + 1, 2.75, -0.5, 1e19, np.nan, np.inf, True, 1j, np.int64(-300)):
        agree(convert, x=x)
    agree("a.astype(np.float32), a.item(3)", a=sample(9, dtype=dtype))


def test_arange_of_ints():
    for start, stop, step in itertools.product((-3, 0, 250), (-9, 1, 258), (1, 3, -2, 0)):
        bounds = {"start": start, "stop": stop, "step": step}
        agree("np.arange(stop), np.arange(start, stop), np.arange(start, stop, step)", **bounds)
        agree("np.arange(start, stop, step, dtype=np.uint8)", **bounds)


@each("dtype", [None, "'f4'", "int"])
def test_arange_of_floats_is_bit_identical(dtype):
    cases = [(0.1, 9.7, 0.1), (1e8, 1e8 + 9, 0.7), (-0.0, 3.0, 1.0), (5.0, -1.0, -0.3), (1.0, 0.0, 0.5)]
    cases += [
        (0.0, 1.0, np.inf),
        (0.0, -1.0, np.inf),
        (0.0, np.inf, 1.0),
        (np.nan, 1.0, 1.0),
        (0.0, 1.0, 0.0),
    ]
    for start, stop, step in cases:
        agree(f"np.arange(start, stop, step, {dtype})", start=start, stop=stop, step=step)


@each("n", [np.int32(5), np.uint8(5), np.float32(4.5), 5.0], ids=repr)
def test_dtype_of_arange(n):
    agree("np.arange(n), np.arange(stop=n, start=1), np.arange(n, step=2)", n=n)


@each("keywords", ["", "endpoint=False, retstep=True", "dtype=int", "dtype='f4', retstep=True"])
def test_linspace_is_bit_identical(keywords):
    ends = [(-1.3, 2.9), (7.0, -0.0), (0.0, 1e-323), (2.0, 2.0)]
    for (start, stop), count in itertools.product(ends, (-1, 0, 1, 2, 67)):
        agree(f"np.linspace(start, stop, count, {keywords})", start=start, stop=stop, count=count)


@each("start", [1, np.float32(0.1), np.int8(3)], ids=repr)
def test_dtype_of_linspace(start):
    agree("np.linspace(start, 300)", start=start)


def test_a_list_of_many_scalars_whose_types_vary():
    agree("x = a[0] if n else 0.5; np.array([x, x, x, x, x, x, x, x, x])", a=sample(6), n=1)


@each(
    "code",
    [
        "np.zeros(-n)",
        "np.zeros(n / 2)",
        "np.ones((n << 40, n << 40))",
        "np.eye(-n)",
        "np.full(2, n * 100, 'u1')",
        "np.full((2, 5), a[0])",
        "np.asarray(a, 'f4', copy=False)",
        "np.array(n * 1j, float)",
        "np.arange(start=n)",
        "np.linspace(0, 1, n / 2)",
        "np.copyto(a.astype(int), a)",
        "np.copyto(a.astype('u1'), -n)",
        "np.copyto(a[0], a)",
        "a.astype(int).fill(np.nan)",
        "a.imag.fill(1)",
        "a.item()",
        "a.item(30)",
        "a.item(0, 0, 0)",
    ],
)
def test_errors(code):
    agree(code, a=sample(5, 6), n=3)
