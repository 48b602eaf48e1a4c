// The steps that means, spreads and norms have in common.
#pragma once

#include "library/numpy/reductions.h"

namespace plait::library {

inline constexpr std::string_view kMeanSignature = "a, axis=, dtype=, out=, keepdims=, *, where=";
inline constexpr std::string_view kSpreadSignature =
    "a, axis=, dtype=, out=, ddof=, keepdims=, *, where=, mean=, correction=";

/// The dtype in which statistics of an operand are taken.
DType inexact_dtype(const Object& a);
/// In the operand's own dtype.
Object sum_of(Builder& b, const Object& a, const Grouping& grouping);
Object squared_magnitudes(Builder& b, const Object& a);
/// The quotient, in the dtype of the totals.
Object divided(Builder& b, const Object& totals, const Object& counts);

/// What the arguments of `kSpreadSignature` make of a variance.
class Spread {
 public:
  Spread(Builder& b, const Arguments& args, Object a);

  /// Of each element from the `mean=` of the call, or else from that of its group.
  [[nodiscard]] Object deviations(const Grouping& grouping,
                                  const std::function<Object(const Grouping&)>& mean) const;
  /// The degrees of freedom in groups of these sizes. They may be negative.
  [[nodiscard]] Object freedom(const Object& sizes) const;

 private:
  Builder& b_;
  const Arguments& args_;
  Object a_;
  Object ddof_;
};

}  // namespace plait::library
