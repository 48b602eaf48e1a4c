// What each `Reduction` means, as a monoid on a few values.
#pragma once

#include "ir/value.h"

namespace plait::ir {

struct Accumulator {
  Reduction reduction;
  DType dtype;  ///< Of the values that are reduced.

  static Accumulator of(Value reduce) { return {reduction_of(reduce), reduce[0].dtype()}; }

  /// The state of no values.
  [[nodiscard]] Values identity(Pool& pool) const;
  /// The state of one value.
  [[nodiscard]] Values single(Value value, Value position) const;
  /// Associative and commutative, but for rounding and the signs of zeros.
  [[nodiscard]] Values combine(const Values& a, const Values& b) const;
  /// As `combine`, and cheaper, where every position in `b` follows those in `a`.
  [[nodiscard]] Values extend(const Values& a, const Values& b) const;
  [[nodiscard]] Value result(const Values& state) const;

  /// What may stand in for this accumulator over a short run of values.
  [[nodiscard]] Accumulator for_short_runs() const {
    return {reduction == Reduction::PairwiseSum ? Reduction::Sum : reduction, dtype};
  }
  [[nodiscard]] bool finds_position() const {
    return reduction == Reduction::ArgMinimum || reduction == Reduction::ArgMaximum;
  }
};

}  // namespace plait::ir
