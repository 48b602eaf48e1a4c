// Routines that regroup elements or bytes. Whether they can give a view depends on strides, and so on the
// run.
#include <algorithm>
#include <optional>
#include <utility>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// The axes of a shape that are not known to have one element: the only ones whose strides mean anything.
Axes long_axes(const Values& shape) {
  Axes axes = ir::c_order(shape.size());
  std::erase_if(axes, [&](int axis) { return shape[axis].equals(1); });
  return axes;
}

Values flat_shape(Builder& b, const Object& array) { return {as_extent(element_count(b, array))}; }

/// A change of shape, as the long axes at either end that keep their extents and a group between that is
/// recut.
class Regrouping {
 public:
  Regrouping(const Object& array, const Values& shape)
      : array_(array), shape_(shape), from_(long_axes(array.shape())), to_(long_axes(shape)) {
    const auto keeps = [&](int from, int to) { return array.extent(from) == shape[to]; };
    front_ = std::ranges::mismatch(from_, to_, keeps).in1 - from_.begin();
    const int most = static_cast<int>(std::min(from_.size(), to_.size())) - front_;
    while (back_ < most && keeps(from_.rbegin()[back_], to_.rbegin()[back_])) ++back_;
  }

  /// Whether no more happens than that axes of one element come and go.
  [[nodiscard]] bool is_trivial() const { return from_.size() == to_.size() && old_group().size() <= 1; }
  /// Requires: it is trivial.
  [[nodiscard]] Object view(Builder& b) const {
    return b.view(array_, shape_, [&](const Values& at) {
      return placed(Values(array_.rank(), b.integer(0)), from_, ir::in_order(at, to_));
    });
  }

  /// Whether no axes are joined, so that any strides will do.
  [[nodiscard]] bool only_splits() const { return old_group().size() <= 1; }

  /// The layout that a view would have, if that follows from the array's.
  [[nodiscard]] std::optional<AxisOrder> layout() const {
    const Axes old_axes = old_group();
    const Axes new_axes = new_group();
    AxisOrder old_layout = array_.type.order;
    std::erase_if(old_layout, [&](int axis) { return !is_among(axis, from_); });
    const bool is_broadcast = std::ranges::find_first_of(old_axes, old_layout) == old_axes.end();
    if (!is_broadcast && std::ranges::search(old_layout, old_axes).empty()) {
      // Axes that do not lie together in C order join only if there is next to nothing in them.
      return new_axes.size() <= 1 ? std::optional(ir::c_order(shape_.size())) : std::nullopt;
    }
    AxisOrder layout = other_axes(static_cast<int>(shape_.size()), to_);
    for (const int axis : old_layout) {
      const auto position = std::ranges::find(from_, axis) - from_.begin();
      if (!is_among(axis, old_axes)) {
        layout.push_back(position < front_ ? to_[position] : to_.end()[position - std::ssize(from_)]);
      } else if (axis == old_axes.front()) {
        layout.insert(layout.end(), new_axes.begin(), new_axes.end());
      }
    }
    return layout;
  }

 private:
  [[nodiscard]] Axes old_group() const { return {from_.begin() + front_, from_.end() - back_}; }
  [[nodiscard]] Axes new_group() const { return {to_.begin() + front_, to_.end() - back_}; }

  Object array_;
  Values shape_;
  Axes from_;
  Axes to_;
  int front_ = 0;
  int back_ = 0;
};

/// A view whose layout only its strides can tell. It counts as in C order unless it is in Fortran order: a
/// case for each of the other permutations would multiply all the code that follows.
Object with_measured_layout(Builder& b, const Object& view) {
  const Values strides = b.strides(view);
  Value ascending = b.pool().boolean(true);
  Value previous = b.integer(0);
  for (const int axis : long_axes(view.shape())) {
    const Value step = max(strides[axis], -strides[axis]);
    ascending = ascending & (std::exchange(previous, step) < step);
  }
  return b.branch(
      ascending, [&] { return with_layout(view, layout_of('F', view.rank())); }, [&] { return view; });
}

Object reshaped_copy(Builder& b, const Object& array, const Values& shape) {
  const Object copy = copy_of(b, array, array.dtype(), 'C');
  const Regrouping regrouping(copy, shape);
  return regrouping.is_trivial() ? regrouping.view(b) : b.try_reshape(copy, shape).first;
}

/// The extents of a `shape` argument for an array of `size` elements. A negative one stands for the rest.
Values resolve_shape(Builder& b, const Object& object, Value size) {
  const Objects items = object.is_sequence() ? object.items : Objects{object};
  Values asked;
  for (const Object& item : items) {
    if (!is_index(item) || item.dtype() == DType::Bool) {
      refuse("a new shape is compiled as an int or a tuple of ints");
    }
    asked.push_back(b.known(as_index(b, item)));
  }
  Value unknowns = b.integer(0);
  Value given = b.integer(1);
  // An array with no elements is held to the same limit as one with.
  Value bound = b.pool().real(1);
  for (const Value extent : asked) {
    unknowns = unknowns + cast(extent < 0, DType::Int64);
    given = given * select(extent < 0, 1, extent);
    bound = bound * cast(max(extent, 1), DType::Float64);
  }
  b.require(unknowns < 2, "ValueError", "can only specify one unknown dimension");
  const Value rest = given == size ? b.integer(1) : size / max(given, 1);
  const Value fits = select(eq(unknowns, 0), eq(given, size), (given > 0) & eq(rest * given, size));
  b.require((bound <= static_cast<double>(ir::kMaxExtent)) & fits, "ValueError",
            "cannot reshape array of size ", size, " into shape ", ShapeText{asked});
  Values shape;
  for (const Value extent : asked) shape.push_back(b.known(as_extent(select(extent < 0, rest, extent))));
  return shape;
}

Object reshape_as(Builder& b, const Object& receiver, const Object& asked, const Object& order) {
  const Object a = as_array(b, receiver);
  const Values shape = resolve_shape(b, asked, element_count(b, a));
  return with_order(b, a, as_order(order, 'C', "CFA"), [&](char letter) {
    if (letter == 'C') return like_receiver(b, receiver, reshaped(b, a, shape));
    return b.dispatch(
        reshaped(b, transposed(b, a), {shape.rbegin(), shape.rend()}),
        [&](const Object& reversed) { return like_receiver(b, receiver, transposed(b, reversed)); });
  });
}

Object reshape(Builder& b, const Arguments& args) {
  return reshape_as(b, args["a"], args["shape"], args["order"]);
}

Object reshape_method(Builder& b, const Arguments& args) {
  const Objects& extents = args["shape"].items;
  if (extents.empty()) b.raise("TypeError", "reshape() takes exactly 1 argument (0 given)");
  return reshape_as(b, args["self"], extents.size() == 1 ? extents.front() : args["shape"], args["order"]);
}

/// Calls `use` with the array of a call, arranged so that its C order is the order that the call asks for.
Object in_reading_order(Builder& b, const Arguments& args, Object (*use)(Builder&, const Object&)) {
  const Object a = as_array(b, args["a"]);
  const auto read_in = [&](char order) { return use(b, order == 'F' ? transposed(b, a) : a); };
  const char order = as_order(args["order"], 'C', a.rank() <= 2 ? "CFAK" : "CFA");
  if (order != 'K' || a.rank() < 2) return with_order(b, a, order, read_in);
  // The layout is only a guide, and here it would decide the values.
  Values steps = b.strides(a);
  for (Value& step : steps) step = max(step, -step);
  return b.branch((steps[0] > 0) & (steps[0] < steps[1]), [&] { return read_in('F'); },
                  [&] { return read_in('C'); });
}

Object flat_copy(Builder& b, const Object& a) { return reshaped_copy(b, a, flat_shape(b, a)); }

/// Unlike `reshape(-1)`, it copies whenever there are gaps.
Object raveled(Builder& b, const Object& a) {
  const Values shape = flat_shape(b, a);
  const Regrouping regrouping(a, shape);
  return b.branch(
      is_contiguous(b, a, ir::c_order(a.rank())),
      [&] { return regrouping.is_trivial() ? regrouping.view(b) : b.try_reshape(a, shape).first; },
      [&] { return reshaped_copy(b, a, shape); });
}

Object flatten(Builder& b, const Arguments& args) { return in_reading_order(b, args, flat_copy); }

Object ravel(Builder& b, const Arguments& args) { return in_reading_order(b, args, raveled); }

Object view_as(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["self"]);
  if (args.passed("dtype") && !args.has("dtype")) refuse("view(None) is not compiled; name the dtype");
  const DType dtype = as_dtype(b, args["dtype"]).value_or(a.dtype());
  if (dtype == a.dtype()) return like_receiver(b, args["self"], b.view(a, a.shape(), std::identity()));

  Values shape = a.shape();
  Values strides = b.strides(a);
  AxisOrder layout = a.type.order;
  if (const int old_size = size_of(a.dtype()), new_size = size_of(dtype); old_size != new_size) {
    if (a.rank() == 0) {
      b.raise("ValueError",
              "Changing the dtype of a 0d array is only supported if the itemsize is unchanged");
    }
    b.require(eq(strides.back(), old_size) | eq(shape.back(), 1) | eq(element_count(b, a), 0), "ValueError",
              "To change to a dtype of a different size, the last axis must be contiguous");
    const Value bytes = shape.back() * old_size;
    b.require(eq(bytes % new_size, 0), "ValueError",
              "When changing to a larger dtype, its size must be a divisor ",
              "of the total size in bytes of the last axis of the array.");
    shape.back() = as_extent(bytes / new_size);
    strides.back() = b.integer(new_size);
    std::erase(layout, a.rank() - 1);
    layout.push_back(a.rank() - 1);
  }
  const Value memory = strided(a.memory(), dtype, b.integer(0), strides);
  return like_receiver(b, args["self"], b.wrap(memory, shape, layout, a.type.writeable));
}

constexpr Routine kRoutines[] = {
    {"numpy.reshape", "a, /, shape, order=", reshape},
    {".reshape", "self, /, *shape, order=", reshape_method},
    {"numpy.ravel .ravel", "a, order=", ravel},
    {".flatten", "a, /, order=", flatten},
    {".view", "self, /, dtype=", view_as},
};

}  // namespace

Routines reshape_routines() { return kRoutines; }

Object reshaped(Builder& b, const Object& array, const Values& shape) {
  const Object source = b.known(array);
  const Regrouping regrouping(source, shape);
  if (regrouping.is_trivial()) return regrouping.view(b);

  const auto [view, succeeded] = b.try_reshape(source, shape);
  const std::optional<AxisOrder> layout = regrouping.layout();
  const auto as_view = [&] { return layout ? with_layout(view, *layout) : with_measured_layout(b, view); };
  if (regrouping.only_splits() || is_contiguous(b, source, ir::c_order(source.rank())).equals(1)) {
    return as_view();
  }
  return b.branch(succeeded, as_view, [&] { return reshaped_copy(b, source, shape); });
}

Object flattened(Builder& b, const Object& array) {
  const auto laid_out = [](const Object& either) { return read_only(with_layout(either, {0})); };
  return b.dispatch(reshaped(b, array, flat_shape(b, array)), laid_out);
}

}  // namespace plait::library
