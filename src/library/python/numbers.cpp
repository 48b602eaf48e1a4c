#include "library/python/numbers.h"

#include <cmath>

#include "library/formulas.h"
#include "library/python/floats.h"
#include "library/python/integers.h"
#include "library/python/operands.h"
#include "support/error.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;
using syntax::CompareOperator;
using syntax::UnaryOperator;

bool is_defined(BinaryOperator op, const Object& operand) {
  switch (op) {
    case BinaryOperator::Add:
    case BinaryOperator::Sub:
    case BinaryOperator::Mult:
    case BinaryOperator::Div:
    case BinaryOperator::Pow: return true;
    case BinaryOperator::FloorDiv:
    case BinaryOperator::Mod: return !is_complex(operand.dtype());
    case BinaryOperator::MatMult: return false;
    default: return !is_inexact(operand.dtype());
  }
}

int sign_of(Wide number) { return static_cast<int>(number > 0) - static_cast<int>(number < 0); }

/// Two floats that compare as an int and a float do. Rounding the int decides all but a tie.
ValuePair comparable_with_float(Builder& b, const Object& integer, Value x) {
  const Value rounded = float_of(b, integer);
  Value excess;
  if (const auto constant = integer.constant()) {
    const double nearest = *rounded.real();
    const int sign = nearest >= 0x1p127 ? -1 : sign_of(*constant - static_cast<Wide>(nearest));
    if (sign == 0) return {rounded, x};
    excess = like(x, sign);
  } else {
    const Value n = small_int(integer);
    if (is_exact_as_float(n).equals(1) || (absolute(x) < 0x1p53).equals(1)) return {rounded, x};
    excess = select(x >= 0x1p63, -1, cast(n - cast(x, DType::Int64), DType::Float64));
  }
  return {select(eq(rounded, x), excess, rounded), select(eq(rounded, x), 0, x)};
}

/// Two values of one dtype that compare as two real numbers do.
ValuePair comparable(Builder& b, const Object& left, const Object& right) {
  if (is_float(left.dtype()) && is_float(right.dtype())) return {left.value(), right.value()};
  if (is_float(right.dtype())) return comparable_with_float(b, left, right.value());
  if (is_float(left.dtype())) {
    const auto [second, first] = comparable_with_float(b, right, left.value());
    return {first, second};
  }
  if (!left.is(Kind::BigInt) && !right.is(Kind::BigInt)) return {small_int(left), small_int(right)};
  // Beside an int outside int64, any within is as good as zero.
  const Wide x = left.constant().value_or(0);
  const Wide y = right.constant().value_or(0);
  return {b.integer(x > y ? 1 : 0), b.integer(y > x ? 1 : 0)};
}

Value are_equal(Builder& b, const Object& left, const Object& right) {
  const auto real_part = [](const Object& z) {
    return is_complex(z.dtype()) ? Object::number(real(z.value())) : z;
  };
  const auto imaginary_part = [&](const Object& z) {
    return is_complex(z.dtype()) ? imag(z.value()) : b.pool().real(0);
  };
  const auto [x, y] = comparable(b, real_part(left), real_part(right));
  return eq(x, y) & eq(imaginary_part(left), imaginary_part(right));
}

}  // namespace

Object number_unary(Builder& b, UnaryOperator op, const Object& operand) {
  if (!is_inexact(operand.dtype())) {
    // `~n` is `-1 - n`.
    const Object start = Object::number(b.integer(op == UnaryOperator::Invert ? -1 : 0));
    return integer_binary(b, op == UnaryOperator::UAdd ? BinaryOperator::Add : BinaryOperator::Sub, start,
                          operand);
  }
  if (op == UnaryOperator::Invert) {
    b.raise("TypeError", "bad operand type for unary ~: '", type_name(operand), "'");
  }
  return op == UnaryOperator::UAdd ? operand : Object::number(-operand.value());
}

Object number_binary(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  if (!is_defined(op, left) || !is_defined(op, right)) {
    b.raise("TypeError", "unsupported operand type(s) for ", spelling(op), ": '", type_name(left), "' and '",
            type_name(right), "'");
  }
  if (!is_inexact(left.dtype()) && !is_inexact(right.dtype())) return integer_binary(b, op, left, right);
  const Value x = is_complex(left.dtype()) ? left.value() : float_of(b, left);
  const Value y = is_complex(right.dtype()) ? right.value() : float_of(b, right);
  return is_float(x.dtype()) && is_float(y.dtype()) ? float_binary(b, op, x, y)
                                                    : Object::number(complex_binary(b, op, x, y));
}

Object number_compare(Builder& b, CompareOperator op, const Object& left, const Object& right) {
  if (op == CompareOperator::Eq) return Object::number(are_equal(b, left, right));
  if (op == CompareOperator::NotEq) return Object::number(~are_equal(b, left, right));
  if (is_complex(left.dtype()) || is_complex(right.dtype())) {
    b.raise("TypeError", "'", spelling(op), "' not supported between instances of '", type_name(left),
            "' and '", type_name(right), "'");
  }
  const auto [x, y] = comparable(b, left, right);
  switch (op) {
    case CompareOperator::Lt: return Object::number(x < y);
    case CompareOperator::LtE: return Object::number(x <= y);
    case CompareOperator::Gt: return Object::number(x > y);
    case CompareOperator::GtE: return Object::number(x >= y);
    default: internal_error("an operator that does not compare numbers");
  }
}

}  // namespace plait::library
