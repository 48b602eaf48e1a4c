#include "shaders/mathematics/quadrants.h"

#include <array>
#include <cmath>

#include "shaders/mathematics/coefficients.h"

namespace plait::shaders::mathematics {
namespace {

/// A fraction in unsigned words as wide as the float, the most significant first. No float is within 2^-62 of
/// a multiple of pi / 2, nor a float32 within 2^-30, so three words leave enough digits after any
/// cancellation.
using Fraction = std::array<Value, 3>;

/// Cody and Waite's method. The first two subtractions are exact.
ReducedAngle reduce_moderate(Value angle) {
  const std::span part = kHalfPiParts.row_for(angle);
  const Value count = nearest_whole(angle * (1 / kHalfPi.high));
  const Twofold rest = Twofold(angle - count * part[0] - count * part[1]) - count * part[2];
  return {cast(count, DType::Int32), ordered_sum(rest.high, rest.low - count * part[3])};
}

/// The bits of `table` from number `offset` on.
Fraction window(std::span<const std::uint64_t> table, Value offset) {
  const int width = bits_of(offset.dtype());
  const auto word = [&](std::size_t k) {
    Value chosen = like(offset, table[k]);
    for (std::size_t first = 1; first + Fraction().size() < table.size(); ++first) {
      chosen = select(offset < first * width, chosen, like(offset, table[first + k]));
    }
    return chosen;
  };
  const Value shift = offset & (width - 1);
  const auto shifted = [&](std::size_t k) {
    return (word(k) << shift) | (word(k + 1) >> 1 >> (width - 1 - shift));
  };
  return {shifted(0), shifted(1), shifted(2)};
}

int half_width(Value word) { return bits_of(word.dtype()) / 2; }
Value upper_half(Value word) { return word >> half_width(word); }
Value lower_half(Value word) { return word & ((std::int64_t{1} << half_width(word)) - 1); }

/// The word that `a * b` loses.
Value upper_product(Value a, Value b) {
  const Value first = upper_half(a) * lower_half(b) + upper_half(lower_half(a) * lower_half(b));
  const Value second = lower_half(a) * upper_half(b) + lower_half(first);
  return upper_half(a) * upper_half(b) + upper_half(first) + upper_half(second);
}

/// Drops the whole part.
Fraction times(const Fraction& fraction, Value whole) {
  const Value lower = fraction[1] * whole;
  const Value middle = lower + upper_product(fraction[2], whole);
  const Value carry = cast(middle < lower, whole.dtype());
  return {fraction[0] * whole + upper_product(fraction[1], whole) + carry, middle, fraction[2] * whole};
}

/// Payne and Hanek, "Radian reduction for trigonometric functions" (1983): the bits of 2 / pi that would give
/// only whole turns are skipped.
ReducedAngle reduce_large(Value angle) {
  const auto [digits, bias, signed_word] = format_of(angle);
  const int width = bits_of(signed_word);
  const Value word = bitcast(angle, *ir::find_dtype('u', size_of(signed_word)));
  const std::int64_t unit = std::int64_t{1} << (digits - 1);
  const Value offset = (word >> (digits - 1)) + (width - 2 - bias - (digits - 1));
  Fraction turns = times(window(kTwoOverPi.row_for(angle), offset), (word & (unit - 1)) | unit);

  const Value quadrant = (turns[0] + (std::int64_t{1} << (width - 3))) >> (width - 2);
  turns[0] = cast(turns[0] - (quadrant << (width - 2)), signed_word);
  // Half a word converts exactly, and the sum is exact for as long as its terms cancel.
  Twofold quarters = like(angle, 0);
  double weight = 4;
  for (const Value whole : turns) {
    for (const Value half : {upper_half(whole), lower_half(whole)}) {
      weight = std::ldexp(weight, -width / 2);
      quarters = quarters + cast(half, angle.dtype()) * weight;
    }
  }
  return {cast(quadrant, DType::Int32), quarters * constant(angle, kHalfPi)};
}

ir::Values flattened(ReducedAngle angle) { return {angle.quadrant, angle.rest.high, angle.rest.low}; }

}  // namespace

ReducedAngle reduce_angle(ir::Writer& writer, Value angle) {
  const Value is_large = (angle > (is_single(angle) ? 0x1.8p12 : 0x1.8p22)) & (angle < kInfinity);
  const ir::Values parts = writer.either(
      is_large, [&] { return flattened(reduce_large(angle)); },
      [&] { return flattened(reduce_moderate(angle)); });
  return {parts[0], {parts[1], parts[2]}};
}

}  // namespace plait::shaders::mathematics
