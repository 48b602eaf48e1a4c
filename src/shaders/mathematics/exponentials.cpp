#include "shaders/mathematics/exponentials.h"

#include "shaders/mathematics/coefficients.h"

namespace plait::shaders::mathematics {
namespace {

/// `exp(r) * 2^whole`, for an `r` within half of log(2).
Scaled reduced_exponential(Twofold r, Value whole) {
  const Twofold head = ordered_sum(like(r.high, 1), r.high);
  const Value tail = r.low + r.high * (r.low + r.high * polynomial(r.high, kExp));
  return {ordered_sum(head.high, head.low + tail), cast(whole, DType::Int32)};
}

Twofold saturated(Twofold x) {
  const Value limit = like(x.high, 2.2 * format_of(x.high).bias);
  return select(absolute(x.high) > limit, Twofold(copy_sign(limit, x.high)), x);
}

}  // namespace

/// Cody and Waite's reduction.
Scaled exponential(Twofold x) {
  const auto [high, low] = saturated(x);
  const std::span ln2 = kLn2Parts.row_for(high);
  const Value whole = nearest_whole(high * kLog2E.high);
  return reduced_exponential(ordered_sum(high - whole * ln2[0], low - whole * ln2[1]), whole);
}

Hyperbolic hyperbolic(Value x) {
  const auto [rising, exponent] = exponential(absolute(x));
  const Twofold falling = power_of_two(x, -2 * exponent) / rising;
  const Scaled difference(negate_if(x < 0, rising - falling), exponent - 1);
  return {select(is_tiny(x), Scaled(x), normalized(difference)), {rising + falling, exponent - 1}};
}

Value exp(Value x) { return rounded(exponential(x)); }

Value exp2(Value x) {
  const Value bounded = saturated(x).high;
  const Value whole = nearest_whole(bounded);
  return rounded(reduced_exponential((bounded - whole) * constant(x, kLn2), whole));
}

Value expm1(Value x) {
  const auto [mantissa, exponent] = exponential(at_least(x, -64));
  const Value difference = rounded({mantissa - power_of_two(x, -exponent), exponent});
  return select(is_tiny(x), copy_sign(x + 0.5 * x * x, x), difference);
}

Value sinh(Value x) { return select(is_tiny(x), x, rounded(hyperbolic(x).sinh)); }

Value cosh(Value x) { return rounded(hyperbolic(x).cosh); }

Value tanh(Value x) {
  const Twofold growth = unscaled(exponential(2 * at_most(absolute(x), 20)));
  const Value one = like(x, 1);
  return odd_function(x, ((growth - one) / (growth + one)).high);
}

}  // namespace plait::shaders::mathematics
