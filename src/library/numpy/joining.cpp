// Putting arrays end to end.
#include <optional>

#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/views.h"
#include "library/python/lists.h"

namespace plait::library {
namespace {

/// The arrays of a call, as a routine has prepared them for joining. There is at least one.
class Parts {
 public:
  using Prepare = std::function<Object(const Object&)>;

  Parts(Builder& b, const Arguments& args, Prepare prepare = std::identity())
      : b_(b), prepare_(std::move(prepare)) {
    const Object& sequence = args["arrays"];
    if (!is_nested(sequence) && !sequence.is(Kind::Array)) {
      refuse(args.routine(), "() is compiled for a tuple or a list");
    }
    const Sequence items = iterate(b, sequence);
    b.require(items.length > 0, "ValueError", "need at least one array to concatenate");
    if (sequence.is_sequence()) {
      for (const Object& item : sequence.items) known_.push_back(prepare_(as_array(b, item)));
      dtype_ = common_dtype(b, known_);
    } else {
      unknown_ = {items.length, items.item};
      dtype_ = sequence.dtype();
    }
  }

  /// Calls `use` with the first.
  Object with_first(const Prepare& use) const {
    return known_.empty() ? with_part(unknown_.item(b_.integer(0)), use) : use(known_.front());
  }

  /// Runs `sum = step(sum, part)` from zero.
  Value accumulate(const std::function<Value(Value, const Object&)>& step) const {
    Value sum = b_.integer(0);
    for (const Object& part : known_) sum = step(sum, part);
    if (!known_.empty()) return sum;
    const auto add = [&](const Object& so_far, const Object& item) {
      return with_part(item, [&](const Object& part) { return Object::number(step(so_far.value(), part)); });
    };
    return fold(b_, unknown_, Object::number(sum), add).value();
  }

  /// The layout that the parts agree on. As in a copy, an axis that is broadcast counts as innermost.
  [[nodiscard]] AxisOrder layout(const Object& first, const Prepare& widen) const {
    Objects parts = known_.empty() ? Objects{first} : known_;
    for (Object& part : parts) {
      part = widen(part);
      part = with_layout(part, layout_like(part, 'K'));
    }
    return keep_order(parts, parts.front().rank());
  }

  [[nodiscard]] DType dtype() const { return dtype_; }

 private:
  Object with_part(const Object& item, const Prepare& use) const {
    return with_snapshots(b_, {item}, [&](const Objects& taken) {
      return b_.dispatch(taken[0], [&](const Object& plain) { return use(prepare_(as_array(b_, plain))); });
    });
  }

  Builder& b_;
  Prepare prepare_;
  Objects known_;
  Sequence unknown_;
  DType dtype_;
};

/// The length of the parts together. Raises unless they agree along every other axis.
Value joined_length(Builder& b, const Parts& parts, const Object& first, int axis) {
  return parts.accumulate([&](Value length, const Object& part) {
    if (part.rank() != first.rank()) {
      b.raise("ValueError", "all the input arrays must have same number of dimensions");
    }
    for (const int other : other_axes(first.rank(), {axis})) {
      b.require(eq(part.extent(other), first.extent(other)), "ValueError",
                "all the input array dimensions except for the concatenation axis must match exactly, but "
                "along dimension ",
                other, " there are sizes ", first.extent(other), " and ", part.extent(other));
    }
    return length + part.extent(axis);
  });
}

/// A new array of this shape with the parts, each as `widen` makes it, end to end along an axis.
Object fill_joined(Builder& b, const Arguments& args, const Parts& parts, const Object& first,
                   const Values& shape, int axis, const Parts::Prepare& widen) {
  const DType dtype = args.takes("dtype") && args.has("dtype") ? *as_dtype(b, args["dtype"]) : parts.dtype();
  const AxisOrder layout = parts.layout(first, widen);
  Object result = b.empty(dtype, as_shape(b, Object::integers(shape), dtype), layout);
  parts.accumulate([&](Value start, const Object& narrow) {
    const Object part = widen(narrow);
    // The parts of a list have been checked, but only those of this rank get here.
    if (part.rank() != result.rank()) {
      b.raise("ValueError", "all the input arrays must have same number of dimensions");
    }
    require_same_kind(b, part.dtype(), dtype);
    b.scatter(
        result, part.shape(), layout,
        [&](const Values& at) { return placed(at, {axis}, {start + at[axis]}); },
        [&](const Values& at) { return cast(part.at(at), dtype); });
    return start + part.extent(axis);
  });
  return result;
}

Object joined(Builder& b, const Arguments& args, const Parts& parts, const Object& first, int axis) {
  const Values shape = placed(first.shape(), {axis}, {joined_length(b, parts, first, axis)});
  return fill_joined(b, args, parts, first, shape, axis, std::identity());
}

Object concatenate(Builder& b, const Arguments& args) {
  const bool flattens = args.passed("axis") && !args.has("axis");
  for (const Object& item : flattens ? args["arrays"].items : Objects()) {
    if (item.is(Kind::Number) || item.is(Kind::BigInt)) {
      refuse("concatenate() is not compiled for Python numbers");
    }
  }
  const Parts parts(b, args, [&](const Object& part) { return flattens ? flattened(b, part) : part; });
  return parts.with_first([&](const Object& first) {
    if (flattens) return joined(b, args, parts, first, 0);
    if (first.rank() == 0) b.raise("ValueError", "zero-dimensional arrays cannot be concatenated");
    return with_axis(b, integer_or(b, args, "axis", 0), first.rank(),
                     [&](int axis) { return joined(b, args, parts, first, axis); });
  });
}

Object stack(Builder& b, const Arguments& args) {
  const Parts layers(b, args);
  return layers.with_first([&](const Object& first) {
    const Value count = layers.accumulate([&](Value so_far, const Object& layer) {
      b.require(same_shape(b, layer.shape(), first.shape()), "ValueError",
                "all input arrays must have the same shape");
      return so_far + 1;
    });
    return with_axis(b, integer_or(b, args, "axis", 0), first.rank() + 1, [&](int axis) {
      Values shape = first.shape();
      shape.insert(shape.begin() + axis, count);
      return fill_joined(b, args, layers, first, shape, axis,
                         [&](const Object& layer) { return with_unit_axes(b, layer, {axis}); });
    });
  });
}

Object hstack(Builder& b, const Arguments& args) {
  const Parts parts(b, args, [&](const Object& part) { return with_least_rank(b, part, 1); });
  return parts.with_first(
      [&](const Object& first) { return joined(b, args, parts, first, first.rank() == 1 ? 0 : 1); });
}

Object vstack(Builder& b, const Arguments& args) {
  const Parts parts(b, args, [&](const Object& part) { return with_least_rank(b, part, 2); });
  return parts.with_first([&](const Object& first) { return joined(b, args, parts, first, 0); });
}

Object column_stack(Builder& b, const Arguments& args) {
  const Parts parts(b, args, [&](const Object& part) {
    return part.rank() < 2 ? transposed(b, with_least_rank(b, part, 2)) : part;
  });
  return parts.with_first([&](const Object& first) { return joined(b, args, parts, first, 1); });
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
