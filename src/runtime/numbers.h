// The operations on Python's numbers that are too long to write out in compiled code.
#pragma once

#include <cstdint>

namespace plait::runtime {

/// `a / b`, rounded once. Any value if `b` is zero.
double ratio(std::int64_t a, std::int64_t b) noexcept;

/// `pow(base, exponent, modulus)`. Any value if the modulus is zero, or an inverse is needed and there is
/// none.
std::int64_t modular_power(std::int64_t base, std::int64_t exponent, std::int64_t modulus) noexcept;

/// `round(x, digits)`: the float nearest to the decimal that is nearest to `x`, or an infinity.
double round_decimal(double x, double digits) noexcept;

}  // namespace plait::runtime
