// The functions for which ONNX has no operator, or ONNX Runtime no kernel in float64. None is computed in
// less precision than it was asked for.
#include <cmath>
#include <numbers>

#include "ir/arithmetic.h"
#include "ir/norm.h"
#include "library/formulas.h"
#include "onnx/formulas/idioms.h"

namespace plait::onnx {
namespace {

using namespace ir;
using enum MathFunction;
using library::absolute;
using library::copy_sign;
using library::is_finite;
using library::square_root;
using std::numbers::inv_sqrtpi;
using std::numbers::ln2;
using std::numbers::pi;

/// Beyond this, 1 is lost beside a number's square.
constexpr double kLarge = 0x1p28;

Value of(MathFunction function, Value x) { return call(function, {x}); }

/// Kahan's corrections for the rounding of `1 + x` and of `exp(x)`.
Value log1p(Value x) {
  const Value sum = 1 + x;
  return select(eq(sum, 1) | eq(sum, HUGE_VAL), x, of(Log, sum) * (x / (sum - 1)));
}

Value expm1(Value x) {
  const Value power = of(Exp, x);
  return select(eq(power, 1), x, select(absolute(x) < 1, (power - 1) * (x / of(Log, power)), power - 1));
}

/// Exact for the powers of the base.
Value logarithm(Value x, double base) {
  const Value rough = of(Log, x) / std::log(base);
  const Value whole = apply(Op::RoundEven, rough);
  return select(eq(call(Pow, {like(x, base), whole}), x), whole, rough);
}

Value cube_root(Value x) {
  const Value rough = call(Pow, {absolute(x), like(x, 1.0 / 3)});
  const Value refined = rough - (rough - absolute(x) / (rough * rough)) / 3;
  return copy_sign(select(is_finite(refined), refined, rough), x);
}

/// The float32 angle, and then the angle by which that is off, which is as good as its own tangent.
Value arc_tangent(Value y, Value x) {
  const Value greater = max(absolute(x), absolute(y));
  const Value lesser = min(absolute(x), absolute(y));
  const Value slope = select(eq(lesser, greater), cast(greater > 0, x.dtype()), lesser / greater);
  const Value rough = cast(of(Atan, cast(slope, DType::Float32)), x.dtype());
  const Value angle = rough + (slope - of(Tan, rough)) / (1 + slope * of(Tan, rough));
  const Value in_quadrant = select(absolute(y) > absolute(x), pi / 2 - angle, angle);
  return copy_sign(select(is_negative(x), pi - in_quadrant, in_quadrant), y);
}

/// Half of `exp(size)`, for where the whole would overflow.
Value half_exp(Value size) { return 0.5 * of(Exp, size / 2) * of(Exp, size / 2); }

Value hyperbolic_sine(Value x) {
  const Value grown = expm1(absolute(x));
  return copy_sign(select(grown > kLarge, half_exp(absolute(x)), 0.5 * (grown + grown / (grown + 1))), x);
}

Value hyperbolic_cosine(Value x) {
  const Value power = of(Exp, absolute(x));
  return select(power > kLarge, half_exp(absolute(x)), 0.5 * (power + 1 / power));
}

Value area_sine(Value x) {
  const Value size = absolute(x);
  const Value moderate = log1p(size + size * size / (1 + square_root(1 + size * size)));
  return copy_sign(select(size > kLarge, of(Log, size) + ln2, moderate), x);
}

Value area_cosine(Value x) {
  const Value moderate = log1p(x - 1 + square_root(x - 1) * square_root(x + 1));
  return select(x > kLarge, of(Log, x) + ln2, moderate);
}

/// A series for `erf` of a small number, and a continued fraction for `erfc` of a large one (Abramowitz and
/// Stegun, 7.1.6 and the even part of 7.1.14).
Value error_function(Value x, bool complement) {
  constexpr double kCrossover = 1.5;
  constexpr double kUnderflows = 30;
  constexpr int kTerms = 24;
  constexpr int kLevels = 44;
  const Value size = min(absolute(x), kUnderflows);
  const Value square = size * size;
  // The square of a few leading bits is exact.
  const Value head = apply(Op::Floor, size * 64) / 64;
  const Value bell = inv_sqrtpi * of(Exp, -head * head) * of(Exp, (head - size) * (head + size));
  Value series = like(x, 1);
  for (int n = kTerms; n > 0; --n) series = 1 + series * square / (n + 0.5);
  Value fraction = square + (2 * kLevels + 0.5);
  for (int n = kLevels; n > 0; --n) fraction = square + (2 * n - 1.5) - n * (n - 0.5) / fraction;
  const Value within = 2 * x * bell * series;
  const Value beyond = size * bell / fraction;
  if (!complement) return select(size < kCrossover, within, copy_sign(1 - beyond, x));
  return select(size < kCrossover, 1 - within, select(x < 0, 2 - beyond, beyond));
}

Value expand_real(MathFunction function, Value x, Value y) {
  switch (function) {
    case Exp2: return call(Pow, {like(x, 2), x});
    case Expm1: return expm1(x);
    case Log2: return logarithm(x, 2);
    case Log10: return logarithm(x, 10);
    case Log1p: return log1p(x);
    case Cbrt: return cube_root(x);
    case Tan: return of(Sin, x) / of(Cos, x);
    case Asin: return arc_tangent(x, square_root((1 - x) * (1 + x)));
    case Acos: return arc_tangent(square_root((1 - x) * (1 + x)), x);
    case Atan: return arc_tangent(x, like(x, 1));
    case Atan2: return arc_tangent(x, y);
    case Sinh: return hyperbolic_sine(x);
    case Cosh: return hyperbolic_cosine(x);
    case Asinh: return area_sine(x);
    case Acosh: return area_cosine(x);
    case Atanh: return copy_sign(0.5 * log1p(2 * absolute(x) / (1 - absolute(x))), x);
    case Erf: return error_function(x, false);
    case Erfc: return error_function(x, true);
    case Hypot: return euclidean_norm({x, y});
    default: return {};
  }
}

/// `scale * factor`, which is zero with the factor even if the scale is infinite.
Value scaled(Value scale, Value factor) {
  return select(eq(factor, 0), factor * copy_sign(like(scale, 1), scale), scale * factor);
}

Value complex_root(Value z) {
  const Value greater = square_root(absolute(real(z)) / 2 + absolute(z) / 2);
  const Value lesser = select(
      eq(greater, 0), 0, select(eq(absolute(imag(z)), HUGE_VAL), HUGE_VAL, absolute(imag(z)) / greater / 2));
  const Value is_left = real(z) < 0;
  return complex(select(is_left, lesser, greater), copy_sign(select(is_left, greater, lesser), imag(z)));
}

Value expand_complex(MathFunction function, Value z, Value w) {
  const Value x = real(z);
  const Value y = imag(z);
  switch (function) {
    case Exp: return complex(of(Exp, x) * of(Cos, y), scaled(of(Exp, x), of(Sin, y)));
    case Log: return complex(of(Log, absolute(z)), call(Atan2, {y, x}));
    case Sqrt: return complex_root(z);
    case Pow: return select(eq(w, 0), 1, select(eq(z, 0) & (real(w) > 0), 0, of(Exp, w * of(Log, z))));
    case Sin: return complex(scaled(of(Cosh, y), of(Sin, x)), of(Cos, x) * of(Sinh, y));
    case Cos: return complex(of(Cos, x) * of(Cosh, y), -scaled(of(Sinh, y), of(Sin, x)));
    case Sinh: return complex(of(Sinh, x) * of(Cos, y), scaled(of(Cosh, x), of(Sin, y)));
    case Cosh: return complex(of(Cosh, x) * of(Cos, y), scaled(of(Sinh, x), of(Sin, y)));
    default: return {};
  }
}

}  // namespace

Value expand_call(Value call) {
  const DType dtype = call.dtype();
  if (!is_inexact(dtype)) return {};
  const auto function = static_cast<MathFunction>(call->payload);
  const DType wide = is_complex(dtype) ? DType::Complex128 : DType::Float64;
  const Value first = cast(call[0], wide);
  const Value last = cast(call->operands.back(), wide);
  const Value result =
      is_complex(dtype) ? expand_complex(function, first, last) : expand_real(function, first, last);
  return result ? cast(result, dtype) : Value();
}

}  // namespace plait::onnx
