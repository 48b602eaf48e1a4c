// Turning objects into what a routine needs of them. Unless it says otherwise, nothing here takes a union.
#pragma once

#include <functional>
#include <optional>

#include "library/routine.h"

namespace plait::library {

/// Python's `bool(object)`. Takes unions.
Value truth(Builder& b, const Object& object);
/// Whether an object is anything but `Unbound`. Takes unions.
Value is_bound(Builder& b, const Object& object);
/// The object, or what `otherwise` gives where it is `Unbound`. Takes unions.
Object bound_or(Builder& b, const Object& object, const Builder::Thunk& otherwise);
/// Calls `use` with one case of each object, but leaves the unions within them.
Object with_plain(Builder& b, const Objects& objects, const std::function<Object(const Objects&)>& use);
/// The object with each member of an `IntEnum` as a `Number`, or as the `Scalar` that NumPy takes it for.
Object as_integers(Builder& b, Object object, Kind kind);
/// `operator.index(object)` as an int64.
Value as_index(Builder& b, const Object& object);
/// Whether `as_index` would take it.
bool is_index(const Object& object);
/// A union of scalars of one dtype as a NumPy scalar, where it cannot matter whether it is Python's or
/// NumPy's. Applies within tuples, lists and slices too, and leaves all else as it is.
Object ignoring_origin(Object object);

/// Calls `use` with the truth of an object as a constant; with both, in two branches, if that is not known.
Object with_flag(Builder& b, const Object& flag, const std::function<Object(bool)>& use);
/// Calls `use` with an axis of an array of some rank, counted from the front; raises `AxisError` as NumPy
/// does. An axis that is known only at run time gives a branch for each.
Object with_axis(Builder& b, const Object& axis, int rank, const std::function<Object(int)>& use);
/// The same for an int or a sequence of ints, in the order given; `None` means all. Repeats raise
/// `ValueError`.
Object with_axes(Builder& b, const Object& axes, int rank,
                 const std::function<Object(const std::vector<int>&)>& use);

/// The dtype that a `dtype=` argument names, or nothing for `None`.
std::optional<DType> as_dtype(Builder& b, const Object& object);
/// An int or a sequence of ints, checked as the shape of a new array of that dtype.
Values as_shape(Builder& b, const Object& object, DType dtype);
/// A number that has been checked to lie in [0, kMaxExtent], in a form that says so.
Value as_extent(Value value);

/// Whether it is a tuple, a list or a range. A list whose length is not known has no `items`.
inline bool is_nested(const Object& object) {
  return object.is_sequence() || object.is(Kind::Range) || object.is(Kind::MutableList);
}
/// An array or a scalar, as it is; for a sequence or a range, a new array as `numpy.array` would make.
Object as_operand(Builder& b, const Object& object);
/// `numpy.array(object, dtype)` of a nested tuple or list of scalars and arrays, or of a range. Takes unions
/// within.
Object array_from_sequence(Builder& b, const Object& sequence, std::optional<DType> dtype = std::nullopt);

/// A Python number, or a NumPy scalar, as a value of `dtype`, as NumPy converts an operand: a Python int must
/// fit.
Value convert_operand(Builder& b, const Object& scalar, DType dtype);
/// The same as for `array[i] = scalar`, where more can go wrong: a float must be finite and fit to become an
/// integer.
Value convert_item(Builder& b, const Object& scalar, DType dtype);
/// Python's `int()` of a float32 or float64, as an int64.
Value truncate_to_int(Builder& b, Value real);

}  // namespace plait::library
