#include "library/numpy/searching.h"

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// How many times one pass over the keys halves the candidates. No branch depends on the data, so the
/// searches of neighbouring keys overlap, and so do their cache misses.
constexpr int kHalvingsPerPass = 5;

/// The least number of passes that leaves one of `count + 1` candidates.
Value passes_for(Value count) {
  Value passes = like(count, 0);
  for (std::int64_t reach = 1; reach <= ir::kMaxExtent; reach <<= kHalvingsPerPass) {
    passes = passes + cast(count >= reach, DType::Int64);
  }
  return passes;
}

/// Narrows the places that a key may have: `candidates` of them, from `first` on. Gives the new first.
Value narrow(const SortedItems& items, Value key, Side side, Value first, Value candidates) {
  for (int step = 0; step < kHalvingsPerPass && !candidates.equals(1); ++step) {
    const Value half = candidates >> 1;
    const Value item = cast(items.item(max(first + half - 1, 0)), key.dtype());
    const Value goes_before = side == Side::Left ? ~precedes(key, item, true) & ~is_nan(item)
                                                 : precedes(item, key, true) | is_nan(key);
    first = first + (half & -cast(goes_before, DType::Int64));
    candidates = candidates - half;
  }
  return first;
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
  b.require(eq(select(ascending, fall, rise), steps), "ValueError",
            "bins must be monotonically increasing or decreasing");
  return ascending;
}

Object digitize(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["x"]);
  const Object edges = as_numpy(b, args["bins"]);
  if (is_complex(x.dtype())) b.raise("TypeError", "x may not be complex");
  require_vector(b, edges);
  if (is_complex(edges.dtype())) b.raise("TypeError", "bins may not be complex");
  const Value count = edges.extent(0);
  const Value ascending = ascends(b, edges);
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
  const Value count = b.known(items.count);
  const Value passes = passes_for(count);
  const auto pass = [&](const Values& at, Value first, Value number) {
    // Halving rounds up, so this many candidates are left after the earlier passes.
    const Value candidates = (count >> (number * kHalvingsPerPass)) + 1;
    return narrow(items, cast(keys.at(at), dtype), side, first, candidates);
  };
  const Value zero = b.integer(0);
  const AxisOrder order = ir::c_order(keys.rank());
  if (passes.equals(1)) {
    return b.compute(keys.shape(), order, [&](const Values& at) { return pass(at, zero, zero); });
  }
  if (keys.rank() == 0) {
    return Object::scalar(
        carry_through(b, passes, zero, [&](Value number, Value first) { return pass({}, first, number); }));
  }
  const Object places = b.generate(keys.shape(), order, [&](const Values& /*at*/) { return zero; });
  for_each_trip(b, passes, [&](Value number) {
    b.assign(places, [&](const Values& at) { return pass(at, places.at(at), number); });
  });
  return places;
}

}  // namespace plait::library
