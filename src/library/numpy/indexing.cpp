#include "library/numpy/indexing.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arrays.h"
#include "library/numpy/broadcast.h"

namespace plait::library {
namespace {

Value slice_bound(Builder& b, const Object& bound) {
  if (!is_index(bound) && !bound.is(Kind::BigInt) && !bound.is(Kind::Record) && !bound.is(Kind::Opaque)) {
    b.raise("TypeError", "slice indices must be integers or None or have an __index__ method");
  }
  return as_index(b, bound);
}

Value checked_subscript(Builder& b, Value given, Value extent, int axis) {
  const Value wrapped = b.known(given < 0).equals(0) ? given : wrap_subscript(given, extent);
  const Value above = b.known(given >= -extent);
  const Value below = b.known(given < extent);
  const bool one_test = above.equals(1) || below.equals(1);
  b.require(one_test ? above & below : cast(wrapped, DType::UInt64) < cast(extent, DType::UInt64),
            "IndexError", "index ", given, " is out of bounds for axis ", axis, " with size ", extent);
  return wrapped;
}

bool is_mask(const Object& item) { return item.is(Kind::Array) && item.dtype() == DType::Bool; }

/// One item of a key, as an integer, a slice, `None`, an ellipsis, or an array of integers or bools.
Object normalize(Builder& b, const Object& item) {
  if (item.is(Kind::MutableList) && item.type.name == "tuple") {
    refuse("a tuple of unknown length is an index");
  }
  const bool listed = is_nested(item);
  if (item.is(Kind::Range)) return array_from_sequence(b, item, DType::Int64);
  Object plain = listed
                     ? (item.is_sequence() && item.items.empty() ? b.empty(DType::Int64, {b.integer(0)}, {0})
                                                                 : as_operand(b, item))
                     : item;
  if (plain.is(Kind::None) || plain.is(Kind::Ellipsis) || plain.is(Kind::Slice) || plain.is(Kind::BigInt)) {
    return plain;
  }
  const bool numeric = plain.is_scalar() || plain.is(Kind::Array);
  if (plain.is_scalar() && plain.dtype() == DType::Bool) return as_array(b, plain);
  if (plain.is(Kind::Record) || plain.is(Kind::Opaque)) {
    refuse("a ", type_name(plain), " is used as an index");
  }
  if (!numeric || is_inexact(plain.dtype())) {
    b.raise("IndexError",
            "only integers, slices (`:`), ellipsis (`...`), numpy.newaxis (`None`) and integer or boolean "
            "arrays are valid indices");
  }
  return plain;
}

/// What a key selects: a shape, and for each point of it the subscripts of an element.
class Indexer {
 public:
  Indexer(Builder& b, const Object& array, const Object& key) : b_(b), array_(b.known(array)) {
    Objects items = key.is(Kind::Tuple) ? key.items : Objects{key};
    for (Object& item : items) item = normalize(b, item);
    const bool has_ellipsis = std::ranges::count(items, Kind::Ellipsis, &Object::kind) != 0;
    if (!has_ellipsis) items.push_back(Object::of(Kind::Ellipsis));
    const int skipped = count_skipped_axes(items);

    // The axes of the index arrays stand where those did if they were side by side, and otherwise come first.
    std::vector<std::size_t> picking;
    for (std::size_t k = 0; k < items.size(); ++k) {
      if (items[k].is_scalar() || items[k].is(Kind::Array)) {
        if (picking.empty()) first_picked_ = shape_.size();
        picking.push_back(k);
      }
      add(items[k], skipped);
    }
    if (!picking.empty() && picking.back() - picking.front() + 1 != picking.size()) first_picked_ = 0;
    if (gathers()) picked_shape_ = broadcast_shape(b, index_arrays_, "IndexError");
    shape_.insert(shape_.begin() + static_cast<int>(first_picked_), picked_shape_.begin(),
                  picked_shape_.end());
    is_element_ = shape_.empty() && (!has_ellipsis || gathers());
  }

  [[nodiscard]] const Values& shape() const { return shape_; }
  [[nodiscard]] bool gathers() const { return !index_arrays_.empty(); }
  [[nodiscard]] bool is_element() const { return is_element_; }

  [[nodiscard]] Values subscripts(const Values& point) const {
    const auto first = point.begin() + static_cast<int>(first_picked_);
    const Values picked(first, first + std::ssize(picked_shape_));
    Values result;
    for (const Axis& axis : axes_) {
      if (axis.index_array < 0) {
        result.push_back(axis.slice < 0 ? axis.start
                                        : axis.start + axis.step * point[result_axis(axis.slice)]);
        continue;
      }
      const Value given =
          cast(broadcast_at(b_, index_arrays_[axis.index_array], picked_shape_, picked), DType::Int64);
      result.push_back(
          axis.from_mask ? given : wrap_subscript(given, array_.extent(static_cast<int>(result.size()))));
    }
    return result;
  }

  /// NumPy goes through the index arrays outermost, and lays a copy out that way too.
  [[nodiscard]] AxisOrder order() const { return order_by(index_arrays_); }

  /// That in which NumPy assigns, which tells which of repeated subscripts wins.
  [[nodiscard]] AxisOrder order_for(const Object& source) const {
    if (!source.is(Kind::Array)) return order();
    if (shape_.size() > picked_shape_.size()) return order_by({});
    Objects operands = index_arrays_;
    operands.push_back(source);
    return order_by(operands);
  }

  /// Every index is checked before any is used, so that a bad one writes nothing.
  void check_index_arrays() const {
    const Value unused = eq(product(b_.pool(), picked_shape_), 0);
    for (int position = 0; position < array_.rank(); ++position) {
      if (axes_[position].index_array < 0 || axes_[position].from_mask) continue;
      const Object& indices = index_arrays_[axes_[position].index_array];
      const auto extreme = [&](ir::Reduction reduction) {
        const Builder::Domain points = b_.domain(indices.shape());
        const Value index = cast(indices.at(points.subscripts), DType::Int64);
        return b_.evaluate(indices.rank() == 0
                               ? index
                               : reduce(reduction, ir::in_order(points.indices, indices.layout()), index));
      };
      const Value least = extreme(ir::Reduction::Minimum);
      const Value most = extreme(ir::Reduction::Maximum);
      const Value extent = array_.extent(position);
      b_.require(unused | ((least >= -extent) & (most < extent)), "IndexError", "index ",
                 select(most < extent, least, most), " is out of bounds for axis ", position, " with size ",
                 extent);
    }
  }

 private:
  [[nodiscard]] AxisOrder order_by(const Objects& leaders) const {
    AxisOrder order;
    for (const int axis : keep_order(leaders, static_cast<int>(picked_shape_.size()))) {
      order.push_back(static_cast<int>(first_picked_) + axis);
    }
    for (const int source : array_.layout()) {
      if (axes_[source].slice >= 0) order.push_back(result_axis(axes_[source].slice));
    }
    for (const int axis : ir::c_order(shape_.size())) {
      if (std::ranges::count(order, axis) == 0) order.push_back(axis);
    }
    return order;
  }

  /// How the subscript along one axis of the array is found.
  struct Axis {
    Value start;
    Value step;
    int slice = -1;  ///< The axis of the result that it moves with, not counting those of the index arrays.
    int index_array = -1;
    bool from_mask = false;
  };

  [[nodiscard]] int result_axis(int slice) const {
    return slice < static_cast<int>(first_picked_) ? slice : slice + static_cast<int>(picked_shape_.size());
  }

  [[nodiscard]] int count_skipped_axes(const Objects& items) const {
    if (std::ranges::count(items, Kind::Ellipsis, &Object::kind) > 1) {
      b_.raise("IndexError", "an index can only have a single ellipsis ('...')");
    }
    int used = 0;
    for (const Object& item : items) {
      if (!item.is(Kind::None) && !item.is(Kind::Ellipsis)) used += is_mask(item) ? item.rank() : 1;
    }
    if (used > array_.rank()) {
      b_.raise("IndexError", "too many indices for array: array is ", array_.rank(), "-dimensional, but ",
               used, " were indexed");
    }
    return array_.rank() - used;
  }

  [[nodiscard]] int next_axis() const { return static_cast<int>(axes_.size()); }

  void add_slice(const Selection& selection) {
    axes_.push_back({selection.start, selection.step, static_cast<int>(shape_.size())});
    shape_.push_back(selection.count);
  }

  void add_index_array(const Object& indices, bool from_mask) {
    axes_.push_back({.index_array = static_cast<int>(index_arrays_.size()), .from_mask = from_mask});
    index_arrays_.push_back(indices);
  }

  void add(const Object& item, int skipped) {
    if (item.is(Kind::None)) {
      shape_.push_back(b_.integer(1));
    } else if (item.is(Kind::Ellipsis)) {
      for (int k = 0; k < skipped; ++k) add_slice({b_.integer(0), b_.integer(1), array_.extent(next_axis())});
    } else if (item.is(Kind::Slice)) {
      add_slice(resolve_slice(b_, item, array_.extent(next_axis())));
    } else if (is_mask(item) && item.rank() == 0) {
      // It picks all or nothing of a new axis, so only the number of its subscripts matters.
      index_arrays_.push_back(b_.empty(DType::Int64, {cast(truth(b_, item), DType::Int64)}, {0}));
    } else if (is_mask(item)) {
      for (int axis = 0; axis < item.rank(); ++axis) {
        const Value own = b_.known(item.extent(axis));
        const Value extent = array_.extent(next_axis() + axis);
        b_.require(eq(own, extent) | eq(own, 0), "IndexError",
                   "boolean index did not match indexed array along axis ", next_axis() + axis,
                   "; size of axis is ", extent, " but size of corresponding boolean axis is ", own);
      }
      for (const Object& indices : b_.selection(item)) add_index_array(indices, true);
    } else if (item.is(Kind::Array)) {
      add_index_array(item, false);
    } else {
      axes_.push_back({checked_subscript(b_, as_index(b_, item), array_.extent(next_axis()), next_axis())});
    }
  }

  Builder& b_;
  Object array_;
  std::vector<Axis> axes_;
  Objects index_arrays_;
  Values picked_shape_;  ///< What the index arrays broadcast to.
  std::size_t first_picked_ = 0;
  Values shape_;
  bool is_element_ = false;
};

/// The right-hand side of an assignment, as a scalar of the array's dtype or as an array of no higher rank.
Object prepare_value(Builder& b, const Object& value, const Indexer& target, DType dtype) {
  const bool listed = is_nested(value);
  if (!listed && !value.is(Kind::Array)) {
    const bool just_cast = target.gathers() && value.is(Kind::Scalar) && !is_complex(value.dtype());
    return Object::scalar(just_cast ? cast(value.value(), dtype) : convert_item(b, value, dtype));
  }
  Object source = listed ? array_from_sequence(b, value, dtype) : value;
  if (source.is(Kind::Union)) refuse("a sequence whose items vary in type is assigned to an array");
  const int extra = source.rank() - static_cast<int>(target.shape().size());
  if (extra <= 0) return source;
  if (listed || target.is_element() || (target.gathers() && target.shape().size() < 2)) {
    refuse("a sequence is assigned to a place of lower rank");
  }
  const Values shape = source.shape();
  for (int axis = 0; axis < extra; ++axis) {
    b.require(eq(shape[axis], 1), "ValueError", "could not broadcast input array from shape ",
              ShapeText{shape}, " into shape ", ShapeText{target.shape()});
  }
  return b.view(source, {shape.begin() + extra, shape.end()},
                [&](const Values& at) { return ir::concatenate(Values(extra, b.integer(0)), at); });
}

}  // namespace

Value wrap_subscript(Value subscript, Value extent) { return subscript + select(subscript < 0, extent, 0); }

Selection resolve_slice(Builder& b, const Object& slice, Value length) {
  const Value step = slice.items[2].is(Kind::None) ? b.integer(1) : slice_bound(b, slice.items[2]);
  b.require(ne(step, 0), "ValueError", "slice step cannot be zero");
  const Value backwards = b.known(step < 0);
  const Value first = select(backwards, b.integer(-1), 0);
  const Value last = length + first;
  const auto given_at = [&](int k) {
    return slice.items[k].is(Kind::None) ? Value() : slice_bound(b, slice.items[k]);
  };
  const Value low = given_at(0);
  const Value high = given_at(1);
  const auto clamped = [&](Value given, Value absent) {
    if (!given) return absent;
    // The clamps that change nothing on their side of zero let the result be seen to be modest.
    const Value from_end = max(min(max(given, -ir::kMaxExtent - 1), -1) + length, first);
    return select(b.known(given < 0), from_end, min(max(given, 0), last));
  };
  const Value start = clamped(low, select(backwards, last, first));
  const Value stop = clamped(high, select(backwards, first, last));
  // `a[k:k + 1]` broadcasts for certain once `k` has been checked.
  if (step.equals(1) && low && high == low + 1 && b.known((low >= 0) & (low < length)).equals(1)) {
    return {start, step, b.integer(1)};
  }
  // A longer step selects no fewer elements than this one does, and might overflow.
  const Value modest_step = min(max(step, -ir::kMaxExtent), ir::kMaxExtent);
  const Value pace = max(select(backwards, -modest_step, modest_step), 1);
  const Value span = max(select(backwards, start - stop, stop - start), 0);
  // In this form the step is seen not to be zero.
  return {start, select(backwards, -pace, pace), pace.equals(1) ? span : as_extent((span + pace - 1) / pace)};
}

Object row_of(Builder& b, const Object& array, Value position) {
  if (array.rank() == 1) return Object::scalar(b.evaluate(array.at({&position, 1})));
  const Values shape = array.shape();
  return b.view(array, {shape.begin() + 1, shape.end()},
                [&](const Values& at) { return ir::concatenate({position}, at); });
}

Object index_array(Builder& b, const Object& array, const Object& key) {
  const Indexer indexer(b, array, key);
  const auto place = [&](const Values& at) { return indexer.subscripts(at); };
  if (!indexer.gathers() && !indexer.is_element()) return b.view(array, indexer.shape(), place);
  indexer.check_index_arrays();
  const auto element = [&](const Values& at) { return array.at(place(at)); };
  // With an ellipsis, even one element is an array.
  return holds(key, Kind::Ellipsis) ? b.generate(indexer.shape(), indexer.order(), element)
                                    : b.compute(indexer.shape(), indexer.order(), element);
}

void assign_to_array(Builder& b, const Object& array, const Object& key, const Object& value) {
  require_writeable(b, array);
  const Indexer indexer(b, array, key);
  const Object source = prepare_value(b, value, indexer, array.dtype());
  require_broadcastable(b, source, indexer.shape());
  indexer.check_index_arrays();
  b.scatter(
      array, indexer.shape(), indexer.order_for(source),
      [&](const Values& at) { return indexer.subscripts(at); },
      [&](const Values& at) { return cast(broadcast_at(b, source, indexer.shape(), at), array.dtype()); });
}

}  // namespace plait::library
