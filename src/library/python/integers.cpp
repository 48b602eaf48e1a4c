#include "library/python/integers.h"

#include <bit>
#include <cmath>
#include <optional>

#include "library/convert.h"
#include "library/formulas.h"
#include "library/python/floats.h"
#include "support/error.h"

namespace plait::library {
namespace {

using ir::MathFunction;
using syntax::BinaryOperator;

constexpr int kWideBits = 128;
constexpr int kLastBit = 63;
constexpr Wide kLowest = lowest(DType::Int64);

[[noreturn]] void refuse_huge_constant() { refuse("a constant int needs more than 128 bits"); }

Wide constant_product(Wide x, Wide y) {
  Wide product = 0;
  if (__builtin_mul_overflow(x, y, &product)) refuse_huge_constant();
  return product;
}

Wide constant_power(Wide base, Wide exponent) {
  if (exponent == 0) return 1;
  const Wide half = constant_power(base, exponent / 2);
  return constant_product(constant_product(half, half), exponent % 2 == 0 ? 1 : base);
}

/// Nothing where the result is no int, or is an exception.
std::optional<Wide> fold(BinaryOperator op, Wide x, Wide y) {
  Wide result = 0;
  switch (op) {
    case BinaryOperator::Add:
      if (__builtin_add_overflow(x, y, &result)) refuse_huge_constant();
      return result;
    case BinaryOperator::Sub:
      if (__builtin_sub_overflow(x, y, &result)) refuse_huge_constant();
      return result;
    case BinaryOperator::Mult: return constant_product(x, y);
    case BinaryOperator::FloorDiv:
    case BinaryOperator::Mod: {
      if (y == 0) return std::nullopt;
      if (y == -1) return op == BinaryOperator::Mod ? 0 : constant_product(x, y);
      const bool rounded_up = x % y != 0 && (x < 0) != (y < 0);
      return op == BinaryOperator::Mod ? x % y + (rounded_up ? y : 0) : x / y - (rounded_up ? 1 : 0);
    }
    case BinaryOperator::Pow: return y < 0 ? std::nullopt : std::optional(constant_power(x, y));
    case BinaryOperator::LShift:
      return y < 0 ? std::nullopt : std::optional(constant_product(x, constant_power(2, y)));
    case BinaryOperator::RShift:
      return y < 0 ? std::nullopt : std::optional(x >> std::min<Wide>(y, kWideBits - 1));
    case BinaryOperator::BitAnd: return x & y;
    case BinaryOperator::BitOr: return x | y;
    case BinaryOperator::BitXor: return x ^ y;
    default: return std::nullopt;
  }
}

void require_no_overflow(Builder& b, Op overflows, Value x, Value y) {
  b.require_small_int(~apply(overflows, {x, y}));
}

/// Whether dividing by it only changes a float's exponent.
bool is_power_of_two(const Object& number) {
  return number.constant() > 0 && (*number.constant() & (*number.constant() - 1)) == 0;
}

/// The quotient, rounded once.
Object true_divide(Builder& b, const Object& left, const Object& right) {
  const auto of_floats = [&] { return Object::number(float_of(b, left) / float_of(b, right)); };
  if (is_power_of_two(right)) return of_floats();
  const Value x = small_int(left);
  const Value y = small_int(right);
  b.require(ne(y, 0), "ZeroDivisionError", "division by zero");
  return b.branch(is_exact_as_float(x) & is_exact_as_float(y), of_floats,
                  [&] { return Object::number(bitcast(call(MathFunction::Ratio, {x, y}), DType::Float64)); });
}

/// Requires: the exponent is not negative.
Value checked_power(Builder& b, Value base, Value exponent) {
  if (const auto count = exponent.integer()) {
    if (*count <= 0) return like(base, 1);
    return repeated_product(base, static_cast<std::uint64_t>(*count),
                            [&](Value x, Value y) { return checked_product(b, x, y); });
  }
  const Value power = integer_power(base, exponent);
  if (base.equals(2)) {
    b.require_small_int(exponent < kLastBit);
    return power;
  }
  // A power that wrapped is off by 2^64 or more, and one that did not by a rounding.
  const Value estimate = float_power(cast(base, DType::Float64), cast(exponent, DType::Float64));
  b.require_small_int(absolute(estimate - cast(power, DType::Float64)) < 0x1p62);
  return power;
}

Object power(Builder& b, const Object& base, const Object& exponent) {
  const Value count = small_int(exponent);
  return b.branch(
      count >= 0, [&] { return Object::number(checked_power(b, small_int(base), count)); },
      [&] { return float_binary(b, BinaryOperator::Pow, float_of(b, base), float_of(b, exponent)); });
}

Value shift_left(Builder& b, Value x, Value count) {
  if (const auto places = count.integer(); places && *places < kLastBit) {
    return checked_product(b, x, like(x, Wide{1} << *places));
  }
  const Value shifted = x << count;
  b.require_small_int(x.equals(1) ? count < kLastBit
                                  : eq(x, 0) | ((count <= kLastBit) & eq(shifted >> count, x)));
  return shifted;
}

Value exact_binary(Builder& b, BinaryOperator op, Value x, Value y) {
  switch (op) {
    case BinaryOperator::Add: require_no_overflow(b, Op::AddOverflows, x, y); return x + y;
    case BinaryOperator::Sub: require_no_overflow(b, Op::SubtractOverflows, x, y); return x - y;
    case BinaryOperator::Mult: return checked_product(b, x, y);
    case BinaryOperator::FloorDiv:
      b.require(ne(y, 0), "ZeroDivisionError", "integer division or modulo by zero");
      b.require_small_int(ne(x, kLowest) | ne(y, -1));
      return floor_divide(x, y).first;
    case BinaryOperator::Mod:
      b.require(ne(y, 0), "ZeroDivisionError", "integer modulo by zero");
      return floor_divide(x, y).second;
    case BinaryOperator::LShift:
    case BinaryOperator::RShift:
      b.require(y >= 0, "ValueError", "negative shift count");
      return op == BinaryOperator::LShift ? shift_left(b, x, y) : x >> min(y, kLastBit);
    case BinaryOperator::BitAnd: return x & y;
    case BinaryOperator::BitOr: return x | y;
    case BinaryOperator::BitXor: return x ^ y;
    default: internal_error("an operator that does not give an int");
  }
}

}  // namespace

Object integer_binary(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  const bool is_bitwise =
      op == BinaryOperator::BitAnd || op == BinaryOperator::BitOr || op == BinaryOperator::BitXor;
  if (is_bitwise && left.dtype() == DType::Bool && right.dtype() == DType::Bool) {
    return Object::number(exact_binary(b, op, left.value(), right.value()));
  }
  if (left.constant() && right.constant()) {
    if (const auto result = fold(op, *left.constant(), *right.constant())) {
      return Object::integer(b.pool(), *result);
    }
  }
  if (op == BinaryOperator::Div) return true_divide(b, left, right);
  if (op == BinaryOperator::Pow) return power(b, left, right);
  return Object::number(exact_binary(b, op, small_int(left), small_int(right)));
}

Value small_int(const Object& number) {
  if (number.is(Kind::BigInt)) {
    refuse("an int of more than 64 bits is used in arithmetic; numpy.uint64 wraps, and compiles");
  }
  return cast(number.value(), DType::Int64);
}

Object int_of_integer(Builder& b, Value n) {
  if (const auto constant = n.integer()) return Object::integer(b.pool(), *constant);
  if (n.dtype() == DType::UInt64) b.require_small_int(n <= highest(DType::Int64));
  return Object::number(cast(n, DType::Int64));
}

Object int_of_float(Builder& b, Value x) {
  if (const auto constant = x.real(); constant && std::isfinite(*constant)) {
    if (std::fabs(*constant) >= std::ldexp(1.0, kWideBits - 1)) refuse_huge_constant();
    return Object::integer(b.pool(), static_cast<Wide>(*constant));
  }
  return Object::number(truncate_to_int(b, x));
}

Value checked_product(Builder& b, Value x, Value y) {
  require_no_overflow(b, Op::MultiplyOverflows, x, y);
  return x * y;
}

Value round_integer(Builder& b, Value n, Value digits) {
  // The next power of ten is beyond int64, so its only multiple within is zero.
  constexpr int kMostPlaces = 18;
  constexpr std::int64_t kHalfOfNextUnit = 5'000'000'000'000'000'000;
  if (digits->range.low >= 0) return n;
  b.require_small_int(ne(digits, -kMostPlaces - 1) | (magnitude(n) <= kHalfOfNextUnit));
  const Value is_beyond = digits < -kMostPlaces;
  const Value unit = integer_power(like(n, 10), -min(max(digits, -kMostPlaces), 0));
  const auto [below, rest] = floor_divide(select(is_beyond, 0, n), unit);
  const Value rounds_up = 2 * rest + (below & 1) > unit;
  return checked_product(b, below + cast(rounds_up, DType::Int64), unit);
}

Value modular_power(Builder& b, Value base, Value exponent, Value modulus) {
  b.require(ne(modulus, 0), "ValueError", "pow() 3rd argument cannot be 0");
  b.branch(exponent >= 0, Object::none, [&] {
    b.require(eq(greatest_common_divisor(base, modulus), 1), "ValueError",
              "base is not invertible for the given modulus");
    return Object::none();
  });
  return call(MathFunction::ModularPower, {base, exponent, modulus});
}

Value bit_length(Value n) {
  Value smeared = magnitude(n);
  for (int distance = 1; distance < kLastBit; distance *= 2) smeared = smeared | (smeared >> distance);
  return cast(apply(Op::CountBits, smeared), DType::Int64);
}

}  // namespace plait::library
