"""NumPy's elementwise functions, held against NumPy."""

import math
import warnings

import numpy as np
import pytest

import plait
from harness import check, define
from numerics import check_accuracy, check_each, check_scalars, pairs, specials, whole_range

REALS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]

# These may round differently from NumPy's. All others give the same bits for real numbers.
ROUNDED = {
    *("sin", "cos", "tan", "arcsin", "arccos", "arctan", "arctan2", "hypot", "cbrt", "power", "float_power"),
    *("sinh", "cosh", "tanh", "arcsinh", "arccosh", "arctanh"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logaddexp", "logaddexp2"),
}
# NumPy's own choice between 0.0 and -0.0 depends on the processor.
EXTREMES = {"minimum", "maximum", "fmin", "fmax"}
UFUNCS = sorted(
    {u for u in vars(np).values() if isinstance(u, np.ufunc) and u.signature is None and u is not np.isnat},
    key=lambda u: u.__name__,
)
NUMPY = np.lib.NumpyVersion(np.__version__)


def names_with_loop(dtype, arity):
    """The ufuncs that compute in `dtype` itself."""

    def takes(loop):
        return all(np.dtype(code) == dtype for code in loop.split("->")[0])

    return [u.__name__ for u in UFUNCS if u.nin == arity and any(map(takes, u.types))]


def calling(names, arity):
    parameters = ", ".join("ab"[:arity])
    calls = "".join(f"np.{name}({parameters}){' + 0' * (name in EXTREMES)}, " for name in names)
    return define(f"def f({parameters}): return {calls}")


def returning(expressions, parameters):
    return define(f"def f({parameters}): return {', '.join(expressions)},")


def operands(dtype, arity):
    values = specials(dtype)
    return (values,) if arity == 1 else pairs(values, values)


@pytest.mark.parametrize("arity", [1, 2])
@pytest.mark.parametrize("dtype", ["bool", "int8", "int32", "int64", "uint8", "uint16", "uint64", *REALS])
def test_exact_ufuncs_on_special_values(dtype, arity):
    names = [name for name in names_with_loop(dtype, arity) if name not in ROUNDED]
    args = operands(dtype, arity)
    if np.dtype(dtype).kind in "iu" and arity == 1:
        names.remove("reciprocal")  # That of zero is an infinity cast to an integer, which C leaves open.
        check(returning(["np.reciprocal(a)"], "a"), args[0][args[0] != 0])
    check(calling(names, arity), *args, exact=True)


@pytest.mark.parametrize("dtype", REALS)
def test_exact_ufuncs_over_the_whole_range(dtype):
    a = whole_range(dtype, 2000)
    b = np.random.default_rng(1).permutation(a)
    n = np.random.default_rng(2).integers(-2200, 2200, a.size) // np.resize([1, 8, 100], a.size)
    expressions = [
        "divmod(a, b)",
        "np.frexp(a)",
        "np.modf(a)",
        "np.ldexp(a, n)",
        "np.spacing(a)",
        "np.degrees(a)",
    ]
    expressions += ["np.radians(a)", "a % 1", "a // 4.0", "np.fmod(a, 2)", "np.ldexp(a, -3)"]
    check(returning(expressions, "a, b, n"), a, b, n, exact=True)


@pytest.mark.parametrize("dtype", REALS)
def test_accuracy_of_one_argument(dtype):
    names = [name for name in names_with_loop(dtype, 1) if name in ROUNDED]
    check_accuracy(calling(names, 1), whole_range(dtype), labels=names)


@pytest.mark.parametrize("dtype", REALS)
def test_accuracy_of_two_arguments(dtype):
    names = ["arctan2", "hypot", "power", "float_power"]
    values = whole_range(dtype)
    shuffled = np.random.default_rng(1).permutation(values)
    first, second = operands(dtype, 2)
    near = values[np.abs(values) < 1e30]
    a, b = np.concatenate([first, values, near]), np.concatenate([second, shuffled, near * 0.7])
    check_accuracy(calling(names, 2), a, b, labels=names)


@pytest.mark.parametrize("dtype", REALS)
def test_logaddexp(dtype):
    # A result near zero is a difference, whose error in NumPy too is relative to the operands.
    check(calling(["logaddexp", "logaddexp2"], 2), *operands(dtype, 2))
    a = np.abs(whole_range(dtype, 2000))
    check_accuracy(calling(["logaddexp", "logaddexp2"], 2), a, np.random.default_rng(1).permutation(a))


@pytest.mark.parametrize("dtype", REALS)
def test_accuracy_of_constant_powers(dtype):
    exponents = [k / 2 for k in range(-10, 13)] + [-16, 12, 15.5, 17, 1 / 3, 2, -1]
    function = returning([f"a ** {exponent}" for exponent in exponents], "a")
    check_accuracy(function, whole_range(dtype), labels=exponents)


def test_a_scalar_exponent_of_one_half_is_a_square_root_only_for_arrays():
    function = returning(
        ["a ** p", "np.power(a[0], p)", "a[0] ** p", "a[1] ** p", "np.float_power(a, p)"], "a, p"
    )
    a = np.array([-np.inf, -0.0, 4.0, -4.0, 0.25])
    for p in (0.5, 2.0, 3.0, -1.0, 0.0, 2, np.float64(0.5), np.array(0.5)):
        check(function, a, p, exact=True)


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_the_dtype_of_a_power_with_a_wider_scalar(dtype):
    def power(a, p):
        return a**p

    a, jitted = np.arange(5).astype(dtype), plait.jit(power)
    for p in (np.int64(2), np.int64(3), np.float32(2), np.float64(2), np.float64(3)):
        with warnings.catch_warnings(action="ignore", category=plait.FallbackWarning):
            np.testing.assert_allclose(jitted(a, p), a**p, rtol=1e-6, strict=True)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint32"])
def test_integer_powers_wrap(dtype):
    a, b = operands(dtype, 2)
    check(returning(["a ** b", "a ** 0", "a ** 7", "2 ** b", "a ** n"], "a, b, n"), a[b >= 0], b[b >= 0], 5)


def test_negative_integer_exponents_raise():
    ints = np.arange(6)
    cases = [(ints, -1), (ints, 2 - ints), (ints, ints), (ints[:0], -1), (np.int8(2), -1), (2, np.int8(-1))]
    check_each(returning(["a ** b"], "a, b"), cases)
    masked = define("def f(a, p, out, mask): return np.power(a, p, out=out, where=mask)")
    check_each(masked, [(ints, -1, ints, ints < 0), (ints, -1, ints, ints > 2)])


def test_power_operator_takes_shortcuts():
    function = returning(["a ** p"], "a, p")
    z = np.array([0, np.inf, -4, 1 + 2j])
    check_each(
        function, [(z, 0.5), (z, -1), (z, 2), (z, 1.5), (z.real > 0, 2), (z.real > 0, 3), (np.True_, 2)]
    )


@pytest.mark.parametrize("arity", [1, 2])
@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_ufuncs(dtype, arity):
    names = names_with_loop(dtype, arity)
    args = operands(dtype, arity)
    if NUMPY < "2.3.0" and arity == 1:
        # Those wheels have inverse functions of their own, which depart from glibc's where a part is NaN.
        args = [arg[~np.isnan(arg)] for arg in args]
    if arity == 2:
        # A power is the exponential of a product, which magnifies the rounding of a logarithm in any library.
        names = [name for name in names if "power" not in name]
        check(calling(["power", "float_power"], 2), *args)
        check(calling(["power"], 2), *pairs(specials(dtype), np.arange(-4, 6).astype(dtype)))
    inexact = [name for name in names if getattr(np, name)(*(arg[:0] for arg in args)).dtype != bool]
    check(calling([name for name in names if name not in inexact], arity), *args)
    check_accuracy(calling(inexact, arity), *args, labels=inexact)


@pytest.mark.parametrize("dtype", COMPLEXES)
def test_complex_modulus_over_the_whole_range(dtype):
    parts = whole_range(np.finfo(dtype).dtype)
    z = np.stack([parts, np.random.default_rng(1).permutation(parts)], axis=1).view(dtype)[:, 0]
    check_accuracy(calling(["abs"], 1), z)


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", "float32"])
def test_scalar_arithmetic(dtype):
    function = returning(
        ["a + b", "a - b", "a * b", "a / b", "a // b", "a % b", "a < b", "-a", "abs(a)"], "a, b"
    )
    check_scalars(function, zip(*operands(dtype, 2), strict=True))


def test_division_by_constants():
    function = returning([f"divmod(a, {n})" for n in (1, 3, 8, -1, -4, 0)], "a")
    check_each(function, [(specials("int8"),), (specials("int64"),)])


COMPARISONS = [f"{x} {op} {y}" for op in ("<", "<=", "==", "!=") for x, y in ("ab", "ba")]


def test_signed_and_unsigned_compare_by_value():
    function = returning(COMPARISONS, "a, b")
    check_each(function, [pairs(specials(dtype), specials("uint64")) for dtype in ("int8", "int64")])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "uint64", "float32"])
def test_comparison_with_any_python_int(dtype):
    a = specials(dtype)
    check_each(returning(COMPARISONS, "a, b"), [(a, n) for n in (0, -1, 127, 128, 256, -129, 2**63 - 1)])
    check(returning(["a < 2**64 - 1", "a == 2**63", "a > -(2**70)", "2**70 > a", "a[0] != 300"], "a"), a)


def test_python_numbers_are_weak():
    function = returning(["a + b", "b * a", "a / b"], "a, b")
    small = np.arange(5, dtype=np.uint8)
    check_each(function, [(small, b) for b in (1, 255, 256, -1, True, 0.5, 1j, np.int8(1), np.array(1))])
    check_each(function, [(np.float32(3), b) for b in (2**53 + 2**29 + 1, 0.1, 1j)])
    check(returning(["a * 0x9E3779B97F4A7C15", "a / 2**70"], "a"), specials("uint64"))
    check(returning(["a + 2**63"], "a"), specials("int64"))


def test_python_numbers_alone():
    expressions = ["np.add(a, b)", "np.less(a, b)", "np.negative(b)", "np.sqrt(b)", "np.logical_and(a, b)"]
    expressions += ["np.multiply(a, b, dtype=np.float32)", "np.ldexp(a, 3)", "np.maximum(a, b)"]
    check_each(returning(expressions, "a, b"), [(1, 256), (1.5, 2), (2, 1e-60)])


def test_no_loop_raises():
    check_each(returning(["a - b"], "a, b"), [(np.True_, np.True_)])
    check_each(returning(["a << b"], "a, b"), [(np.ones(3), 1), (np.uint64(1), np.int64(1))])


def test_out_is_returned_and_written():
    def f(a, b, out):
        return np.add(a, b, out), np.multiply(out, b, out=out), np.subtract(out, a, out=(out,))

    a = np.arange(6.0)
    frozen = a.copy()
    frozen.flags.writeable = False
    outs = [
        np.zeros(6),
        np.zeros((2, 6), np.float32),
        np.zeros(6, int),
        np.zeros(5),
        np.zeros(()),
        frozen,
        1.0,
    ]
    check_each(f, [(a, 0.1, out) for out in outs] + [(1, 2, np.zeros(())), (a[None], 2, np.zeros(6))])


def test_out_may_overlap_an_input():
    def f(a):
        np.add(a[:-1], a[1:], out=a[1:])
        np.multiply(a, a[2, ...], out=a)
        return np.divmod(a[::-1], 7, out=(a, a.copy()))

    check(f, np.arange(50))


def test_where_keeps_the_other_elements():
    def f(a, out, mask):
        return np.divide(1, a, out=out, where=mask)

    a = np.arange(12.0).reshape(2, 6)
    check_each(f, [(a, a + 5, mask) for mask in (a > 3, a[0] > 3, True, False, np.False_, a[:, :5] > 3)])
    check(define("def f(a, x, y): return np.modf(a / 4, x, y, where=a > 3)"), a, a + 1, a + 2)


def test_dtype_chooses_the_loop():
    def f(a):
        return np.add(a, a, dtype=np.int64), np.sqrt(a, dtype="f8"), np.multiply(a, 300, dtype=float)

    check(f, specials("uint8"))
    check(define("def f(a): return np.add(a, 1, dtype=int)"), np.ones(3))


def test_results_keep_the_order_of_the_operands():
    function = returning(["a + b", "np.where(a > 2, a, b)", "np.clip(a, 1, b)", "np.round(a, 1)"], "a, b")
    a = np.arange(30.0).reshape(5, 6)
    check_each(function, [(a.T, a.T), (a.T, a.T.copy()), (a.T, 2.0), (np.array(1.0), np.array(2.0))])


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ("np.add(a, 1, where=a > 0)", "without `out=`"),
        ("np.add(a, 1, casting='no')", "casting="),
        ("np.power(a, a, out=a)", "in place"),
        ("np.sqrt(2**70)", "more than 64 bits"),
    ],
)
def test_refusals_give_a_reason(call, reason):
    with pytest.raises(plait.UnsupportedError, match=reason):
        plait.jit(returning([call], "a"), strict=True)(np.arange(5))


def test_where():
    function = returning(["np.where(c, x, y)"], "c, x, y")
    small = np.arange(5, dtype=np.uint8)
    cases = [
        (small, small, 300),
        (small > 1, 0.5, small),
        (True, 1, 2),
        (small[:, None], small, np.float32(2)),
    ]
    check_each(function, [*cases, (small, small[:2], 0), (small * 1j, True, False)])
    check(returning(["np.where(a)", "np.where(a, 2**63, a)"], "a"), np.eye(3, dtype=np.uint64))


def test_clip():
    expressions = ["np.clip(a, x, y)", "a.clip(x)", "a.clip(max=y)"]
    if NUMPY >= "2.1.0":
        expressions += ["np.clip(a, max=y)", "np.clip(a, None, None)"]
    function = returning(expressions, "a, x, y")
    floats, small = specials("float32"), specials("uint8")
    check_each(
        function, [(floats, x, y) for x, y in [(-1.0, 1.0), (1.0, -1.0), (math.nan, 1.0), (0.0, math.nan)]]
    )
    check_each(function, [(small, x, y) for x, y in [(2, 9), (-5, 300), (300, 400), (-5, -3), (-5, 3.5)]])
    check_each(function, [(small, np.int16(400), 300), (floats, floats[::-1], 2), (np.float32(4), 1, 2)])
    z, bounds = operands("complex128", 2)
    check_each(function, [(z, bounds, 1 + 1j), (z, -1, bounds)])
    check(define("def f(a): return np.clip(a, -1, 2**70), np.clip(a, 3, 9, out=a)"), specials("uint64"))


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex128"])
def test_round(dtype):
    function = returning(
        ["np.round(a)", "a.round(2)", "np.around(a, -1)", "np.round(a, n)", "a[3].round(n)"], "a, n"
    )
    a = (np.arange(-40, 40) * 6.125).astype(dtype)
    for n in (0, 1, -2, 25, 400):
        check(function, a, n, exact=True)


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
def test_parts_and_angles(dtype):
    expressions = [
        "np.real(a)",
        "np.imag(a)",
        "a.conj()",
        "a[1].conjugate()",
        "np.angle(a)",
        "np.angle(a, deg=True)",
    ]
    expressions += ["np.nan_to_num(a)", "np.nan_to_num(a, nan=2, posinf=3.5)", "np.real(True)", "np.imag(2j)"]
    check(returning(expressions, "a"), specials(dtype))
    check(returning(["np.nan_to_num(a, copy=False)"], "a"), specials(dtype))


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
def test_closeness_and_infinities(dtype):
    expressions = [
        "np.isclose(a, b)",
        "np.isclose(a, b, 0.5, 1, True)",
        "np.isclose(a, 0.1)",
        "np.isclose(1, 2)",
    ]
    expressions += ["np.isposinf(a)", "np.isneginf(a)", "np.fix(a)"]
    check(returning(expressions, "a, b"), *operands(dtype, 2))
    check_accuracy(returning(["np.sinc(a)"], "a"), np.linspace(-9, 9, 73).astype(dtype))


@pytest.mark.parametrize(("dtype", "limit"), [(np.complex64, 88.5), (np.complex128, 709.5)])
def test_complex_exponential_is_within_4_ulp_of_the_magnitude(dtype, limit):
    rng = np.random.default_rng(0)
    z = (rng.uniform(-limit, limit, 50_001) + 1j * np.sinh(rng.uniform(-30, 30, 50_001))).astype(dtype)
    got, want = check(define("def f(z): return np.exp(z)"), z)(z), np.exp(z)
    assert (np.abs(got - want) <= 4 * np.spacing(np.abs(want))).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_that_are_round_numbers_are_exact(dtype):
    function = define("def f(b, e): return b**e, np.log(b / b), np.cosh(e - e), np.tanh(e * 99)")
    bases, exponents = pairs(np.array([1, 2, 4, 0.5, 10, 3], dtype), np.arange(10, dtype=dtype))

    check(function, bases, exponents, exact=True)
