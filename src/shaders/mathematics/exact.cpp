#include "shaders/mathematics/exact.h"

#include <cmath>

namespace plait::shaders::mathematics {
namespace {

/// Arithmetic modulo a float's mantissa, in signed words and without an integer division.
class Modulus {
 public:
  explicit Modulus(Value whole) : modulus_(cast(whole, format_of(whole).word)), reciprocal_(1 / whole) {}

  /// A residue of either sign and about half the modulus at most, for operands no longer than the modulus.
  /// The first quotient is off by a few units, so what it leaves fits in a word although the products wrap.
  [[nodiscard]] Value times(Value a, Value b) const {
    const Value rough = a * b - multiple_near(as_float(a) * as_float(b));
    return rough - multiple_near(as_float(rough));
  }

  /// A residue of `2^exponent`, for any difference of two floats' exponents. Squaring takes so few steps that
  /// they need no loop.
  [[nodiscard]] Value power_of_two(Value exponent) const {
    int places = is_single(reciprocal_) ? 4 : 6;
    Value power = 1 << (exponent >> places);
    while (places-- > 0) power = times(power, power << ((exponent >> places) & 1));
    return power;
  }

  [[nodiscard]] Value least_positive(Value residue) const {
    return as_float(select(residue < 0, residue + modulus_, residue));
  }

 private:
  [[nodiscard]] Value as_float(Value word) const { return cast(word, reciprocal_.dtype()); }
  [[nodiscard]] Value multiple_near(Value number) const {
    return cast(nearest_whole(number * reciprocal_), modulus_.dtype()) * modulus_;
  }

  Value modulus_;
  Value reciprocal_;
};

/// `|x|` modulo `|y| * 2^places`.
Value modulo(ir::Writer& writer, Value x, Value y, int places) {
  const Format format = format_of(x);
  const double unit = std::ldexp(1.0, format.digits - 1);
  const Decomposed dividend = decompose(absolute(x));
  const Decomposed divisor = decompose(absolute(y));
  const Value exponent = divisor.exponent + places;
  const Value gap = cast(dividend.exponent - exponent, format.word);

  const Modulus modulus(divisor.mantissa * unit);
  const Value factor = writer.either(
      gap < format.digits, [&] { return ir::Values{1 << gap}; },
      [&] { return ir::Values{modulus.power_of_two(gap)}; })[0];
  const Value rest =
      modulus.least_positive(modulus.times(cast(dividend.mantissa * unit, format.word), factor));
  const Value is_undefined = ~is_finite(x) | is_nan(y) | eq(divisor.exponent, -kInfiniteExponent);
  return select(is_undefined, kNaN,
                select(gap < 0, absolute(x), scale(rest, exponent - (format.digits - 1))));
}

/// The place of a float among all floats. Both zeros have place zero.
Value rank_of(Value x) { return select(has_sign_bit(x), -(bits(x) & highest(format_of(x).word)), bits(x)); }

}  // namespace

Value fmod(ir::Writer& writer, Value x, Value y) { return copy_sign(modulo(writer, x, y, 0), x); }

Value remainder(ir::Writer& writer, Value x, Value y) {
  // A tie goes to the even quotient, which taking twice the divisor reveals.
  const Value step = absolute(y);
  const Value of_two_steps = modulo(writer, x, y, 1);
  const Value is_odd = of_two_steps >= step;
  const Value rest = select(is_odd, of_two_steps - step, of_two_steps);
  const Value nearest = select(select(is_odd, 2 * rest >= step, 2 * rest > step), rest - step, rest);
  return select(has_sign_bit(x), -nearest, nearest);
}

Value nextafter(Value x, Value y) {
  const Value from = rank_of(x);
  const Value to = rank_of(y);
  const Value next = select(from < to, from + 1, from - 1);
  const Value stepped = copy_sign(bitcast(max(next, -next), x.dtype()), select(eq(from, 0), y, x));
  return select(is_nan(x) | is_nan(y), kNaN, select(eq(from, to), y, stepped));
}

Value gcd(ir::Writer& writer, Value a, Value b) {
  return writer.repeat_while(
      {a, b}, [](const ir::Values& pair) { return ne(pair[1], 0); },
      [](const ir::Values& pair) { return ir::Values{pair[1], pair[0] % pair[1]}; })[0];
}

}  // namespace plait::shaders::mathematics
