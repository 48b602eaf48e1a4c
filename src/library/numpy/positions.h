// Arithmetic on subscripts and on positions in C order, as parts of formulas.
#pragma once

#include <string_view>

#include "library/numpy/indexing.h"

namespace plait::library {

/// The element of an array of rank 1.
inline Value item_at(const Object& vector, Value position) { return vector.at({&position, 1}); }
/// The same where the elements recur without end. A scalar is its own every item.
inline Value cyclic_item(const Object& values, Value position) {
  return values.rank() == 0 ? values.at({}) : item_at(values, position % max(values.extent(0), 1));
}

/// Whether an integer of any dtype is not in [0, extent).
inline Value is_outside(Value subscript, Value extent) {
  return cast(subscript, DType::UInt64) >= cast(extent, DType::UInt64);
}

// Any int64 as a subscript. They require that the extent is not 0.
inline Value clipped(Value subscript, Value extent) { return min(max(subscript, 0), extent - 1); }
inline Value wrapped(Value subscript, Value extent) {
  return wrap_subscript(subscript % max(extent, 1), extent);
}
/// By the `mode=` of `numpy.take` and its kin. Under "raise" it stays as it is.
inline Value under_mode(std::string_view mode, Value subscript, Value extent) {
  if (mode == "raise") return subscript;
  return mode == "clip" ? clipped(subscript, extent) : wrapped(subscript, extent);
}

/// How many elements come before one in C order.
inline Value flat_position(Builder& b, const Values& shape, const Values& subscripts) {
  Value position = b.integer(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + subscripts[axis];
  }
  return position;
}

/// The inverse. Requires: the position is that of an element.
inline Values subscripts_at(const Values& shape, Value position) {
  Values subscripts(shape.size(), position);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    subscripts[axis - 2] = subscripts[axis - 1] / max(shape[axis - 1], 1);
    subscripts[axis - 1] = subscripts[axis - 1] % max(shape[axis - 1], 1);
  }
  return subscripts;
}

}  // namespace plait::library
