// Taking the arguments that several routines share, and making those for a call of another.
#pragma once

#include <functional>
#include <string_view>

#include "library/numpy/arrays.h"

namespace plait::library {

inline Object python_int(Builder& b, Wide number) { return Object::number(b.integer(number)); }
inline Object python_float(Builder& b, double number) { return Object::number(b.pool().real(number)); }
/// `start:stop:step`. What is left out is `None`.
Object slice_of(Value start = {}, Value stop = {}, Value step = {});

/// The items of a tuple or a list, or else just the object.
Objects one_or_many(const Object& object);
/// As `as_index`, for a routine that makes something of a float, and so is refused one.
Value integer_argument(Builder& b, const Object& argument, std::string_view parameter);
/// The text of a string argument, or the first of `compiled` if it was left out. Refuses any other.
std::string_view one_of(const Arguments& args, std::string_view parameter,
                        std::initializer_list<std::string_view> compiled);

/// Whether `casting="safe"` allows the conversion.
bool casts_safely(Builder& b, DType from, DType to);
/// An array or a scalar of `dtype`, as NumPy's C routines ask for one: an array must cast safely, and
/// anything else is converted.
Object as_safely(Builder& b, const Object& object, DType dtype);
/// The same where an array is cast whatever its dtype.
Object as_unsafely(Builder& b, const Object& object, DType dtype);
/// Raises `ValueError` unless the operand has one axis.
void require_vector(Builder& b, const Object& operand);

/// Calls `use` with the array and the axis of a call, where `axis=None` means the one axis of the flattened
/// array. An array of rank 0 counts as having that axis.
Object along_axis_or_flat(Builder& b, const Object& array, const Object& axis,
                          const std::function<Object(const Object&, int)>& use);
/// Calls `use` with the letter of an order, where 'A' has become 'F' if the operand is contiguous only that
/// way, and else 'C'.
Object with_order(Builder& b, const Object& operand, char order, const std::function<Object(char)>& use);

}  // namespace plait::library
