// Twice the precision of a float, as a sum of two: Dekker, "A floating-point technique for extending the
// available precision" (1971).
#pragma once

#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {

/// Finite, and far enough from the ends of the range that neither part overflows or underflows; `Scaled` has
/// no such limit. A part that is never used costs nothing, since expressions are evaluated on demand.
struct Twofold {
  Value high;  ///< The number, rounded.
  Value low;

  Twofold(Value number) : high(number), low(like(number, 0)) {}
  Twofold(Value rounded, Value rest) : high(rounded), low(rest) {}
};

/// In the dtype of `model`.
Twofold constant(Value model, Constant number);

/// The exact sum, more cheaply than by `+`, if `large` is zero or no smaller than `small`.
Twofold ordered_sum(Value large, Value small);

// The sum or product of two floats is exact. The error of any other sum is relative to its operands.
Twofold operator-(Twofold a);
Twofold operator+(Twofold a, Twofold b);
Twofold operator-(Twofold a, Twofold b);
Twofold operator*(Twofold a, Twofold b);
Twofold operator/(Twofold a, Twofold b);
Twofold square(Twofold a);
Twofold square_root(Twofold a);

/// For a factor that rounds nothing: zero or a power of two, of either sign.
Twofold times_exactly(Twofold a, Value factor);
Twofold select(Value condition, Twofold a, Twofold b);
inline Twofold negate_if(Value condition, Twofold a) { return select(condition, -a, a); }

/// `x + cubic x^3 + x^5 tail(x^2)`, of which only the last term has the error of a float.
Twofold odd_series(Twofold x, Twofold cubic, const Table<double>& tail);

}  // namespace plait::shaders::mathematics
