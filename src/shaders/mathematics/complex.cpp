#include "shaders/mathematics/complex.h"

#include "shaders/mathematics/exponentials.h"
#include "shaders/mathematics/logarithms.h"
#include "shaders/mathematics/powers.h"
#include "shaders/mathematics/trigonometry.h"

namespace plait::shaders::mathematics {
namespace {

/// NumPy takes whole powers below this by multiplying.
constexpr int kMultipliedPowers = 100;

/// `a cos(y) + i b sin(y)`. A real argument gives a real result, whatever `b` is.
Value on_ellipse(ir::Writer& writer, Scaled a, Scaled b, Twofold y) {
  const auto [sine, cosine] = circular(writer, y);
  const Value height = rounded(b * Scaled(sine));
  return complex(rounded(a * Scaled(cosine)), select(eq(y.high, 0) & is_nan(height), y.high, height));
}

/// Whether `x + iy` is infinitely far along the real axis, and has no angle.
Value is_adrift(Value x, Value y) { return is_infinite(x) & ~is_finite(y); }

Value infinite_without_angle(Value part) { return complex(like(part, kInfinity), like(part, kNaN)); }

Value exp_of_parts(ir::Writer& writer, Twofold x, Twofold y) {
  const Scaled size = exponential(x);
  const Value zero = like(x.high, 0);
  const Value limit =
      select(x.high < 0, complex(zero, copy_sign(zero, y.high)), infinite_without_angle(zero));
  return select(is_adrift(x.high, y.high), limit, on_ellipse(writer, size, size, y));
}

/// C's product, in which an infinite operand gives an infinity even beside a NaN.
Value product_with_infinities(Value a, Value b) {
  const auto direction = [](Value z) {
    const auto of = [&](Value part) {
      const Value unit = cast(is_infinite(part), part.dtype());
      return copy_sign(select(has_infinite_part(z) | is_nan(part), unit, part), part);
    };
    return complex(of(real(z)), of(imag(z)));
  };
  const Value plain = a * b;
  const Value heading = direction(a) * direction(b);
  const Value is_lost =
      is_nan(real(plain)) & is_nan(imag(plain)) & (has_infinite_part(a) | has_infinite_part(b));
  return select(is_lost, complex(real(heading) * kInfinity, imag(heading) * kInfinity), plain);
}

/// `exp(w log(z))`, with the exponent in twofold precision since its error is magnified by its size.
Value general_power(ir::Writer& writer, Value z, Value w) {
  const Scaled squares = squared_modulus(real(z), imag(z));
  const Twofold length = times_exactly(logarithm(squares), like(real(z), 0.5));
  const Scaled angle = argument(imag(z), real(z), Precision::Extended);
  const Twofold turn = unscaled(angle);

  // Only plain arithmetic knows about infinities and the signs of zeros.
  const Value is_unbounded = has_infinite_part(z);
  const Value plain =
      product_with_infinities(w, complex(select(is_unbounded, kInfinity, length.high), rounded(angle)));
  const auto refined = [&](Value rough, Twofold fine) {
    return select(~is_unbounded & is_finite(fine.high) & ne(fine.high, 0), fine, Twofold(rough));
  };
  return exp_of_parts(writer, refined(real(plain), length * real(w) - turn * imag(w)),
                      refined(imag(plain), turn * real(w) + length * imag(w)));
}

/// A device's float32 quotients are too rough to take two in a row, though it has their special cases right.
Value divide(Value a, Value b) {
  return is_single(a) ? select(is_finite(b) & ne(b, 0), rounded(Scaled(a) / Scaled(b)), a / b) : a / b;
}

/// By Smith's method.
Value reciprocal(Value z) {
  const Value is_wide = absolute(real(z)) >= absolute(imag(z));
  const Value major = select(is_wide, real(z), imag(z));
  const Value minor = select(is_wide, imag(z), real(z));
  const Value slope = divide(minor, major);
  const Value factor = divide(like(major, 1), major + minor * slope);
  const Value quotient =
      select(is_wide, complex(factor, (0 - slope) * factor), complex((slope + 0) * factor, -factor));
  return select(eq(z, 0), infinite_without_angle(major), quotient);
}

/// The very products that NumPy takes, so that exact results are exact and the rest round alike.
Value whole_power(Value z, Value exponent) {
  const Value count = cast(absolute(exponent), DType::Int32);
  Value power = like(z, 1);
  Value factor = z;
  for (int bit = 1; bit < kMultipliedPowers; bit *= 2, factor = factor * factor) {
    power = select(eq(count & bit, 0), power, power * factor);
  }
  const Value positive =
      select(eq(exponent, 1), z, select(eq(exponent, 2), z * z, select(eq(exponent, 3), z * (z * z), power)));
  return select(exponent < 0, reciprocal(power), positive);
}

}  // namespace

Value complex_exp(ir::Writer& writer, Value z) { return exp_of_parts(writer, real(z), imag(z)); }

Value complex_log(Value z) {
  const Value length = 0.5 * rounded_log(squared_modulus(real(z), imag(z)));
  return complex(select(has_infinite_part(z), kInfinity, length), atan2(imag(z), real(z)));
}

Value complex_pow(ir::Writer& writer, Value z, Value w) {
  const Value is_multiplied = eq(imag(w), 0) & is_whole(real(w)) & (absolute(real(w)) < kMultipliedPowers);
  const Value power = writer.either(
      is_multiplied, [&] { return ir::Values{whole_power(z, real(w))}; },
      [&] { return ir::Values{general_power(writer, z, w)}; })[0];
  const Value of_zero = select(real(w) > 0, 0, like(real(z), kNaN));
  return select(eq(w, 0), 1, select(eq(z, 0), complex(of_zero, of_zero), power));
}

Value complex_sinh(ir::Writer& writer, Value z) {
  const Value x = real(z);
  const auto [odd, even] = hyperbolic(x);
  const Value result = on_ellipse(writer, odd, even, imag(z));
  return select(is_adrift(x, imag(z)), infinite_without_angle(x),
                complex(select(eq(x, 0) & ~is_finite(imag(z)), x, real(result)), imag(result)));
}

Value complex_cosh(ir::Writer& writer, Value z) {
  const Value x = real(z);
  const auto [odd, even] = hyperbolic(x);
  const Value result = on_ellipse(writer, even, odd, imag(z));
  return select(is_adrift(x, imag(z)), infinite_without_angle(x),
                complex(real(result), select(eq(x, 0) & ~is_finite(imag(z)), 0, imag(result))));
}

/// `(sinh(x) cosh(x) + i sin(y) cos(y)) / (sinh(x)^2 + cos(y)^2)`, in which nothing cancels.
Value complex_tanh(ir::Writer& writer, Value z) {
  const Value x = real(z);
  const Value y = imag(z);
  const auto [odd, even] = hyperbolic(x);
  const auto [sine, cosine] = circular(writer, y);
  const Scaled divisor = square(odd) + square(Scaled(cosine));
  const Value result = complex(select(eq(x, 0), x, rounded(odd * even / divisor)),
                               select(eq(y, 0), y, rounded(Scaled(sine) * Scaled(cosine) / divisor)));
  return select(is_adrift(x, y), complex(copy_sign(like(x, 1), x), copy_sign(like(y, 0), y)), result);
}

Value complex_sin(ir::Writer& writer, Value z) { return swap_parts(complex_sinh(writer, swap_parts(z))); }

Value complex_cos(ir::Writer& writer, Value z) { return complex_cosh(writer, complex(-imag(z), real(z))); }

Value complex_tan(ir::Writer& writer, Value z) { return swap_parts(complex_tanh(writer, swap_parts(z))); }

}  // namespace plait::shaders::mathematics
