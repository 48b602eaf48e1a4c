#include "shaders/mathematics/powers.h"

#include <cmath>

#include "shaders/mathematics/coefficients.h"
#include "shaders/mathematics/exponentials.h"
#include "shaders/mathematics/logarithms.h"

namespace plait::shaders::mathematics {

/// The error before the last rounding is far below half an ULP wherever the result could be exact, so it is.
Value pow(Value x, Value y) {
  const Value base = absolute(x);
  // From here on even the neighbours of one overflow or vanish.
  const double limit = std::ldexp(1.0, format_of(y).digits + 12);
  const Value ordinary = rounded(exponential(logarithm(Scaled(base)) * at_least(at_most(y, limit), -limit)));

  const Value is_extreme = (eq(base, 0) | is_infinite(x)) & ~is_nan(y);
  const Value size = select(is_extreme, select(eq(base < 1, y < 0), kInfinity, like(x, 0)), ordinary);
  const Value is_odd = is_whole(y) & ~is_whole(0.5 * y);
  const Value is_complex = (x < 0) & is_finite(x) & ~is_whole(y);
  return select(eq(x, 1) | eq(y, 0), 1, select(is_complex, kNaN, select(is_odd, copy_sign(size, x), size)));
}

/// A polynomial gives half the digits, and one step of Newton's with a twofold residual the rest.
Value cbrt(Value x) {
  const auto [mantissa, exponent] = decompose(absolute(x));
  // The offset makes the division round down.
  const Value third = (exponent + 3 * kInfiniteExponent) / 3 - kInfiniteExponent;
  const Value rest = exponent - 3 * third;
  const Value root_of_rest =
      select(eq(rest, 0), 1, select(eq(rest, 1), std::cbrt(2.0), like(x, std::cbrt(4.0))));
  const Value guess = polynomial(mantissa - 1.5, kCbrt) * root_of_rest;
  const Twofold squared = square(guess);
  const Twofold excess = squared * guess - mantissa * power_of_two(x, rest);
  return copy_sign(scale(guess - excess.high / (3 * squared.high), third), x);
}

Value hypot(Value x, Value y) {
  return select(is_infinite(x) | is_infinite(y), kInfinity, rounded(square_root(squared_modulus(x, y))));
}

Value integer_power(ir::Writer& writer, Value base, Value exponent) {
  const auto has_bits_left = [](const ir::Values& state) { return ne(state[2], 0); };
  const auto take_bit = [](const ir::Values& state) -> ir::Values {
    const Value power = state[0];
    const Value factor = state[1];
    const Value rest = state[2];
    return {select(eq(rest & 1, 0), power, power * factor), factor * factor, rest >> 1};
  };
  return writer.repeat_while({like(base, 1), base, exponent}, has_bits_left, take_bit)[0];
}

}  // namespace plait::shaders::mathematics
