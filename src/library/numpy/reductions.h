// Reducing some axes of an array, for the routines that are written in terms of that.
#pragma once

#include <functional>
#include <optional>

#include "library/numpy/arrays.h"

namespace plait::library {

/// Which elements go into each result.
struct Grouping {
  Axes axes;
  bool keepdims = false;
  std::optional<Object> mask;  ///< Of bools, and broadcasts to the operand.

  /// All of an operand into one scalar.
  static Grouping whole(const Object& operand) { return {ir::c_order(operand.rank())}; }
};

/// Calls `use` with the grouping that the `axis`, `keepdims` and (if it has one) `where` of a call ask for.
Object with_grouping(Builder& b, const Arguments& args, const Object& operand,
                     const std::function<Object(const Grouping&)>& use);

/// `reduction` over indices, outermost first. Any may have a single value, and there may be none.
Value reduce_over(ir::Reduction reduction, Values indices, Value term, Value position = {});

/// `ufunc.reduce` in `dtype`. Takes `Sum`, `Product`, `Minimum`, `Maximum`, `And` and `Or`, and raises as
/// NumPy does where there may be nothing to start from.
Object reduce_array(Builder& b, ir::Reduction reduction, const Object& operand, DType dtype,
                    const Grouping& grouping, Value initial = {});

}  // namespace plait::library
