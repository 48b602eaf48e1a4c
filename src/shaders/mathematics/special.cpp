#include "shaders/mathematics/special.h"

#include <numbers>

#include "shaders/mathematics/coefficients.h"
#include "shaders/mathematics/exponentials.h"
#include "shaders/mathematics/logarithms.h"
#include "shaders/mathematics/trigonometry.h"

namespace plait::shaders::mathematics {
namespace {

/// Where the error function's series gives way to the expansion of its complement.
constexpr double kErfSeriesEnd = 0.75;

Twofold erf_series(Value x) { return ordered_sum(x, x * polynomial(x * x, kErf)); }

/// `erfc(|x|)`, after Shepherd and Laframboise, "Chebyshev approximation of (1 + 2x) exp(x^2) erfc x" (1981).
Scaled erfc_expansion(Value x) {
  const Value size = at_most(absolute(x), 28);
  const Value one = like(x, 1);
  const Twofold t = (Twofold(size) - like(x, 3)) / (Twofold(size) + like(x, 3));
  const Twofold factor = ordered_sum(one, polynomial(t.high, kErfc)) / (Twofold(2 * size) + one);
  const Scaled bell = exponential(-square(size));
  return {bell.mantissa * factor, bell.exponent};
}

Value by_size(ir::Writer& writer, Value x, Value if_small, Value if_large) {
  return writer.either(
      absolute(x) < kErfSeriesEnd, [&] { return ir::Values{if_small}; },
      [&] { return ir::Values{if_large}; })[0];
}

/// `gamma(x + 1)` for an `x` that is not negative, by Stirling's series a few steps further on.
Scaled factorial(Value x) {
  constexpr int kSteps = 6;
  const auto plus = [&](double number) { return Twofold(x) + like(x, number); };
  Twofold skipped = plus(1);
  for (int step = 2; step < kSteps; ++step) skipped = skipped * plus(step);
  const Twofold far = plus(kSteps);
  const Value inverse = 1 / far.high;
  const Twofold rest = constant(x, kHalfLogTwoPi) + inverse * polynomial(inverse * inverse, kStirling);
  return exponential(plus(kSteps - 0.5) * logarithm(Scaled(far)) - far + rest) / Scaled(skipped);
}

Twofold sine_of_half_turns(Value x) {
  const Value quarters = 2 * (x - 2 * nearest_whole(0.5 * x));
  const Value quadrant = nearest_whole(quarters);
  return circular({cast(quadrant, DType::Int32), (quarters - quadrant) * constant(x, kHalfPi)}).sin;
}

}  // namespace

Value erf(ir::Writer& writer, Value x) {
  const Value small = select(is_tiny(x), x * (2 * std::numbers::inv_sqrtpi), erf_series(x).high);
  return by_size(writer, x, small, copy_sign((like(x, 1) - unscaled(erfc_expansion(x))).high, x));
}

Value erfc(ir::Writer& writer, Value x) {
  const Scaled tail = erfc_expansion(x);
  return by_size(writer, x, (like(x, 1) - erf_series(x)).high,
                 select(x < 0, (like(x, 2) - unscaled(tail)).high, rounded(tail)));
}

Value gamma(Value x) {
  // Beyond this everything overflows or vanishes.
  const Value size = at_most(absolute(x), is_single(x) ? 50 : 200);
  const Scaled product = factorial(size);
  // Euler's reflection: gamma(x) gamma(1 - x) = pi / sin(pi x).
  const Scaled pi = shifted(Scaled(constant(x, kHalfPi)), 1);
  const Value reflected = rounded(pi / (Scaled(sine_of_half_turns(x)) * product));
  return select(x < -0x1p-60, select(is_whole(x), kNaN, reflected),
                rounded(product / Scaled(copy_sign(size, x))));
}

}  // namespace plait::shaders::mathematics
