#include "library/formulas.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "ir/norm.h"

namespace plait::library {
namespace {

using ir::MathFunction;

// The layout of a float64.
constexpr int kFractionBits = 52;
constexpr int kExponentBias = 1023;
constexpr int kExponentMask = 0x7FF;

bool was_integer(Value x) { return x.is(Op::Convert) && !is_float(x[0].dtype()); }

/// Requires: the int64 `exponent` is that of a normal float64.
Value power_of_two(Value exponent) {
  return bitcast((exponent + kExponentBias) << kFractionBits, DType::Float64);
}

ValuePair floor_divide_integers(Value a, Value b) {
  if (const auto divisor = b.integer();
      divisor > 0 && std::has_single_bit(static_cast<std::uint64_t>(*divisor))) {
    return {a >> std::countr_zero(static_cast<std::uint64_t>(*divisor)), a & (*divisor - 1)};
  }
  if (b->range.low < 0) {
    const Value rest = a % b;
    const Value rounded_up = ne(rest, 0) & ((rest ^ b) < 0);
    return {a / b - cast(rounded_up, a.dtype()), select(rounded_up, rest + b, rest)};
  }
  // Each `max` is there for the range that it gives to the results.
  b = max(b, 1);
  const Value rest = a % b;
  return {a / b - cast(rest < 0, a.dtype()), max(select(rest < 0, rest + b, rest), 0)};
}

/// The steps are those of CPython and NumPy, so that the roundings are too.
ValuePair floor_divide_floats(Value a, Value b) {
  const Value zero = like(a, 0);
  const Value rest = float_remainder(a, b);
  const Value rounded_up = ne(rest, 0) & ((b < 0) ^ (rest < 0));
  const Value nearly_whole = select(rounded_up, (a - rest) / b - 1, (a - rest) / b);
  const Value below = round_by(Op::Floor, nearly_whole);
  const Value whole = select(nearly_whole - below > 0.5, below + 1, below);
  return {select(eq(b, 0), a / b, select(eq(nearly_whole, 0), copy_sign(zero, a / b), whole)),
          select(eq(rest, 0), copy_sign(zero, b), select(rounded_up, rest + b, rest))};
}

bool is_never_minus_zero(Value x) { return x.real() > 0 || x.is(Op::Absolute) || was_integer(x); }

/// `x` to a whole or half-integer power, where `x` is neither -0 nor -inf if the power is not whole.
Value raise(Value x, double exponent) {
  if (exponent == 0) return like(x, 1);
  if (exponent == 0.5) return square_root(x);
  if (exponent == -0.5 || exponent == -1) return 1 / raise(x, -exponent);
  // The reciprocal of the positive power would be zero where the result is subnormal.
  if (exponent == -1.5) return raise(1 / x, 1.5);
  if (exponent < 0) return 1 / x / raise(x, -exponent - 1);
  const auto whole = static_cast<std::uint64_t>(exponent);
  const Value product = repeated_product(x, whole, std::multiplies());
  return exponent == std::floor(exponent) ? product : product * square_root(x);
}

/// A bound on the relative error of `raise`, in roundings.
double roundings_in_power(double exponent) {
  if (exponent < 0) return exponent >= -1.5 ? 3.5 : roundings_in_power(-exponent - 1) + 2;
  return exponent == std::floor(exponent) ? exponent - 1 : exponent + 0.5;
}

}  // namespace

Value round_by(Op rounding, Value x) { return is_float(x.dtype()) ? apply(rounding, x) : x; }

Value absolute(Value x) {
  if (is_complex(x.dtype())) return ir::euclidean_norm({real(x), imag(x)});
  if (is_float(x.dtype())) return apply(Op::Absolute, x);
  return x->range.low >= 0 ? x : max(x, -x);
}

Value is_infinite(Value x) {
  if (is_complex(x.dtype())) return is_infinite(real(x)) | is_infinite(imag(x));
  return is_float(x.dtype()) ? eq(absolute(x), HUGE_VAL) : x.pool().boolean(false);
}

Value is_finite(Value x) {
  if (is_complex(x.dtype())) return is_finite(real(x)) & is_finite(imag(x));
  return is_float(x.dtype()) ? absolute(x) < HUGE_VAL : x.pool().boolean(true);
}

Value conjugate(Value z) { return is_complex(z.dtype()) ? complex(real(z), -imag(z)) : z; }

Value is_whole(Value x) { return was_integer(x) ? x.pool().boolean(true) : eq(round_by(Op::Floor, x), x); }

bool is_never_negative(Value x) {
  constexpr int kMaxVisits = 64;
  int visits = 0;
  const std::function<bool(Value)> holds = [&](Value value) {
    if (!is_float(value.dtype())) return value->range.low >= 0;
    if (++visits > kMaxVisits) return false;
    switch (value->op) {
      case Op::Constant: return *value.real() >= 0;
      case Op::Absolute:
      case Op::SquareRoot: return true;
      case Op::Convert: return holds(value[0]);
      case Op::Add: return holds(value[0]) && holds(value[1]);
      case Op::Multiply: return value[0] == value[1] || (holds(value[0]) && holds(value[1]));
      case Op::Divide: return holds(value[0]) && holds(value[1]) && is_never_minus_zero(value[1]);
      case Op::Select: return holds(value[1]) && holds(value[2]);
      case Op::Call: return static_cast<MathFunction>(value->payload) == MathFunction::Exp;
      default: return false;
    }
  };
  return holds(x);
}

Value magnitude(Value n) {
  return cast(is_signed(n.dtype()) ? absolute(cast(n, DType::Int64)) : n, DType::UInt64);
}

Value greatest_common_divisor(Value a, Value b) {
  return call(MathFunction::Gcd, {magnitude(a), magnitude(b)});
}

Value least_common_multiple(Value a, Value b) {
  return magnitude(a) / max(greatest_common_divisor(a, b), 1) * magnitude(b);
}

ValuePair floor_divide(Value a, Value b) {
  return is_float(a.dtype()) ? floor_divide_floats(a, b) : floor_divide_integers(a, b);
}

Value float_remainder(Value a, Value b) {
  // Every step is exact for a power of two, as in `x % 1`.
  int exponent = 0;
  const bool is_exact = b.real() >= 1 && std::frexp(*b.real(), &exponent) == 0.5;
  return is_exact ? copy_sign(a - round_by(Op::Truncate, a / b) * b, a) : call(MathFunction::Fmod, {a, b});
}

ValuePair complex_quotient(Value a, Value b) {
  const Value is_wide = absolute(real(b)) >= absolute(imag(b));
  const Value major = select(is_wide, real(b), imag(b));
  const Value minor = select(is_wide, imag(b), real(b));
  const Value ratio = minor / major;
  const Value x = real(a);
  const Value y = imag(a);
  return {
      complex(select(is_wide, x + y * ratio, x * ratio + y), select(is_wide, y - x * ratio, y * ratio - x)),
      major + minor * ratio};
}

Value real_over_complex(Value x, Value y) {
  const Value is_wide = absolute(real(y)) >= absolute(imag(y));
  const Value major = select(is_wide, real(y), imag(y));
  const Value minor = select(is_wide, imag(y), real(y));
  const Value ratio = minor / major;
  const Value denominator = major + minor * ratio;
  return complex(select(is_wide, x, x * ratio) / denominator, -select(is_wide, x * ratio, x) / denominator);
}

Value scale_by_power_of_two(Value x, Value exponent) {
  constexpr int kHighest = kExponentBias;
  constexpr int kLowest = 1 - kExponentBias;
  Value wide = cast(x, DType::Float64);
  Value rest = cast(exponent, DType::Int64);
  // A step down stops short of the subnormals for any result that is not zero, so only the last one rounds.
  for (int step = 0; step < (x.dtype() == DType::Float64 ? 2 : 0); ++step) {
    const Value part =
        select(rest > kHighest, kHighest, select(rest < kLowest, kLowest + kFractionBits + 1, like(rest, 0)));
    if (part.equals(0)) break;
    wide = wide * power_of_two(part);
    rest = rest - part;
  }
  return cast(wide * power_of_two(min(max(rest, kLowest), kHighest)), x.dtype());
}

ValuePair split_exponent(Value x) {
  constexpr int kLift = 64;
  const Value wide = cast(x, DType::Float64);
  const Value is_subnormal = absolute(wide) < 0x1p-1022;
  const Value bits = bitcast(select(is_subnormal, wide * std::ldexp(1.0, kLift), wide), DType::Int64);
  const Value exponent = ((bits >> kFractionBits) & kExponentMask) - (kExponentBias - 1);
  const Value fraction = bitcast(bits - (exponent << kFractionBits), DType::Float64);
  const Value is_ordinary = is_finite(x) & ne(x, 0);
  return {select(is_ordinary, cast(fraction, x.dtype()), x),
          cast(select(is_ordinary, select(is_subnormal, exponent - kLift, exponent), 0), DType::Int32)};
}

ValuePair split_fraction(Value x) {
  const Value whole = round_by(Op::Truncate, x);
  return {copy_sign(select(is_infinite(x), 0, x - whole), x), whole};
}

Value to_degrees(Value radians) { return radians * (180 / like(radians, std::numbers::pi)); }

Value to_radians(Value degrees) { return degrees * (like(degrees, std::numbers::pi) / 180); }

Value repeated_product(Value base, std::uint64_t count, const std::function<Value(Value, Value)>& times) {
  if (count == 1) return base;
  const Value half = repeated_product(base, count / 2, times);
  const Value square = times(half, half);
  return count % 2 == 0 ? square : times(square, base);
}

Value integer_power(Value base, Value exponent) {
  if (const auto count = exponent.integer()) {
    return *count <= 0 ? like(base, 1)
                       : repeated_product(base, static_cast<std::uint64_t>(*count), std::multiplies());
  }
  if (base.equals(2)) return select(exponent < bits_of(base.dtype()), 1 << exponent, 0);
  return cast(call(MathFunction::Pow, {cast(base, DType::UInt64), cast(exponent, DType::UInt64)}),
              base.dtype());
}

Value float_power(Value base, Value exponent) {
  // With half a unit for the last rounding and half for the library's, four roundings are within 4 ULP.
  constexpr double kMaxRoundings = 4;
  constexpr double kMaxWidenedExponent = 16;
  const auto power = exponent.real();
  if (power && base.real()) return like(base, std::pow(*base.real(), *power));

  const bool is_simple =
      power && std::fabs(*power) <= kMaxWidenedExponent && 2 * *power == std::floor(2 * *power);
  const bool widens = is_simple && roundings_in_power(*power) > kMaxRoundings;
  if (!is_simple || (widens && base.dtype() == DType::Float64)) {
    return call(MathFunction::Pow, {base, exponent});
  }
  // Unlike a square root, `pow` ignores the sign of zero and of infinity.
  if (*power != std::floor(*power)) base = select(eq(base, -HUGE_VAL), HUGE_VAL, base + 0.0);
  return cast(raise(cast(base, widens ? DType::Float64 : base.dtype()), *power), base.dtype());
}

}  // namespace plait::library
