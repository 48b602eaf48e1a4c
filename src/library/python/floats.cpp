#include "library/python/floats.h"

#include "library/formulas.h"
#include "support/error.h"

namespace plait::library {
namespace {

using ir::MathFunction;
using syntax::BinaryOperator;

/// From this version on, a real operand is not made complex first, so that it adds no zeros and makes no
/// NaNs.
constexpr int kMixedArithmeticVersion = 314;

Value complex_divide(Value x, Value y) {
  const auto [numerator, denominator] = complex_quotient(x, y);
  return complex(real(numerator) / denominator, imag(numerator) / denominator);
}

/// CPython multiplies for whole exponents up to this.
constexpr int kMaxMultipliedExponent = 100;

Value complex_whole_power(Builder& b, Value base, Value exponent) {
  const Value count = absolute(exponent);
  Value power = like(base, 1);
  const Value is_bounded = is_finite(base);
  for (int bit = 1; bit <= kMaxMultipliedExponent; bit *= 2, base = base * base) {
    power = select(ne(count & bit, 0), power * base, power);
  }
  // In later versions a product that overflows stays infinite, and does not turn into NaNs.
  const bool keeps_infinities = b.host().python_version() >= kMixedArithmeticVersion;
  const Value overflows = b.pool().boolean(keeps_infinities) & is_bounded & ~is_finite(power);
  b.require(~overflows | (exponent < 0), "OverflowError", "complex exponentiation");
  b.require((exponent >= 0) | ne(power, 0), "ZeroDivisionError", "0.0 to a negative or complex power");
  return select(exponent < 0, select(overflows, 0, complex_divide(like(base, 1), power)), power);
}

Value complex_polar_power(Builder& b, Value base, Value exponent) {
  const Value modulus = call(MathFunction::Hypot, {real(base), imag(base)});
  const Value angle = call(MathFunction::Atan2, {imag(base), real(base)});
  const Value is_real = eq(imag(exponent), 0);
  Value length = call(MathFunction::Pow, {modulus, real(exponent)});
  Value phase = angle * real(exponent);
  length = select(is_real, length, length / call(MathFunction::Exp, {angle * imag(exponent)}));
  phase = select(is_real, phase, phase + imag(exponent) * call(MathFunction::Log, {modulus}));
  // CPython reports the domain error of an infinite phase in the same words.
  const Value is_defined = select(eq(base, 0), is_real & ~(real(exponent) < 0), ~is_infinite(phase));
  b.require(is_defined, "ZeroDivisionError", "0.0 to a negative or complex power");
  return select(
      eq(base, 0), 0,
      complex(length * call(MathFunction::Cos, {phase}), length * call(MathFunction::Sin, {phase})));
}

Value complex_power(Builder& b, Value base, Value exponent) {
  const Value count = real(exponent);
  const Value multiplies =
      eq(imag(exponent), 0) & is_whole(count) & (absolute(count) <= kMaxMultipliedExponent);
  const Object power = b.branch(
      multiplies, [&] { return Object::number(complex_whole_power(b, base, cast(count, DType::Int64))); },
      [&] { return Object::number(complex_polar_power(b, base, exponent)); });
  b.require(~is_infinite(power.value()), "OverflowError", "complex exponentiation");
  return power.value();
}

Object real_power(Builder& b, Value base, Value exponent) {
  const auto real_result = [&] {
    b.require(ne(base, 0) | ~(exponent < 0) | is_infinite(exponent), "ZeroDivisionError",
              "0.0 cannot be raised to a negative power");
    const Value power = float_power(base, exponent);
    // Roots and their reciprocals stay in range, even for the least subnormal.
    const bool is_root = exponent.real() >= -0.5 && exponent.real() <= 1;
    if (!is_root) {
      b.require(~(is_infinite(power) & is_finite(base) & is_finite(exponent)), "OverflowError",
                "(34, 'Numerical result out of range')");
    }
    return Object::number(power);
  };
  // A result that may be complex doubles the code that uses it, so it is worth some effort to rule that out.
  if (is_never_negative(base) || b.known(base >= 0).equals(1) || b.known(base > 0).equals(1) ||
      b.known(base <= 0).equals(0)) {
    return real_result();
  }
  const Value is_complex = (base < 0) & is_finite(base) & ~is_whole(exponent) & is_finite(exponent);
  if (!b.known(is_complex).is(Op::Constant) && b.host().keeps_powers_real()) {
    b.refuse_unless(~is_complex, "a negative number is raised to a fractional power");
    return real_result();
  }
  return b.branch(~is_complex, real_result, [&] {
    const Value power =
        complex_polar_power(b, cast(base, DType::Complex128), cast(exponent, DType::Complex128));
    b.require(~is_infinite(power), "OverflowError", "complex exponentiation");
    return Object::number(power);
  });
}

}  // namespace

Object float_binary(Builder& b, BinaryOperator op, Value x, Value y) {
  const auto require_divisor = [&](std::string_view message) {
    b.require(ne(y, 0), "ZeroDivisionError", message);
  };
  switch (op) {
    case BinaryOperator::Add: return Object::number(x + y);
    case BinaryOperator::Sub: return Object::number(x - y);
    case BinaryOperator::Mult: return Object::number(x * y);
    case BinaryOperator::Div: require_divisor("float division by zero"); return Object::number(x / y);
    case BinaryOperator::FloorDiv:
      require_divisor("float floor division by zero");
      return Object::number(floor_divide(x, y).first);
    case BinaryOperator::Mod:
      require_divisor("float modulo by zero");
      return Object::number(floor_divide(x, y).second);
    case BinaryOperator::Pow: return real_power(b, x, y);
    default: internal_error("an operator that floats do not have");
  }
}

Value complex_binary(Builder& b, BinaryOperator op, Value x, Value y) {
  const bool mixes = b.host().python_version() >= kMixedArithmeticVersion;
  const bool real_x = mixes && is_float(x.dtype());
  const bool real_y = mixes && is_float(y.dtype());
  const Value z = cast(x, DType::Complex128);
  const Value w = cast(y, DType::Complex128);
  // The zero that leaves any other as it is when added is the negative one.
  const auto addend = [](Value number, bool is_real) {
    return is_real ? complex(real(number), like(real(number), -0.0)) : number;
  };
  switch (op) {
    case BinaryOperator::Add: return addend(z, real_x) + addend(w, real_y);
    case BinaryOperator::Sub: return addend(z, real_x) - w;
    case BinaryOperator::Mult:
      if (real_x) return complex(x * real(w), x * imag(w));
      return real_y ? complex(real(z) * y, imag(z) * y) : z * w;
    case BinaryOperator::Div:
      b.require(ne(w, 0), "ZeroDivisionError", "complex division by zero");
      if (real_x) return real_over_complex(x, w);
      return real_y ? complex(real(z) / y, imag(z) / y) : complex_divide(z, w);
    case BinaryOperator::Pow: return complex_power(b, z, w);
    default: internal_error("an operator that complex numbers do not have");
  }
}

Value number_in(Builder& b, const Object& object) {
  if (object.is(Kind::Enumerator) && is_integer(object.dtype())) return b.integer(object.type.big);
  if (object.is(Kind::None) || object.is_sequence()) {
    b.raise("TypeError", "must be a number, not ", type_name(object));
  }
  if (!object.is_scalar() && !object.is(Kind::Array)) {
    refuse("a ", type_name(object), " is converted to a number");
  }
  if (object.rank() > 0) b.raise("TypeError", "only 0-dimensional arrays can be converted to Python scalars");
  return b.evaluate(object.at({}));
}

Value float_of(Builder& b, const Object& object) {
  if (object.is(Kind::BigInt)) return b.pool().integer(object.type.big, DType::Float64);
  const Value number = number_in(b, object);
  // A complex NumPy scalar gives its real part.
  if (is_complex(number.dtype()) && !object.is(Kind::Scalar)) {
    b.raise("TypeError", "must be real number, not complex");
  }
  return cast(number, DType::Float64);
}

Value is_exact_as_float(Value n) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 53;
  return (n >= -kLimit) & (n <= kLimit);
}

}  // namespace plait::library
