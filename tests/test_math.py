"""The `math` module, held against CPython's."""

import math
from itertools import product

import numpy as np
import pytest

from harness import check, define
from numerics import FLOATS, INT64_MAX, INTS, check_each, check_scalars

ARGUMENTS = [(x,) for x in [*FLOATS, -3.0, 709.9, 1.7976931348623157e308, 0, -1, 2**53 + 1]]


def calling(name, parameters):
    return define(f"def f({parameters}): return math.{name}({parameters})")


@pytest.mark.parametrize(
    "name",
    [
        *("sqrt", "fabs", "degrees", "radians", "ulp", "modf", "frexp"),
        *("floor", "ceil", "trunc", "isnan", "isinf", "isfinite"),
    ],
)
def test_exact_functions_of_one_number(name):
    check_scalars(calling(name, "x"), ARGUMENTS)


@pytest.mark.parametrize(
    "name",
    [
        *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf", "erfc"),
        *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    ],
)
def test_transcendental_functions(name):
    check_scalars(calling(name, "x"), ARGUMENTS, exact=False)


@pytest.mark.parametrize("name", ["gamma", "lgamma"])
def test_gamma(name):
    # CPython has its own approximations, which are less accurate than the C library's.
    function = calling(name, "x")
    for args in [*ARGUMENTS, (171.7,), (-170.5,), (20,)]:
        check(function, *args, exact=False)


@pytest.mark.parametrize("name", ["copysign", "fmod", "remainder", "nextafter", "isclose"])
def test_exact_functions_of_two_numbers(name):
    check_scalars(calling(name, "x, y"), product(FLOATS, FLOATS))


@pytest.mark.parametrize("name", ["pow", "atan2", "hypot", "log"])
def test_rounded_functions_of_two_numbers(name):
    check_scalars(calling(name, "x, y"), product(FLOATS, FLOATS), exact=False)


def test_ldexp():
    exponents = [*INTS, 1023, 1024, 2097, 2098, -1022, -1074, -1075, -2097, -2099]
    check_scalars(calling("ldexp", "x, n"), [*product(FLOATS, exponents), (1.0, np.int64(1)), (1.0, 1.0)])


def test_distances():
    check_scalars(calling("hypot", "x, y, z"), product(FLOATS, FLOATS, FLOATS), exact=False)
    check(define("def f(x): return math.hypot(), math.hypot(x)"), -3)
    check_each(calling("dist", "p, q"), [((1, 2.5), (4.0, -1)), ((1,), (1, 2)), (np.ones(3), np.arange(3))])


def test_isclose_takes_tolerances():
    function = define("def f(x, y, r, a): return math.isclose(x, y, rel_tol=r, abs_tol=a)")
    check_scalars(function, product([1.0, 0.0], [1.05, 1e-3], [0.1, 0.0, -1.0], [0.0, 0.01]))


@pytest.mark.parametrize("name", ["sqrt", "floor", "trunc"])
def test_arguments_of_other_types(name):
    others = [
        True,
        np.True_,
        np.int64(2**53 + 1),
        np.float32(2.5),
        np.float64(2.5),
        np.array(2.5),
        np.ones(5),
    ]
    check_each(calling(name, "x"), [(x,) for x in [*others, 1j, None]])


@pytest.mark.parametrize("name", ["gcd", "lcm"])
def test_common_divisors_and_multiples(name):
    check_scalars(calling(name, "m, n"), [*product(INTS[:-1], INTS[:-1]), (np.int8(4), 6), (4.0, 6)])
    check(define(f"def f(n): return math.{name}(), math.{name}(n), math.{name}(n, 18, 30)"), -12)


def test_isqrt():
    squares = [
        root * root + step for root in (2, 2**26 + 1, 2**31 + 5, math.isqrt(INT64_MAX)) for step in (-1, 0, 1)
    ]
    check_scalars(calling("isqrt", "n"), [(n,) for n in INTS + squares])


def test_counting():
    check_scalars(calling("factorial", "n"), [(n,) for n in (-1, 0, 1, 5, 20, 21, 1000)])
    for name in ("comb", "perm"):
        check_scalars(
            calling(name, "n, k"), product([-1, 0, 5, 20, 66, 67, 10**9], [-1, 0, 2, 5, 20, 33, 65])
        )
