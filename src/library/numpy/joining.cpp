// Putting arrays end to end.
#include <optional>

#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

/// The arrays of a call. There is at least one.
Objects parts_of(Builder& b, const Arguments& args) {
  const Object& sequence = args["arrays"];
  if (!sequence.is_sequence() && !sequence.is(Kind::Array)) {
    refuse(args.routine(), "() is compiled for a tuple or a list");
  }
  Objects parts = items_of(b, sequence);
  if (parts.empty()) b.raise("ValueError", "need at least one array to concatenate");
  for (Object& part : parts) part = as_array(b, part);
  return parts;
}

/// The shape of the parts together. Raises unless they agree along every other axis.
Values joined_shape(Builder& b, const Objects& parts, int axis) {
  const Object& first = parts.front();
  Value length = b.integer(0);
  for (const Object& part : parts) {
    if (part.rank() != first.rank()) {
      b.raise("ValueError", "all the input arrays must have same number of dimensions");
    }
    for (const int other : other_axes(first.rank(), {axis})) {
      b.require(eq(part.extent(other), first.extent(other)), "ValueError",
                "all the input array dimensions except for the concatenation axis must match exactly, but "
                "along dimension ",
                other, " there are sizes ", first.extent(other), " and ", part.extent(other));
    }
    length = length + part.extent(axis);
  }
  return placed(first.shape(), {axis}, {length});
}

/// The layout that the parts agree on. As in a copy, an axis that is broadcast counts as innermost.
AxisOrder joined_layout(Objects parts) {
  for (Object& part : parts) part = with_layout(part, layout_like(part, 'K'));
  return keep_order(parts, parts.front().rank());
}

Object joined(Builder& b, const Arguments& args, const Objects& parts, int axis) {
  const Values extents = joined_shape(b, parts, axis);
  const DType dtype =
      args.takes("dtype") && args.has("dtype") ? *as_dtype(b, args["dtype"]) : common_dtype(b, parts);
  for (const Object& part : parts) require_same_kind(b, part.dtype(), dtype);

  const AxisOrder layout = joined_layout(parts);
  const Object result = b.empty(dtype, as_shape(b, Object::integers(extents), dtype), layout);
  Value start = b.integer(0);
  for (const Object& part : parts) {
    b.scatter(
        result, part.shape(), layout,
        [&](const Values& at) { return placed(at, {axis}, {start + at[axis]}); },
        [&](const Values& at) { return cast(part.at(at), dtype); });
    start = start + part.extent(axis);
  }
  return result;
}

Object concatenate(Builder& b, const Arguments& args) {
  Objects parts = parts_of(b, args);
  if (args.passed("axis") && !args.has("axis")) {
    for (const Object& item : args["arrays"].items) {
      if (item.is(Kind::Number) || item.is(Kind::BigInt)) {
        refuse("concatenate() is not compiled for Python numbers");
      }
    }
    for (Object& part : parts) part = flattened(b, part);
    return joined(b, args, parts, 0);
  }
  if (parts.front().rank() == 0) b.raise("ValueError", "zero-dimensional arrays cannot be concatenated");
  return with_axis(b, integer_or(b, args, "axis", 0), parts.front().rank(),
                   [&](int axis) { return joined(b, args, parts, axis); });
}

Object stack(Builder& b, const Arguments& args) {
  const Objects layers = parts_of(b, args);
  for (const Object& layer : layers) {
    b.require(same_shape(b, layer.shape(), layers.front().shape()), "ValueError",
              "all input arrays must have the same shape");
  }
  return with_axis(b, integer_or(b, args, "axis", 0), layers.front().rank() + 1, [&](int axis) {
    Objects parts;
    for (const Object& layer : layers) parts.push_back(with_unit_axes(b, layer, {axis}));
    return joined(b, args, parts, axis);
  });
}

Object hstack(Builder& b, const Arguments& args) {
  Objects parts = parts_of(b, args);
  for (Object& part : parts) part = with_least_rank(b, part, 1);
  return joined(b, args, parts, parts.front().rank() == 1 ? 0 : 1);
}

Object vstack(Builder& b, const Arguments& args) {
  Objects parts = parts_of(b, args);
  for (Object& part : parts) part = with_least_rank(b, part, 2);
  return joined(b, args, parts, 0);
}

Object column_stack(Builder& b, const Arguments& args) {
  Objects parts = parts_of(b, args);
  for (Object& part : parts) {
    if (part.rank() < 2) part = transposed(b, with_least_rank(b, part, 2));
  }
  return joined(b, args, parts, 1);
}

constexpr Routine kRoutines[] = {
    {"numpy.concatenate", "arrays, /, axis=, *, dtype=", concatenate},
    {"numpy.stack", "arrays, axis=, *, dtype=", stack},
    {"numpy.hstack", "arrays, /, *, dtype=", hstack},
    {"numpy.vstack", "arrays, /, *, dtype=", vstack},
    {"numpy.column_stack", "arrays, /", column_stack},
};

}  // namespace

Routines joining_routines() { return kRoutines; }

}  // namespace plait::library
