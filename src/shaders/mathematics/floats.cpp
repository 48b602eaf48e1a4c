#include "shaders/mathematics/floats.h"

#include <cmath>
#include <ranges>

namespace plait::shaders::mathematics {
namespace {

Value normal_power_of_two(Value model, Value exponent) {
  const auto [digits, bias, word] = format_of(model);
  return bitcast(cast(exponent + bias, word) << (digits - 1), model.dtype());
}

}  // namespace

Decomposed decompose(Value x) {
  const auto [digits, bias, word] = format_of(x);
  const std::int64_t unit = std::int64_t{1} << (digits - 1);
  const Value size = bits(x) & highest(word);
  // A subnormal is its bits, read as a whole number, times the least float.
  const Value is_subnormal = size < unit;
  const Value normal = select(is_subnormal, bits(cast(size, x.dtype())), size);
  const Value field = cast(normal >> (digits - 1), DType::Int32);
  const Value exponent = select(is_subnormal, field - (2 * bias + digits - 2), field - bias);
  const Value mantissa = bitcast((normal & (unit - 1)) | (bias * unit), x.dtype());
  return {select(is_nan(x), x, copy_sign(mantissa, x)),
          select(eq(field, 0), -kInfiniteExponent, select(field > 2 * bias, kInfiniteExponent, exponent))};
}

Value power_of_two(Value model, Value exponent) {
  return normal_power_of_two(model, max(exponent, -format_of(model).bias));
}

Value scale(Value x, Value exponent) {
  const int limit = 2 * (format_of(x).bias - 1);
  const Value whole = min(max(exponent, -limit), limit);
  const Value half = whole >> 1;
  return x * normal_power_of_two(x, half) * normal_power_of_two(x, whole - half);
}

Value polynomial(Value x, const Table<double>& coefficients) {
  Value sum;
  for (const double coefficient : coefficients.row_for(x) | std::views::reverse) {
    sum = sum ? sum * x + coefficient : like(x, coefficient);
  }
  return sum;
}

Value is_tiny(Value x) { return absolute(x) < std::ldexp(1.0, -(format_of(x).digits / 2) - 1); }

}  // namespace plait::shaders::mathematics
