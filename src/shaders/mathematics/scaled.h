// Twofold numbers with an exponent of their own. Nothing overflows or underflows until the result is rounded,
// so a formula can be written as the textbook has it.
#pragma once

#include "shaders/mathematics/twofold.h"

namespace plait::shaders::mathematics {

/// `mantissa * 2^exponent`. Zeros and infinities keep their sign, and are just very small and very large: see
/// `kInfiniteExponent`.
struct Scaled {
  Twofold mantissa;  ///< Within a small factor of 1 or -1, or NaN.
  Value exponent;

  Scaled(Twofold near_one, Value power) : mantissa(near_one), exponent(power) {}
  /// Leaves the size of the mantissa's high part in [1, 2).
  explicit Scaled(Twofold number);
};

Value rounded(Scaled a);
/// For a number that is not large.
Twofold unscaled(Scaled a);
/// With the size of the mantissa's high part in [1, 2).
Scaled normalized(Scaled a);

/// `a * 2^places`.
inline Scaled shifted(Scaled a, auto places) { return {a.mantissa, a.exponent + places}; }

inline Scaled operator-(Scaled a) { return {-a.mantissa, a.exponent}; }
Scaled operator+(Scaled a, Scaled b);
inline Scaled operator-(Scaled a, Scaled b) { return a + -b; }
inline Scaled operator*(Scaled a, Scaled b) { return {a.mantissa * b.mantissa, a.exponent + b.exponent}; }
inline Scaled operator/(Scaled a, Scaled b) { return {a.mantissa / b.mantissa, a.exponent - b.exponent}; }
inline Scaled square(Scaled a) { return a * a; }
Scaled square_root(Scaled a);
Scaled select(Value condition, Scaled a, Scaled b);

inline Scaled one_like(Value model) { return {like(model, 1), model.pool().integer(0, DType::Int32)}; }

}  // namespace plait::shaders::mathematics
