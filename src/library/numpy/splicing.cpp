// Arrays put together from pieces of others, beyond plain concatenation.
#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

Object concatenated(Builder& b, const Objects& parts, int axis) {
  return call(b, "numpy.concatenate", {Object::tuple(parts), python_int(b, axis)});
}

Object append(Builder& b, const Arguments& args) {
  const Objects parts = {as_array(b, args["arr"]), as_array(b, args["values"])};
  return call(b, "numpy.concatenate", {Object::tuple(parts), args["axis"]});
}

Object dstack(Builder& b, const Arguments& args) {
  Objects parts = items_of(b, args["tup"]);
  for (Object& part : parts) part = call(b, "numpy.atleast_3d", {part});
  return concatenated(b, parts, 2);
}

/// How deep the lists of `numpy.block` are nested. Adds what is in them to `leaves`.
int depth_of(Builder& b, Object& blocks, Objects& leaves) {
  if (blocks.is(Kind::Tuple)) b.raise("TypeError", "Only lists can be used to arrange blocks");
  if (!blocks.is(Kind::List)) {
    blocks = leaves.emplace_back(as_array(b, blocks));
    return 0;
  }
  if (blocks.items.empty()) refuse("block() is not compiled for an empty list");
  std::vector<int> depths;
  for (Object& item : blocks.items) depths.push_back(depth_of(b, item, leaves));
  if (std::ranges::min(depths) != std::ranges::max(depths)) {
    b.raise("ValueError", "List depths are mismatched.");
  }
  return depths.front() + 1;
}

Object assembled(Builder& b, const Object& blocks, int depth, int rank) {
  if (depth == 0) return with_least_rank(b, blocks, rank);
  Objects parts;
  for (const Object& item : blocks.items) parts.push_back(assembled(b, item, depth - 1, rank));
  return concatenated(b, parts, rank - depth);
}

Object block(Builder& b, const Arguments& args) {
  Object blocks = args["arrays"];
  Objects leaves;
  const int depth = depth_of(b, blocks, leaves);
  if (depth == 0) return copy_of(b, blocks, blocks.dtype(), 'C');
  Object result =
      assembled(b, blocks, depth, std::max(depth, std::ranges::max(leaves, {}, &Object::rank).rank()));
  // NumPy promotes row by row for a small result, and all at once for a large one.
  if (result.dtype() != common_dtype(b, leaves)) refuse("the dtype of this block() depends on its size");
  return result;
}

/// What `start:stop:step` stands for in `numpy.r_`. An imaginary step is a number of points.
Object numbers_of(Builder& b, const Object& slice) {
  const Object start = slice.items[0].is(Kind::None) ? python_int(b, 0) : slice.items[0];
  const Object& step = slice.items[2];
  if (slice.items[1].is(Kind::None)) refuse("a range of numbers has no end");
  if (!is_complex(step.dtype())) return call(b, "numpy.arange", {start, slice.items[1], step});
  return call(b, "numpy.linspace",
              {start, slice.items[1], call(b, "builtins.int", {call(b, "builtins.abs", {step})})});
}

/// `numpy.r_[...]` for rank 1, and `numpy.c_[...]` for rank 2.
template <int kRank>
Object strung_together(Builder& b, const Arguments& args) {
  Objects parts = args["key"].is(Kind::Tuple) ? args["key"].items : Objects{args["key"]};
  if (parts.empty()) b.raise("ValueError", "need at least one array to concatenate");
  for (Object& part : parts) part = part.is(Kind::Slice) ? numbers_of(b, part) : as_operand(b, part);
  const Object dtype = Object::dtype_object(common_dtype(b, parts));
  for (Object& part : parts) {
    part = with_least_rank(b, call(b, "numpy.asarray", {part, dtype}), 1);
    if (part.rank() < kRank) part = with_unit_axes(b, part, {1});
  }
  return concatenated(b, parts, kRank == 1 ? 0 : -1);
}

/// Calls `use` with the array and the axis of `numpy.insert` or `numpy.delete`.
Object along_edited_axis(Builder& b, const Arguments& args,
                         const std::function<Object(const Object&, int)>& use) {
  const Object array = as_array(b, args["arr"]);
  if (!args.has("axis")) return use(flattened(b, array), 0);
  return with_axis(b, args["axis"], array.rank(), [&](int axis) { return use(array, axis); });
}

/// An `obj` argument that is no slice, as a scalar or an array.
Object as_places(Builder& b, const Object& object) {
  const bool is_empty = object.is_sequence() && object.items.empty();
  return is_empty ? b.empty(DType::Int64, {b.integer(0)}, {0}) : as_numpy(b, object);
}

/// The one subscript in `places`, counted from the front. It may be at most `most`.
Value only_place(Builder& b, const Object& places, Value extent, Value most) {
  const Value given = as_index(b, Object::scalar(b.evaluate(places.at(Values(places.rank(), b.integer(0))))));
  b.require((given >= -extent) & (given <= most), "IndexError", "index ", given,
            " is out of bounds for an axis with size ", extent);
  return as_extent(wrap_subscript(given, extent));
}

Object without_slice(Builder& b, const Object& a, int axis, const Selection& gone) {
  const Value pace = max(gone.step, -gone.step);
  const Value first = select(gone.step < 0, gone.start + (gone.count - 1) * gone.step, gone.start);
  const Values shape = placed(a.shape(), {axis}, {as_extent(a.extent(axis) - gone.count)});
  const auto element = [&](const Values& at) {
    const Value passed =
        select(eq(pace, 1), gone.count, min((at[axis] - first) / max(pace - 1, 1) + 1, gone.count));
    return a.at(placed(at, {axis}, {at[axis] + select(at[axis] < first, 0, passed)}));
  };
  return with_order(b, a, 'A',
                    [&](char order) { return b.generate(shape, layout_of(order, a.rank()), element); });
}

Object without_places(Builder& b, const Object& a, int axis, const Object& places) {
  const Value extent = a.extent(axis);
  if (places.dtype() == DType::Bool) {
    b.require(same_shape(b, places.shape(), {extent}), "ValueError",
              "boolean array argument obj to delete must be one dimensional and match the axis length of ",
              extent);
    return index_along(b, a, axis, call(b, "numpy.invert", {places}));
  }
  const auto one = [&] {
    return without_slice(b, a, axis, {only_place(b, places, extent, extent - 1), b.integer(1), b.integer(1)});
  };
  const auto many = [&] {
    const Object kept =
        b.generate({extent}, {0}, [&](const Values& /*at*/) { return b.pool().boolean(true); });
    assign_to_array(b, kept, places, b.boolean(false));
    return index_along(b, a, axis, kept);
  };
  return is_integer(places.dtype()) ? b.branch(eq(element_count(b, places), 1), one, many) : many();
}

Object delete_routine(Builder& b, const Arguments& args) {
  return along_edited_axis(b, args, [&](const Object& a, int axis) {
    const Object& obj = args["obj"];
    return obj.is(Kind::Slice) ? without_slice(b, a, axis, resolve_slice(b, obj, a.extent(axis)))
                               : without_places(b, a, axis, as_places(b, obj));
  });
}

/// `a` with `count` more along an axis. Element `k` moves on by `shift(k)`, and `values` go to `gaps`.
Object spread(Builder& b, const Object& a, int axis, Value count, const std::function<Value(Value)>& shift,
              const Object& gaps, const Object& values) {
  const Values shape =
      as_shape(b, Object::integers(placed(a.shape(), {axis}, {a.extent(axis) + count})), a.dtype());
  return with_order(b, a, 'A', [&](char order) {
    const AxisOrder layout = layout_of(order, a.rank());
    const Object result = b.empty(a.dtype(), shape, layout);
    Objects key(axis, slice_of());
    key.push_back(gaps);
    assign_to_array(b, result, Object::tuple(key), values);
    b.scatter(
        result, a.shape(), layout,
        [&](const Values& at) { return placed(at, {axis}, {at[axis] + shift(at[axis])}); },
        [&](const Values& at) { return a.at(at); });
    return result;
  });
}

Object insert_at_one(Builder& b, const Object& a, int axis, const Object& places, const Object& given) {
  const Value place = only_place(b, places, a.extent(axis), a.extent(axis));
  Object values =
      with_least_rank(b, call(b, "numpy.asarray", {given, Object::dtype_object(a.dtype())}), a.rank());
  if (places.rank() == 0) values = call(b, "numpy.moveaxis", {values, python_int(b, 0), python_int(b, axis)});
  const Value count = values.extent(axis);
  return spread(
      b, a, axis, count, [&](Value k) { return select(k < place, 0, count); }, slice_of(place, place + count),
      values);
}

/// Sorts the places by counting, which keeps the values for one place in their order.
Object insert_at_many(Builder& b, const Object& a, int axis, const Object& places, const Object& values) {
  const Value extent = a.extent(axis);
  const Value count = places.extent(0);
  const auto place = [&](Value k) { return wrap_subscript(cast(item_at(places, k), DType::Int64), extent); };
  b.require(
      ~reduce_range(b, ir::Reduction::Or, count, [&](Value k) { return is_outside(place(k), extent + 1); }),
      "IndexError", "an index is out of bounds for an axis with size ", extent);
  const Object sites =
      b.generate({count}, {0}, [&](const Values& at) { return clipped(place(at[0]), extent + 1); });
  const Object each = call(b, "numpy.bincount", {sites, Object::none(), Object::number(extent + 1)});
  const Object through = call(b, "numpy.cumsum", {each});
  const Object gaps = b.empty(DType::Int64, {count}, {0});
  for_each_trip(b, count, [&](Value k) {
    const Value site = b.evaluate(item_at(sites, k));
    const Value waiting = b.evaluate(item_at(each, site));
    store(b, gaps, {k}, site + item_at(through, site) - waiting);
    store(b, each, {site}, waiting - 1);
  });
  return spread(b, a, axis, count, [&](Value k) { return item_at(through, k); }, gaps, values);
}

Object insertion_places(Builder& b, const Object& obj, Value extent) {
  if (obj.is(Kind::Slice)) {
    const Selection chosen = resolve_slice(b, obj, extent);
    return b.generate({chosen.count}, {0},
                      [&](const Values& at) { return chosen.start + at[0] * chosen.step; });
  }
  if (obj.rank() == 1 && obj.dtype() == DType::Bool) return call(b, "numpy.flatnonzero", {obj});
  Object places = as_places(b, obj);
  if (places.rank() > 1) {
    b.raise("ValueError", "index array argument obj to insert must be one dimensional or scalar");
  }
  // NumPy adds to several places in their own dtype.
  const bool is_wide = is_signed(places.dtype()) && size_of(places.dtype()) >= 4;
  if (!is_wide && !is_index(places)) refuse("insert() is compiled for places that are int32 or int64");
  return places;
}

Object insert(Builder& b, const Arguments& args) {
  return along_edited_axis(b, args, [&](const Object& a, int axis) {
    const Object places = insertion_places(b, args["obj"], a.extent(axis));
    return b.branch(
        eq(element_count(b, places), 1), [&] { return insert_at_one(b, a, axis, places, args["values"]); },
        [&] { return insert_at_many(b, a, axis, places, args["values"]); });
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.append", "arr, values, axis=", append},
    {"numpy.dstack", "tup", dstack},
    {"numpy.block", "arrays", block},
    {"numpy.r_.__getitem__", "self, key, /", strung_together<1>},
    {"numpy.c_.__getitem__", "self, key, /", strung_together<2>},
    {"numpy.delete", "arr, obj, axis=", delete_routine},
    {"numpy.insert", "arr, obj, values, axis=", insert},
};

}  // namespace

Routines splicing_routines() { return kRoutines; }

}  // namespace plait::library
