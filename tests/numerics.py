"""Awkward numbers, and a comparison in units in the last place."""

import math

import numpy as np

import plait
from harness import check, statistics

INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
INTS = [0, 1, -1, 2, -2, 3, 7, -10, 25, 63, 64, 2**31, 2**53 + 1, -(2**53) - 1, INT64_MAX, INT64_MIN]
FLOATS = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    0.5,
    -0.5,
    2.0,
    -2.5,
    3.0,
    5e-324,
    1e-200,
    2.0**53,
    800.0,
    1e200,
    -1.7e308,
]
FLOATS += [math.inf, -math.inf, math.nan]
MAX_ULPS = 4


def specials(dtype):
    """The values of a dtype at which formulas go wrong."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        ends = [info.min, info.min + 1, info.max, info.bits - 1, info.bits]
        return np.array([n for n in [*ends, *INTS] if info.min <= n <= info.max], dtype)
    info = np.finfo(dtype)
    if dtype.kind == "f":
        ends = [info.max, -info.max, info.tiny, info.smallest_subnormal, -info.smallest_subnormal]
        with np.errstate(over="ignore"):
            return np.array([*ends, *FLOATS]).astype(dtype)
    parts = [0.0, -0.0, 1.0, -2.5, 0.3, math.inf, -math.inf, math.nan]
    return np.array([complex(x, y) for x in parts for y in parts], dtype)


def pairs(first, second):
    """Two arrays that hold each value of one beside each of the other."""
    return np.repeat(first, len(second)), np.tile(second, len(first))


def whole_range(dtype, count=20_000, seed=0):
    """Floats of every size: random bits, and more of them near zero, near one, and where `exp` ends."""
    rng = np.random.default_rng(seed)
    bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    reach = 1.1 * math.log(np.finfo(dtype).max) / math.log(2)
    near_one = 1 + rng.normal(size=count) * 10.0 ** rng.uniform(-16, 0, count)
    overflow = math.log(np.finfo(dtype).max) * near_one
    moderate = [rng.uniform(-reach, reach, count), rng.uniform(-4, 4, count), near_one, -near_one, overflow]
    return np.concatenate(
        [specials(dtype), bits[np.isfinite(bits)], *(part.astype(dtype) for part in moderate)]
    )


def ulps(got, want):
    """The error of each element, which is infinite where a NaN, an infinity or a real zero's sign differs."""
    got, want = np.atleast_1d(got, want)
    if want.dtype.kind != "c":
        return _ulps(got, want, np.abs(want), signed_zeros=True)
    with np.errstate(all="ignore"):
        size = np.hypot(*(np.where(np.isfinite(part), part, 0) for part in (want.real, want.imag)))
    return np.maximum(_ulps(got.real, want.real, size), _ulps(got.imag, want.imag, size))


def _ulps(got, want, size, signed_zeros=False):
    with np.errstate(all="ignore"):
        error = np.abs(got - want) / np.spacing(np.minimum(size, np.nextafter(np.finfo(size.dtype).max, 0)))
    error[np.isnan(error)] = np.inf
    error[(got == want) | (np.isnan(got) & np.isnan(want))] = 0
    if signed_zeros:
        error[(got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want))] = np.inf
    return error


def assert_within_ulps(got, want, label, *inputs):
    assert type(got) is type(want), label
    assert np.result_type(got) == np.result_type(want), label
    error = ulps(got, want)
    worst = error.argmax()
    at = [np.broadcast_to(x, error.shape)[worst] for x in (*inputs, got, want)]
    assert error[worst] <= MAX_ULPS, f"{label}: {error[worst]} ULP; inputs, result and expected: {at}"


def check_accuracy(function, *args, labels=None):
    """Asserts that each array in the tuple that `function` returns is within the contract's bound."""
    with np.errstate(all="ignore"):
        wanted = function(*args)
    results = plait.jit(function, strict=True)(*args)
    for label, got, want in zip(labels or range(len(wanted)), results, wanted, strict=True):
        assert_within_ulps(got, want, label, *args)


def outcome(function, args):
    try:
        return function(*args)
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error)


def check_scalars(function, cases, *, exact=True):
    """Checks a function of numbers on many arguments. Only a large int may need the interpreter."""
    jitted = plait.jit(function, strict=True)
    for args in cases:
        overflows = statistics(jitted)["overflows"]
        with np.errstate(all="ignore"):
            want, got = outcome(function, args), outcome(jitted, args)
        items = want if isinstance(want, tuple) else (want,)
        if not any(type(n) is int and not INT64_MIN <= n <= INT64_MAX for n in items):
            assert statistics(jitted)["overflows"] == overflows, args
        if exact or not isinstance(want, (float, complex, np.inexact)):
            assert repr(got) == repr(want), args
        else:
            assert_within_ulps(got, want, repr(args))


def check_each(function, cases):
    for args in cases:
        check(function, *args)
