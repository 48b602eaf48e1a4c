#include "shaders/mathematics/trigonometry.h"

#include <numbers>

#include "shaders/mathematics/coefficients.h"

namespace plait::shaders::mathematics {
namespace {

/// For a `t` within tan(pi / 8).
Twofold small_arctangent(Twofold t, Precision precision) {
  if (precision == Precision::Extended) return odd_series(t, -constant(t.high, kThird), kAtanTail);
  const Value z = t.high * t.high;
  return ordered_sum(t.high, t.low + z * (t.high * polynomial(z, kAtan) - t.low));
}

/// For a `y` that is not negative. The point is first turned by the nearest multiple of pi / 4.
Twofold moderate_angle(Twofold y, Twofold x, Precision precision = Precision::Usual) {
  constexpr double kSlope = std::numbers::sqrt2 - 1;
  const Value is_left = x.high < 0;
  const Twofold run = negate_if(is_left, x);
  const Value is_flat = y.high < kSlope * run.high;
  const Value is_steep = run.high < kSlope * y.high;
  const Twofold tangent = select(is_flat, y, select(is_steep, -run, y - run)) /
                          select(is_flat, run, select(is_steep, y, y + run));
  const Value quarters = select(is_flat, 0, select(is_steep, 1, like(y.high, 0.5)));
  return select(is_left, 2 - quarters, quarters) * constant(y.high, kHalfPi) +
         negate_if(is_left, small_arctangent(tangent, precision));
}

/// `sqrt(1 - x^2)`.
Twofold other_leg(Value x) { return square_root(like(x, 1) - square(x)); }

}  // namespace

Circular circular(ReducedAngle angle) {
  const auto [r, rest] = angle.rest;
  const Value z = r * r;
  const Twofold head = ordered_sum(like(r, 1), -0.5 * z);
  const Twofold sine = ordered_sum(r, rest * head.high + r * z * polynomial(z, kSin));
  const Twofold cosine = ordered_sum(head.high, head.low + (z * z * polynomial(z, kCos) - r * rest));
  const auto sine_in = [&](Value quadrant) {
    return negate_if(ne(quadrant & 2, 0), select(eq(quadrant & 1, 0), sine, cosine));
  };
  return {sine_in(angle.quadrant), sine_in(angle.quadrant + 1)};
}

Circular circular(ir::Writer& writer, Twofold angle) {
  const Value is_negative = has_sign_bit(angle.high);
  ReducedAngle reduced = reduce_angle(writer, absolute(angle.high));
  if (angle.low.real() != 0) {
    // A larger low part would lead outside the polynomials' interval.
    const Value low = negate_if(is_negative, angle).low;
    reduced.rest = reduced.rest + select(absolute(low) < 0x1p-8, low, 0);
  }
  const auto [sine, cosine] = circular(reduced);
  return {negate_if(is_negative, sine), cosine};
}

Scaled angle_of(Scaled y, Scaled x, Precision precision) {
  // Beyond this slope the angle is either proportional to it or constant.
  const int limit = 2 * format_of(y.mantissa.high).digits;
  const Value slope = y.exponent - x.exponent;
  const Value bounded = min(max(slope, -limit), limit);
  return {moderate_angle(unscaled({y.mantissa, bounded}), x.mantissa, precision),
          select(x.mantissa.high < 0, 0, min(slope - bounded, 0))};
}

Scaled argument(Value y, Value x, Precision precision) {
  Scaled height(absolute(y));
  // At the origin the sign of `x` decides.
  height.exponent = select(eq(y, 0), -2 * kInfiniteExponent, height.exponent);
  const Scaled angle = angle_of(height, Scaled(x), precision);
  return {negate_if(has_sign_bit(y), angle.mantissa), angle.exponent};
}

Value sin(ir::Writer& writer, Value x) { return circular(writer, x).sin.high; }

Value cos(ir::Writer& writer, Value x) { return circular(writer, x).cos.high; }

Value tan(ir::Writer& writer, Value x) {
  const auto [sine, cosine] = circular(writer, x);
  return select(is_tiny(x), x, (sine / cosine).high);
}

Value asin(Value x) {
  return select(absolute(x) > 1, kNaN, odd_function(x, moderate_angle(absolute(x), other_leg(x)).high));
}

Value acos(Value x) { return select(absolute(x) > 1, kNaN, moderate_angle(other_leg(x), x).high); }

Value atan(Value x) { return odd_function(x, moderate_angle(at_most(absolute(x), 0x1p64), like(x, 1)).high); }

Value atan2(Value y, Value x) { return rounded(argument(y, x)); }

}  // namespace plait::shaders::mathematics
