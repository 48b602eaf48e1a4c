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

/// The same with another `axis`.
Object with_grouping(Builder& b, const Object& axis, const Arguments& args, const Object& operand,
                     const std::function<Object(const Grouping&)>& use);

/// The dtypes of the loop with which a ufunc reduces an operand, under the `dtype` and `out` of a call: the
/// total so far, an element, and the new total.
std::vector<DType> reduction_loop(Builder& b, std::string_view ufunc, const Object& operand,
                                  const Arguments& args);
/// The `initial` of a call, if it has one.
Value initial_of(Builder& b, const Arguments& args, DType dtype);
/// Raises as `ufunc.reduce` does if it has nothing to start from, and a group may have no first element.
void require_first_elements(Builder& b, std::string_view ufunc, const Object& operand,
                            const Grouping& grouping);
/// As `deliver`, but `out` may be of another precision, and of any dtype if the results are bools.
Object deliver_rounded(Builder& b, const Object& result, const Object& out);

/// Gives one result from the indices of the reduced axes, by axis, and the subscripts of an element of the
/// operand.
using Combine = std::function<Value(const Values& indices, const Values& subscripts)>;

/// The array or scalar that has one result for each group. Its axes lie as they do in `layout`.
Object for_each_group(Builder& b, const Values& shape, const AxisOrder& layout, const Grouping& grouping,
                      const Combine& combine);

/// `reduction` over indices, outermost first. Any may have a single value, and there may be none.
Value reduce_over(ir::Reduction reduction, Values indices, Value term, Value position = {});

/// `ufunc.reduce` in `dtype`. Takes any reduction that finds no position, and raises as NumPy does where
/// there may be nothing to start from.
Object reduce_array(Builder& b, ir::Reduction reduction, const Object& operand, DType dtype,
                    const Grouping& grouping, Value initial = {});

/// Whether all of some bools are true.
Value all_of(Builder& b, const Object& bools);

}  // namespace plait::library
