// `numpy.pad`. The array is copied to the middle of a new one, and then each axis gets its margins. One
// formula for the whole would make every read of the middle a gather.
#include <array>
#include <optional>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/indexing.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

/// What belongs before and after one axis.
using Pair = std::array<Object, 2>;

bool has_items(const Object& object) { return object.is_sequence() || object.rank() > 0; }

/// A pair for each axis, from a number, a pair or pairs. The numbers get one dtype, as they would in an
/// array.
std::vector<Pair> as_pairs(Builder& b, const Object& object, int rank) {
  std::vector<Objects> rows = {has_items(object) ? items_of(b, object) : Objects{object}};
  if (!rows.front().empty() && std::ranges::all_of(rows.front(), has_items)) {
    for (const Object& row : Objects(std::exchange(rows, {}).front())) rows.push_back(items_of(b, row));
  }
  const std::size_t columns = rows.front().size();
  Objects numbers;
  for (const Objects& row : rows) {
    for (const Object& item : row) {
      if (has_items(item) || row.size() != columns) refuse("pad() is compiled for a number, a pair or pairs");
      numbers.push_back(as_numpy(b, item));
    }
  }
  if (numbers.empty() || rank == 0) refuse("pad() is compiled for at least one axis");
  if (columns > 2 || (rows.size() != 1 && std::ssize(rows) != rank)) {
    b.raise("ValueError", "operands could not be broadcast together with shape (", rank, ",2)");
  }

  const DType dtype = common_dtype(b, numbers);
  // NumPy makes Python numbers of several rows, and those must fit where they are stored.
  for (Object& number : numbers) {
    number = converted(b, number, dtype);
    if (rows.size() > 1) number = python_number(b, number.value());
  }
  std::vector<Pair> pairs;
  for (int axis = 0; axis < rank; ++axis) {
    const std::size_t first = rows.size() == 1 ? 0 : axis * columns;
    pairs.push_back({numbers[first], numbers[first + columns - 1]});
  }
  return pairs;
}

Value as_length(Builder& b, const Object& number) {
  const Value length = as_index(b, number);
  b.require(length >= 0, "ValueError", "index can't contain negative values");
  // One that is longer than this makes the array too large either way.
  return min(max(length, 0), ir::kMaxExtent + 1);
}

/// The element that one at some distance from the start of an axis is a copy of.
Value source_of(std::string_view mode, Value position, Value length) {
  if (mode == "edge") return clipped(position, length);
  if (mode == "wrap") return wrapped(position, length);
  const int repeated_edge = mode == "symmetric" ? 1 : 0;
  const Value period = 2 * (length - 1 + repeated_edge);
  const Value phase = wrapped(position, period);
  return select(phase < length, phase, period - repeated_edge - phase);
}

class Padding {
 public:
  Padding(Builder& b, const Object& array, const std::vector<Pair>& widths, char order)
      : b_(b), array_(array), layout_(layout_of(order, array.rank())) {
    Values shape;
    for (int axis = 0; axis < array.rank(); ++axis) {
      before_.push_back(as_length(b, widths[axis][0]));
      after_.push_back(as_length(b, widths[axis][1]));
      shape.push_back(before_.back() + array.extent(axis) + after_.back());
    }
    result_ = b.empty(array.dtype(), as_shape(b, Object::integers(shape), array.dtype()), layout_);
    b.scatter(
        result_, array.shape(), layout_, [&](const Values& at) { return shifted(at, 0); },
        [&](const Values& at) { return array.at(at); });
  }

  [[nodiscard]] const Object& result() const { return result_; }

  void fill_with(int axis, const Pair& values) const {
    const Value first = convert_item(b_, values[0], array_.dtype());
    const Value second = convert_item(b_, values[1], array_.dtype());
    fill_margins(axis, [&](const Values& at) { return select(at[axis] < before_[axis], first, second); });
  }

  void fill_by_copying(int axis, std::string_view mode) const {
    fill_margins(axis, [&](Values at) {
      for (int outer = 0; outer <= axis; ++outer) {
        if (width(outer).equals(0)) continue;
        const Value position =
            outer < axis ? at[outer] : at[axis] + select(at[axis] < before_[axis], 0, array_.extent(axis));
        at[outer] = source_of(mode, position - before_[outer], array_.extent(outer));
      }
      return array_.at(at);
    });
  }

  /// Fills each margin with a statistic of the elements beside it, or of all if there are no `lengths`.
  void fill_with_statistic(int axis, std::string_view routine, const std::optional<Pair>& lengths) const {
    const Value extent = array_.extent(axis);
    const auto of_part = [&](Value start, Value count) {
      const Object statistic = call(b_, routine, {part(axis, before_[axis] + start, count)},
                                    {{"axis", python_int(b_, axis)}, {"keepdims", b_.boolean(true)}});
      return is_integer(array_.dtype()) ? call(b_, "numpy.round", {statistic}) : statistic;
    };
    const auto length = [&](int side) { return min(as_length(b_, (*lengths)[side]), extent); };
    const Object first = of_part(b_.integer(0), lengths ? length(0) : extent);
    assign_margins(axis, {first, lengths ? of_part(extent - length(1), length(1)) : first});
  }

  void fill_with_ramps(int axis, const Pair& ends) const {
    const auto ramp = [&](const Object& end, Value edge, Value count) {
      const Object stop = index_along(b_, part(axis, edge, b_.integer(1)), axis, python_int(b_, 0));
      return call(b_, "numpy.linspace", {end, stop, Object::number(count), b_.boolean(false)},
                  {{"dtype", Object::dtype_object(array_.dtype())}, {"axis", python_int(b_, axis)}});
    };
    const Object inwards = ramp(ends[1], before_[axis] + array_.extent(axis) - 1, after_[axis]);
    assign_margins(axis, {ramp(ends[0], before_[axis], before_[axis]),
                          call(b_, "numpy.flip", {inwards, python_int(b_, axis)})});
  }

  void require_elements(int axis) const {
    b_.require((array_.extent(axis) > 0) | eq(width(axis), 0), "ValueError", "can't extend empty axis ", axis,
               " using modes other than 'constant' or 'empty'");
  }

 private:
  [[nodiscard]] Value width(int axis) const { return before_[axis] + after_[axis]; }

  /// The subscripts in the result, where those from axis `first` on are the array's own.
  [[nodiscard]] Values shifted(Values at, int first) const {
    for (int axis = first; axis < array_.rank(); ++axis) at[axis] = at[axis] + before_[axis];
    return at;
  }

  /// The margins of an axis span those of the axes before it, and leave out those of the axes after it.
  [[nodiscard]] Values slab_shape(int axis, Value thickness) const {
    Values shape = array_.shape();
    for (int outer = 0; outer < axis; ++outer) shape[outer] = result_.extent(outer);
    return placed(shape, {axis}, {as_extent(thickness)});
  }

  [[nodiscard]] Object part(int axis, Value start, Value count) const {
    return b_.view(result_, slab_shape(axis, count), [&](const Values& at) {
      return shifted(placed(at, {axis}, {start + at[axis]}), axis + 1);
    });
  }

  /// Writes both margins as one slab, which saves a kernel.
  void fill_margins(int axis, const Builder::Formula& formula) const {
    if (width(axis).equals(0)) return;
    const auto place = [&](const Values& at) {
      const Value skipped = select(at[axis] < before_[axis], 0, array_.extent(axis));
      return shifted(placed(at, {axis}, {at[axis] + skipped}), axis + 1);
    };
    b_.scatter(result_, slab_shape(axis, width(axis)), layout_, place, formula);
  }

  void assign_margins(int axis, const Pair& values) const {
    const Object all = Object::of(Kind::Ellipsis);
    assign_to_array(b_, part(axis, b_.integer(0), before_[axis]), all, values[0]);
    assign_to_array(b_, part(axis, before_[axis] + array_.extent(axis), after_[axis]), all, values[1]);
  }

  Builder& b_;
  Object array_;
  AxisOrder layout_;
  Values before_;
  Values after_;
  Object result_;
};

/// The one keyword that a mode takes.
std::string_view option_of(std::string_view mode) {
  if (mode == "constant") return "constant_values";
  if (mode == "linear_ramp") return "end_values";
  if (mode == "reflect" || mode == "symmetric") return "reflect_type";
  return mode == "edge" || mode == "wrap" || mode == "empty" ? "" : "stat_length";
}

/// For the modes that compute the margins from the elements.
void extend(Builder& b, const Arguments& args, const Padding& padding, std::string_view mode) {
  const int rank = padding.result().rank();
  for (int axis = 0; axis < rank; ++axis) {
    if (mode == "linear_ramp") {
      padding.fill_with_ramps(axis, as_pairs(b, integer_or(b, args, "end_values", 0), rank)[axis]);
      continue;
    }
    std::optional<Pair> lengths;
    if (args.has("stat_length")) lengths = as_pairs(b, args["stat_length"], rank)[axis];
    if (lengths && !is_index(lengths->front())) refuse("stat_length= is compiled for ints");
    // Of "maximum" and "minimum", three letters name the reduction.
    padding.fill_with_statistic(axis, cat("numpy.", mode.ends_with("mum") ? mode.substr(0, 3) : mode),
                                lengths);
  }
}

Object pad(Builder& b, const Arguments& args) {
  const Object array = as_array(b, args["array"]);
  const std::string_view mode = one_of(args, "mode",
                                       {"constant", "edge", "reflect", "symmetric", "wrap", "empty",
                                        "maximum", "minimum", "mean", "median", "linear_ramp"});
  one_of(args, "reflect_type", {"even"});
  const std::vector<Pair> widths = as_pairs(b, args["pad_width"], array.rank());
  graph::for_each_object(args["pad_width"], [&](const Object& width) {
    if (width.is_sequence() || is_signed(width.dtype())) return;
    refuse("pad_width= is compiled for signed integers");
  });
  for (const std::string_view option : {"constant_values", "end_values", "stat_length", "reflect_type"}) {
    if (args.passed(option) && option != option_of(mode)) {
      b.raise("ValueError", "unsupported keyword arguments for mode '", mode, "': {'", option, "'}");
    }
  }

  return with_order(b, array, 'A', [&](char order) {
    const Padding padding(b, array, widths, order);
    const Axes axes = ir::c_order(array.rank());
    if (mode == "constant") {
      const std::vector<Pair> values = as_pairs(b, integer_or(b, args, "constant_values", 0), array.rank());
      for (const int axis : axes) padding.fill_with(axis, values[axis]);
    } else if (mode != "empty") {
      for (const int axis : axes) padding.require_elements(axis);
      if (option_of(mode) == "end_values" || option_of(mode) == "stat_length") {
        only_if(b, element_count(b, array) > 0, [&] { extend(b, args, padding, mode); });
      } else {
        for (const int axis : axes) padding.fill_by_copying(axis, mode);
      }
    }
    return padding.result();
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.pad",
     "array, pad_width, mode=, *, constant_values=, end_values=, stat_length=, reflect_type=", pad},
};

}  // namespace

Routines padding_routines() { return kRoutines; }

}  // namespace plait::library
