// What the routines on whole arrays have in common: taking arguments, laying out copies and handing back
// results.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "library/routine.h"

namespace plait::library {

/// Axes, counted from the front.
using Axes = std::vector<int>;

inline bool is_among(int axis, const Axes& axes) { return std::ranges::count(axes, axis) != 0; }
/// The axes of an array of some rank that are not among `axes`, in order.
Axes other_axes(int rank, const Axes& axes);
/// `by_axis` with the item of axis `axes[k]` replaced by `items[k]`: the inverse of `ir::in_order`.
Values placed(Values by_axis, const Axes& axes, const Values& items);

/// An argument, or its default if that is an int.
Object integer_or(Builder& b, const Arguments& args, std::string_view parameter, int fallback);
/// An array or a NumPy scalar. Unlike an operand of a ufunc, a Python number gets its default dtype.
Object as_numpy(Builder& b, const Object& object);
/// `numpy.asarray(object)`.
Object as_array(Builder& b, const Object& object);
/// The bools of a `where=` argument.
Object as_mask(Builder& b, const Object& object);
Object read_only(Object array);
/// The Python number that an element equals, as `item()` gives it.
Object python_number(Builder& b, Value value);

Value element_count(Builder& b, const Object& operand);
/// Whether two shapes are equal, in rank too.
Value same_shape(Builder& b, const Values& first, const Values& second);
/// The dtype that NumPy promotes some operands to.
DType common_dtype(Builder& b, const Objects& operands);

/// The letter of an `order=` argument, or `fallback` for `None`. Refuses one that is not among `compiled`.
char as_order(const Object& order, char fallback, std::string_view compiled = "CFK");
/// The layout of a new array under order 'C' or 'F'.
AxisOrder layout_of(char order, std::size_t rank);
/// The same, or under 'K' that of a prototype. Unlike a ufunc's result, it has the broadcast axes innermost.
AxisOrder layout_like(const Object& prototype, char order);
/// The same array object, known to have this layout.
Object with_layout(const Object& array, const AxisOrder& layout);
/// Whether the array has no gaps in that layout, as NumPy's flags judge it.
Value is_contiguous(Builder& b, const Object& array, const AxisOrder& layout);

/// Whether `casting="same_kind"` allows the conversion.
bool casts_within_kind(DType from, DType to);
/// Raises `TypeError` unless it does.
void require_same_kind(Builder& b, DType from, DType to);
/// A scalar under `casting="unsafe"`, where a Python int must still fit.
Value cast_unsafely(Builder& b, const Object& scalar, DType dtype);
/// A new array with the operand's elements as `dtype`.
Object copy_of(Builder& b, const Object& operand, DType dtype, char order = 'K');
/// `operand.astype(dtype, copy=False)`, but a scalar if its rank is 0.
Object converted(Builder& b, const Object& operand, DType dtype);
/// `function` of each element, laid out as a ufunc would.
Object map_elements(Builder& b, const Object& operand, const std::function<Value(Value)>& function);

/// `result` if `out` is `None`. Otherwise copies it to `out`, which must have its shape and dtype, and gives
/// that.
Object deliver(Builder& b, const Object& result, const Object& out);

}  // namespace plait::library
