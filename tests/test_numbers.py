"""Python's numbers and the builtins on them, held against CPython."""

import math
import random
from itertools import product

import numpy as np
import pytest

import plait
from harness import check, define
from numerics import FLOATS, INT64_MAX, INT64_MIN, INTS, check_each, check_scalars

COMPLEXES = [complex(x, y) for x in (0.0, -0.0, 1.0, -2.5, 1e200) for y in (0.0, -0.0, 3.0)]
REALS = [*INTS, *FLOATS, False, True]
NUMPY_SCALARS = [
    np.True_,
    np.int8(-128),
    np.uint64(2**63 - 1),
    np.float32(2.5),
    np.float64(-0.5),
    np.float64("nan"),
]


def computing(expression, parameters="a, b"):
    return define(f"def f({parameters}): return {expression}")


def singly(values):
    return [(value,) for value in values]


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "//", "%", "&", "|", "^", ">>"])
def test_real_arithmetic(operator):
    check_scalars(computing(f"a {operator} b"), product(REALS, REALS))


@pytest.mark.parametrize("operator", ["+", "-", "*", "/", "//", "<", "=="])
def test_complex_arithmetic(operator):
    others = [0, 2**53 + 1, 1.0, -0.0]
    cases = [*product(COMPLEXES, COMPLEXES + others), *product(others, COMPLEXES)]
    check_scalars(computing(f"a {operator} b"), cases)


@pytest.mark.parametrize("expression", ["-a", "+a", "~a", "abs(a)", "a.real, a.imag, a.conjugate()"])
def test_unary_operators(expression):
    check_scalars(computing(expression, "a"), singly([*REALS, 3 - 4j, complex(1.7e308, 1.7e308)]))


def test_comparisons_are_exact():
    values = [*REALS, 2.0**63, -(2.0**63), 2**53, -(2.0**53)]
    check_scalars(computing("a < b, a <= b, a == b, a != b, a > b, a >= b"), product(values, values))
    constants = (
        "a < 2**63, a == 2**63, 2**63 + 1 > a, a > -(2**100), a == 2**53 + 1, a <= 1e300, 2**64 < 2**65"
    )
    check_scalars(computing(constants, "a"), singly(values))


def test_true_division_of_ints_rounds_once():
    rng = random.Random(0)
    sample = [rng.getrandbits(rng.randint(1, 63)) * rng.choice((1, -1)) for _ in range(150)]
    check_scalars(computing("a / b"), product(sample, sample))
    check_scalars(computing("a / 2**64, a / 3, 7 / 2", "a"), singly(sample))


def test_left_shift_never_wraps():
    counts = [-1, 0, 1, 31, 62, 63, 64, 200]
    check_scalars(computing("a << b"), product(INTS, counts))
    check_scalars(computing("1 << a", "a"), singly(counts))
    for count in (3, 63, 64):
        check_scalars(computing(f"a << {count}", "a"), singly(INTS))


def test_division_by_constants():
    check_scalars(computing("a // 4, a % 4, a // 7, a % 7, a // -3, a % -3, a % 1", "a"), singly(REALS))


def test_integer_powers_never_wrap():
    check_scalars(
        computing("a ** b"), product(INTS, [0, 1, 2, 3, 18, 19, 39, 40, 62, 63, 64, -1, -2]), exact=False
    )
    check_scalars(computing("a ** b"), product([0, 1, -1], [INT64_MAX, INT64_MAX - 1]))
    check_scalars(computing("2 ** a", "a"), singly([0, 62, 63, 64, 1000, -3]))
    for exponent in (0, 2, 5, 63, -1):
        check_scalars(computing(f"a ** {exponent}", "a"), singly(INTS), exact=False)


def test_float_powers():
    check_scalars(computing("a ** b"), [*product(FLOATS, FLOATS + INTS), *product(INTS, FLOATS)], exact=False)
    for exponent in (2, 3, -1, -2, 0.5, -0.5, 1.5, -1.5, -0.2):
        check_scalars(computing(f"a ** {exponent}", "a"), singly(FLOATS), exact=False)


def test_complex_powers():
    cases = [*product(COMPLEXES, [0, 1, 2, 7, -1, -3, 101, 0.5, -0.5, 1j, 2 + 0j]), (2, 1j), (0.0, 1j)]
    check_scalars(computing("a ** b"), cases, exact=False)
    check_scalars(computing("a ** 2", "a"), singly(COMPLEXES))


def test_a_root_that_may_be_complex_goes_on_through_ordinary_code():
    def f(error, steps, out):
        h = 1.0
        for k in range(steps):
            h *= min(2.0, max(0.3, 0.85 * error**-0.2))
            out[k] = math.log(error**0.5)
            out += h * (error + k) ** 0.25
        return h

    check_each(f, [(error, 3, np.zeros(5)) for error in (0.3, -0.3, 0.0)])


@pytest.mark.parametrize("dt", [2.0, -2.0])
def test_a_root_that_may_be_complex_goes_on_through_arrays(dt):
    def f(a, out, counts, dt):
        scaled = a * dt**0.5
        out[:] = scaled
        out[0] = counts[0] = scaled[1]
        return math.exp(scaled[2]), np.clip(scaled, 0, 1), scaled.max(), int(scaled[3])

    check(f, np.arange(6.0), np.zeros(6), np.zeros(6, int), dt)


def test_constants_fold_beyond_int64():
    check(
        computing(
            "2**64 - 1, (1 << 100) // 10**20, -(2**63), 10**30 % 7, 2**70 * 0.5, 10**-3, abs(-(2**70))", ""
        )
    )
    check(
        computing(
            "int(1e20), float(2**70), ~(2**64), -7 // 2, -7 % 2, 2**64 >> 200, True + True, True & True", ""
        )
    )


@pytest.mark.parametrize("expression", ["10**40", "a & 2**64 - 1", "a * 2**64"])
def test_ints_that_cannot_be_held_are_refused(expression):
    with pytest.raises(plait.UnsupportedError, match="bits"):
        plait.jit(computing(expression, "a"), strict=True)(1)


def test_divmod():
    values = [0, 7, -2, INT64_MIN, 0.0, -2.5, math.inf, np.int8(3), np.float32(-2)]
    check_scalars(computing("divmod(a, b)"), [(a, b) for a in values[:7] for b in values if a != INT64_MIN])


def test_modular_power():
    check_scalars(computing("pow(a, b, m)", "a, b, m"), product(INTS, INTS, INTS))


@pytest.mark.parametrize("expression", ["int(a)", "float(a)", "complex(a)", "complex(a, a)", "round(a)"])
def test_conversions(expression):
    check_scalars(computing(expression, "a"), singly([*REALS, 1.5, 2.5, *NUMPY_SCALARS]))


def test_conversions_of_other_objects():
    for name in ("int", "float", "complex"):
        check_each(computing(f"{name}(a)", "a"), singly([np.array(2.5), np.ones(5), None, 1j, (1,)]))
    check(
        computing(
            "float('inf'), float('-Infinity'), float('nan'), float('+1e-3'), int(), float(), complex()", ""
        )
    )


def test_round_to_digits():
    rng = random.Random(0)
    floats = [2.675, 0.125, 5.0, 50.0, 15.0, 25.0, 5.5, 500.0001, 999.0, 5e22, *FLOATS]
    floats += [rng.uniform(-1, 1) * 10.0 ** rng.randint(-5, 25) for _ in range(50)]
    ints = [*INTS, 5, 15, -15, 250, 5 * 10**18, 5 * 10**18 + 1, True]
    digits = [0, 1, 2, 10, 323, 400, -1, -2, -3, -18, -19, -20, -23, -308, -400]
    check_scalars(computing("round(a, b)"), product(floats + ints, digits))
    check_scalars(computing("round(a, b)"), product([np.float64(2.675), np.int8(15)], [2, 0, -1]))


def test_methods():
    check_scalars(computing("a.bit_length(), a.bit_count()", "a"), singly([*INTS, True]))
    check_each(computing("a.is_integer()", "a"), singly([*FLOATS, 1, np.float32(2), np.int8(1), 1j]))


def test_min_and_max_return_one_operand():
    values = [1, 2, 1.0, 0.0, -0.0, math.nan, True, np.float64(1), np.int8(2)]
    check_scalars(computing("min(a, b), max(a, b), max((a, b, 1))"), product(values, values))
    check_scalars(computing("max(a, b)"), [(1j, 1)])


ITERABLES = [
    np.array([3, -1, 4, 1, -5, 9], np.int8),
    np.array([0.0, -0.0, np.nan, 2.0, -1.0, 0.1], np.float32),
    np.array([np.nan, 1.0]),
    np.zeros(0),
    np.zeros(7, bool),
    np.arange(10.0).reshape(5, 2),
    np.arange(5.0).reshape(5, 1),
    (1, 2, np.float32(3)),
    (1, 0.1, 0.2, 0.3, 1e100, -1e100),
    (),
    5,
]


@pytest.mark.parametrize("expression", ["min(a), max(a)", "sum(a), math.prod(a)", "any(a), all(a)"])
def test_aggregates_go_in_order(expression):
    for iterable in ITERABLES:
        check(computing(expression, "a"), iterable, exact=True)


def test_aggregates_of_ranges():
    function = computing(
        "sum(range(a), 0.5), max(range(a), default=None), any(range(a)), all(range(1, a))", "a"
    )
    check_each(function, singly([0, 1, 2, 100]))


def test_any_stops_at_the_first_true_item():
    check_each(computing("any((a, b))"), [(1, np.ones(5)), (0, np.ones(5))])
