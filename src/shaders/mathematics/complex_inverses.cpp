// After Kahan, "Branch cuts for complex elementary functions" (1987). Each is worked out in the first
// quadrant, where no sum cancels, and takes its signs from the argument.
#include "shaders/mathematics/coefficients.h"
#include "shaders/mathematics/complex.h"
#include "shaders/mathematics/logarithms.h"
#include "shaders/mathematics/trigonometry.h"

namespace plait::shaders::mathematics {
namespace {

struct Point {
  Scaled x, y;
};

Point in_first_quadrant(Value z) { return {Scaled(absolute(real(z))), Scaled(absolute(imag(z)))}; }

Value with_signs_of(Value z, Value x, Value y) {
  return complex(copy_sign(x, real(z)), copy_sign(y, imag(z)));
}

/// The square root of a point in the upper half-plane.
Point root_of(Point z) {
  const Value is_left = z.x.mantissa.high < 0;
  const Scaled modulus = square_root(square(z.x) + square(z.y));
  const Scaled major = square_root(shifted(modulus + select(is_left, -z.x, z.x), -1));
  const Scaled minor = shifted(z.y / major, -1);
  return {select(is_left, minor, major), select(is_left, major, minor)};
}

/// What the arcsine and the arccosine share.
struct Arc {
  Scaled leg;    ///< With the real part of the argument, it makes the angle that is the result's.
  Value height;  ///< The size of the result's imaginary part.
};

Arc arc_of(Value z) {
  const auto [x, y] = in_first_quadrant(z);
  const Point sum = root_of({one_like(real(z)) + x, y});
  const Point difference = root_of({one_like(real(z)) - x, y});
  const Value height = rounded_asinh(sum.x * difference.y + sum.y * difference.x);
  return {sum.x * difference.x + sum.y * difference.y, select(has_infinite_part(z), kInfinity, height)};
}

}  // namespace

Value complex_sqrt(Value z) {
  const Value x = real(z);
  const Value y = imag(z);
  const Point root = root_of({Scaled(x), Scaled(absolute(y))});
  return complex(select(is_infinite(y) | eq(x, kInfinity), kInfinity, rounded(root.x)),
                 copy_sign(select(is_infinite(y) | eq(x, -kInfinity), kInfinity, rounded(root.y)), y));
}

Value complex_asin(Value z) {
  const auto [leg, height] = arc_of(z);
  return with_signs_of(z, select(eq(real(z), 0), 0, rounded(angle_of(in_first_quadrant(z).x, leg))), height);
}

Value complex_acos(Value z) {
  const auto [leg, height] = arc_of(z);
  return complex(select(eq(real(z), 0), kHalfPi.high, rounded(angle_of(leg, Scaled(real(z))))),
                 copy_sign(height, -imag(z)));
}

Value complex_atanh(Value z) {
  const auto [x, y] = in_first_quadrant(z);
  const Scaled one = one_like(real(z));
  const Value length = 0.25 * rounded_log1p(shifted(x, 2) / (square(one - x) + square(y)));
  const Value angle = rounded(shifted(angle_of(shifted(y, 1), (one - x) * (one + x) - square(y)), -1));
  const Value is_on_segment = eq(imag(z), 0) & (absolute(real(z)) <= 1);
  return with_signs_of(z, select(has_infinite_part(z) | eq(real(z), 0), 0, length),
                       select(is_infinite(imag(z)), kHalfPi.high, select(is_on_segment, 0, angle)));
}

Value complex_asinh(Value z) { return swap_parts(complex_asin(swap_parts(z))); }

Value complex_acosh(Value z) {
  const Value arc = complex_acos(z);
  return complex(absolute(imag(arc)), copy_sign(real(arc), imag(z)));
}

Value complex_atan(Value z) { return swap_parts(complex_atanh(swap_parts(z))); }

}  // namespace plait::shaders::mathematics
