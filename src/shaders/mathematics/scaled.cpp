#include "shaders/mathematics/scaled.h"

namespace plait::shaders::mathematics {

Scaled::Scaled(Twofold number) : mantissa(number) {
  const Decomposed parts = decompose(number.high);
  mantissa.high = parts.mantissa;
  exponent = parts.exponent;
  if (number.low.real() != 0) mantissa.low = scale(number.low, -exponent);
}

Value rounded(Scaled a) { return scale(a.mantissa.high, a.exponent); }

Twofold unscaled(Scaled a) { return times_exactly(a.mantissa, power_of_two(a.mantissa.high, a.exponent)); }

Scaled normalized(Scaled a) { return shifted(Scaled(a.mantissa), a.exponent); }

Scaled operator+(Scaled a, Scaled b) {
  const Value exponent = max(a.exponent, b.exponent);
  return normalized({unscaled(shifted(a, -exponent)) + unscaled(shifted(b, -exponent)), exponent});
}

Scaled square_root(Scaled a) {
  const Value odd_part = power_of_two(a.mantissa.high, a.exponent & 1);
  return {square_root(times_exactly(a.mantissa, odd_part)), a.exponent >> 1};
}

Scaled select(Value condition, Scaled a, Scaled b) {
  return {select(condition, a.mantissa, b.mantissa), select(condition, a.exponent, b.exponent)};
}

}  // namespace plait::shaders::mathematics
