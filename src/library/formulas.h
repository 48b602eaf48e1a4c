// Numerical formulas that NumPy's functions and Python's own share. They raise nothing, and have no branches.
#pragma once

#include <optional>
#include <utility>

#include "library/routine.h"

namespace plait::library {

using ValuePair = std::pair<Value, Value>;

inline Value square_root(Value x) { return apply(Op::SquareRoot, x); }
inline Value copy_sign(Value magnitude, Value sign) { return apply(Op::CopySign, {magnitude, sign}); }
/// To a whole number, by `Op::Floor` or the like. An integer stays as it is.
Value round_by(Op rounding, Value x);

// These take any dtype.
/// The lowest integer is its own absolute value.
Value absolute(Value x);
Value is_infinite(Value x);
Value is_finite(Value x);
Value conjugate(Value z);

/// Whether a float has no fraction. An infinity has none.
Value is_whole(Value x);
/// Whether a float is certain, from the way it is computed, not to be less than zero.
bool is_never_negative(Value x);

/// The absolute value of an integer, as a uint64.
Value magnitude(Value n);
/// Both are never negative, and are given as uint64. The multiple wraps.
Value greatest_common_divisor(Value a, Value b);
Value least_common_multiple(Value a, Value b);

/// `divmod` of integers or of floats. For a divisor of zero, the quotient of integers is unspecified.
ValuePair floor_divide(Value a, Value b);
/// C's `fmod`.
Value float_remainder(Value a, Value b);
/// A quotient of complex numbers by Smith's method, up to the last step: a complex number over a real one.
ValuePair complex_quotient(Value a, Value b);
/// By the same method, with no imaginary zero to change a sign or make a NaN.
Value real_over_complex(Value x, Value y);

/// C's `ldexp`, `frexp` and `modf`. The exponent that is taken may be of any signed type; that given is an
/// int32.
Value scale_by_power_of_two(Value x, Value exponent);
ValuePair split_exponent(Value x);
ValuePair split_fraction(Value x);
Value to_degrees(Value radians);
Value to_radians(Value degrees);

/// `base` to a positive power, by squaring. No step is larger than the result.
Value repeated_product(Value base, std::uint64_t count, const std::function<Value(Value, Value)>& times);
/// A power of integers, which wraps. Requires: the exponent is not negative.
Value integer_power(Value base, Value exponent);
/// C's `pow`, by multiplications and a square root for those constant exponents where that is within 4 ULP.
Value float_power(Value base, Value exponent);

}  // namespace plait::library
