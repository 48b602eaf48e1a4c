// With a mantissa m between the roots of 1/2 and 2, log(m) = 2 atanh((m - 1) / (m + 1)).
#include "shaders/mathematics/logarithms.h"

#include <numbers>

#include "shaders/mathematics/coefficients.h"

namespace plait::shaders::mathematics {
namespace {

/// Moves a mantissa from [1, 2) to either side of one.
Scaled centered(Scaled x) {
  const Value is_high = x.mantissa.high > std::numbers::sqrt2;
  const Value factor = select(is_high, 0.5, like(x.mantissa.high, 1));
  return {times_exactly(x.mantissa, factor), x.exponent + cast(is_high, DType::Int32)};
}

/// `log(2^exponent) + fraction`.
Twofold plus_octaves(Twofold fraction, Value exponent) {
  const Value whole = cast(exponent, fraction.high.dtype());
  const std::span ln2 = kLn2Parts.row_for(whole);
  const Twofold head = ordered_sum(whole * ln2[0], fraction.high);
  return ordered_sum(head.high, head.low + (fraction.low + whole * ln2[1]));
}

/// To about two bits more than a float has. Since 2s = f - f^2 / 2 + s f^2 / 2, the error of the quotient
/// reaches only a term of the third order.
Twofold quick_log(Value mantissa) {
  const Value f = mantissa - 1;
  const Value s = f / (mantissa + 1);
  const Value z = s * s;
  const Value half_square = 0.5 * f * f;
  const Twofold head = ordered_sum(f, -half_square);
  return ordered_sum(head.high, head.low + s * (half_square + 2 * z * polynomial(z, kAtanh)));
}

Twofold natural_log(Value x) {
  const auto [mantissa, exponent] = centered(Scaled(x));
  return plus_octaves(quick_log(mantissa.high), exponent);
}

Value with_special_cases(Value x, Twofold log) {
  return select(eq(x, 0), -kInfinity, select(x < 0, kNaN, select(x < kInfinity, log.high, x)));
}

}  // namespace

Twofold logarithm(Scaled x) {
  const auto [mantissa, exponent] = centered(normalized(x));
  const Value one = like(mantissa.high, 1);
  const Twofold half = odd_series((mantissa - one) / (mantissa + one), constant(one, kThird), kAtanhTail);
  return plus_octaves(times_exactly(half, like(one, 2)), exponent);
}

Value rounded_log(Scaled x) {
  const Value log = logarithm(x).high;
  return select(absolute(log) > kInfiniteExponent / 8, log * kInfinity, log);
}

Value rounded_log1p(Scaled x) {
  const Value near = rounded(x);
  return select(is_tiny(near), near - 0.5 * near * near, rounded_log(x + one_like(near)));
}

Value rounded_asinh(Scaled x) {
  const Value near = rounded(x);
  return select(is_tiny(near), near, rounded_log(x + square_root(square(x) + one_like(near))));
}

Value log(Value x) { return with_special_cases(x, natural_log(x)); }

Value log2(Value x) {
  const auto [mantissa, exponent] = centered(Scaled(x));
  return with_special_cases(x, quick_log(mantissa.high) * constant(x, kLog2E) + cast(exponent, x.dtype()));
}

Value log10(Value x) { return with_special_cases(x, natural_log(x) * constant(x, kLog10E)); }

Value log1p(Value x) { return select(x < -1, kNaN, rounded_log1p(Scaled(x))); }

Value asinh(Value x) { return copy_sign(rounded_asinh(Scaled(absolute(x))), x); }

Value acosh(Value x) {
  const Scaled a(x);
  return select(x < 1, kNaN, rounded_log(a + square_root(square(a) - one_like(x))));
}

Value atanh(Value x) {
  const Value size = absolute(x);
  const Twofold one = like(x, 1);
  return select(size > 1, kNaN, odd_function(x, 0.5 * rounded_log(Scaled(one + size) / Scaled(one - size))));
}

}  // namespace plait::shaders::mathematics
