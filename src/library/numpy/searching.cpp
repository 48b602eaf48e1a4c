#include "library/numpy/searching.h"

#include <bit>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// How many times one pass over the keys halves their places. No branch depends on the data, so the searches
/// of neighbouring keys overlap, and so do their cache misses. A longer chain of loads overlaps less.
constexpr int kHalvingsPerPass = 2;
/// A search that is known to take no more halvings than this is one formula, which fuses.
constexpr int kMaxFusedHalvings = 4;

/// The number of binary digits of an extent.
Value bit_width(Value count) {
  if (const auto known = count.integer()) {
    return like(count, std::bit_width(static_cast<std::uint64_t>(*known)));
  }
  // An extent is exact as a float, whose exponent then tells.
  return max((bitcast(cast(count, DType::Float64), DType::Int64) >> 52) - 1022, 0);
}

/// Halves the places that a key may have, which begin at `first`, and gives where they begin then. After
/// `step` halvings, `(count >> step) + 1` are left. A negative `step` does nothing.
Value halve(const SortedItems& items, Value key, Side side, Value first, Value step) {
  const Value half = select(step < 0, 0, ((items.count >> max(step, 0)) + 1) >> 1);
  const Value item = cast(items.item(first + max(half - 1, 0)), key.dtype());
  const Value goes_before = side == Side::Left ? ~precedes(key, item, true) & ~is_nan(item)
                                               : precedes(item, key, true) | is_nan(key);
  return select(goes_before, first + half, first);
}

Object searchsorted(Builder& b, const Arguments& args) {
  const Side side = one_of(args, "side", {"left", "right"}) == "left" ? Side::Left : Side::Right;
  const Object a = as_numpy(b, args["a"]);
  const Object keys = as_numpy(b, args["v"]);
  const DType dtype = common_dtype(b, {a, keys});
  if (is_complex(dtype)) refuse("searchsorted() is compiled for real numbers");
  require_vector(b, a);
  if (!args.has("sorter")) return search_sorted(b, SortedItems::of(a), keys, dtype, side);

  const Object sorter = as_numpy(b, args["sorter"]);
  if (sorter.rank() != 1 || !is_signed(sorter.dtype())) refuse("sorter= is compiled for a vector of ints");
  const Value count = a.extent(0);
  b.require(eq(sorter.extent(0), count), "ValueError", "sorter.size must equal a.size");
  const auto is_bad = [&](Value position) { return is_outside(position, count); };
  b.require(~reduce_elements(b, Reduction::Or, sorter, is_bad) | eq(element_count(b, keys), 0), "ValueError",
            "Sorter index out of range.");
  const auto item = [&](Value k) { return item_at(a, cast(item_at(sorter, k), DType::Int64)); };
  return search_sorted(b, {count, item}, keys, dtype, side);
}

constexpr std::string_view kNotMonotonic = "bins must be monotonically increasing or decreasing";

/// Whether the edges ascend. Raises unless they do or they descend, which no NaN does.
Value all_ascend(Builder& b, const Object& edges) {
  const auto are_ordered = [&](int low, int high) {
    return reduce_range(b, Reduction::And, max(edges.extent(0) - 1, 0),
                        [&](Value k) { return item_at(edges, k + low) <= item_at(edges, k + high); });
  };
  const Value ascending = are_ordered(0, 1);
  b.require(ascending | are_ordered(1, 0), "ValueError", kNotMonotonic);
  return ascending;
}

/// Whether the edges ascend, as the first two that differ tell. Raises unless the others keep to that.
Value ascends(Builder& b, const Object& edges) {
  const Value count = edges.extent(0);
  const Value steps = max(count - 1, 0);
  const auto edge = [&](Value k) { return cast(item_at(edges, k), DType::Float64); };
  const auto first_step = [&](const std::function<Value(Value, Value)>& is_wanted) {
    const auto position = [&](Value k) { return select(is_wanted(edge(k), edge(k + 1)), k, steps); };
    return min(reduce_range(b, Reduction::Minimum, steps, position), steps);
  };
  const Value rise = first_step([](Value x, Value y) { return x < y; });
  const Value fall = first_step([](Value x, Value y) { return x > y; });
  const Value change = first_step([](Value x, Value y) { return ne(x, y); });
  const Value ascending = eq(rise, change);
  b.require(eq(select(ascending, fall, rise), steps), "ValueError", kNotMonotonic);
  return ascending;
}

Object digitize(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["x"]);
  const Object edges = as_numpy(b, args["bins"]);
  if (is_complex(x.dtype())) b.raise("TypeError", "x may not be complex");
  require_vector(b, edges);
  if (is_complex(edges.dtype())) b.raise("TypeError", "bins may not be complex");
  const Value count = edges.extent(0);
  const Value ascending = b.host().numpy_version() >= 206 ? all_ascend(b, edges) : ascends(b, edges);
  const SortedItems items{count,
                          [&](Value k) { return item_at(edges, select(ascending, k, count - 1 - k)); }};
  return with_flag(b, args["right"], [&](bool right) {
    const Object places =
        search_sorted(b, items, x, common_dtype(b, {x, edges}), right ? Side::Left : Side::Right);
    const auto from_either_end = [&](Value place) { return select(ascending, place, count - place); };
    return map_elements(b, places, from_either_end);
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.searchsorted ndarray.searchsorted", "a, v, side=, sorter=", searchsorted},
    {"numpy.digitize", "x, bins, right=", digitize},
};

}  // namespace

Routines searching_routines() { return kRoutines; }

SortedItems SortedItems::of(const Object& vector) {
  return {vector.extent(0), [vector](Value position) { return item_at(vector, position); }};
}

Object search_sorted(Builder& b, const SortedItems& items, const Object& keys, DType dtype, Side side) {
  const Value steps = bit_width(b.known(items.count));
  const auto halvings = [&](const Values& at, Value first, Value done, Wide more) {
    for (int k = 0; k < more; ++k) first = halve(items, cast(keys.at(at), dtype), side, first, done + k);
    return first;
  };
  const Value zero = b.integer(0);
  const AxisOrder order = ir::c_order(keys.rank());
  if (const auto few = steps.integer(); few && *few <= kMaxFusedHalvings) {
    return b.compute(keys.shape(), order, [&](const Values& at) { return halvings(at, zero, zero, *few); });
  }
  if (keys.rank() == 0) {
    return Object::scalar(
        carry_through(b, steps, zero, [&](Value step, Value first) { return halvings({}, first, step, 1); }));
  }
  const Value passes = (steps + (kHalvingsPerPass - 1)) / kHalvingsPerPass;
  const Object places = b.generate(keys.shape(), order, [&](const Values& /*at*/) { return zero; });
  for_each_trip(b, passes, [&](Value pass) {
    // Any idle steps come first, while a key's first place is sure to be that of an item.
    const Value done = steps - (passes - pass) * kHalvingsPerPass;
    b.assign(places, [&](const Values& at) { return halvings(at, places.at(at), done, kHalvingsPerPass); });
  });
  return places;
}

}  // namespace plait::library
