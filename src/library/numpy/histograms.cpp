// Counting values into bins.
#include <optional>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/searching.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

using ir::Reduction;
using syntax::CompareOperator;

/// NumPy adds up the weights of this many values at a time, which shows in how they round.
constexpr std::int64_t kBlock = 65536;

using ByPosition = std::function<Value(Value)>;

Object zeros(Builder& b, Value count, DType dtype) {
  return call(b, "numpy.zeros", {Object::number(count), Object::dtype_object(dtype)});
}

/// The totals of `weight(k)` by `bin(k)`, for `k` in [0, count) and in that order. What is not one of the
/// `bins` counts as the last. Requires: there is a bin if there is a value.
Object tally(Builder& b, Value bins, Value count, const ByPosition& bin, const ByPosition& weight) {
  const Object totals = zeros(b, bins, weight(b.integer(0)).dtype());
  const Value last = cast(totals.extent(0) - 1, DType::UInt64);
  for_each_trip(b, count, [&](Value k) {
    const Value place = b.evaluate(cast(min(cast(bin(k), DType::UInt64), last), DType::Int64));
    store(b, totals, {place}, item_at(totals, place) + weight(k));
  });
  return totals;
}

ByPosition ones(Builder& b) {
  return [&b](Value /*k*/) { return b.integer(1); };
}

ByPosition in_float64(const Object& weights) {
  return [weights](Value k) { return cast(item_at(weights, k), DType::Float64); };
}

Object bincount(Builder& b, const Arguments& args) {
  const Object& given = args["x"];
  const Object x =
      given.is_sequence() && given.items.empty() ? zeros(b, b.integer(0), DType::Int64) : as_numpy(b, given);
  require_vector(b, x);
  if (is_inexact(x.dtype()) && !given.is(Kind::Array)) refuse("bincount() is compiled for ints");
  require_same_kind(b, x.dtype(), DType::Int64);
  if (x.dtype() == DType::UInt64 && b.host().numpy_version() < 203) {
    refuse("bincount() of uint64 depends on the release of NumPy before 2.3");
  }
  const Value least = as_index(b, integer_or(b, args, "minlength", 0));
  b.require(least >= 0, "ValueError", "'minlength' must not be negative");

  const Value count = x.extent(0);
  const ByPosition bin = [&](Value k) { return cast(item_at(x, k), DType::Int64); };
  // A negative one becomes larger than any other.
  const Value largest =
      reduce_range(b, Reduction::Maximum, count, [&](Value k) { return cast(bin(k), DType::UInt64); });
  b.require(largest < highest(DType::Int64), "ValueError", "'list' argument must have no negative elements");
  const Value bins = max(select(count > 0, cast(largest, DType::Int64) + 1, 0), least);
  if (!args.has("weights")) return tally(b, bins, count, bin, ones(b));

  const auto weighted = [&] {
    const Object weights = as_numpy(b, args["weights"]);
    require_vector(b, weights);
    if (is_complex(weights.dtype())) b.raise("TypeError", "weights may not be complex");
    b.require(eq(weights.extent(0), count), "ValueError", "The weights and list don't have the same length.");
    return tally(b, bins, count, bin, in_float64(weights));
  };
  // Without values, NumPy does not look at the weights, not even for the dtype.
  return b.branch(count > 0, weighted, [&] { return zeros(b, least, DType::Int64); });
}

/// The first and the last edge as a tuple, from `range` or else from the values. Their types vary by path.
Object outer_edges(Builder& b, const Object& values, const Object& range) {
  const auto widened = [&](const Objects& ends) {
    const auto holds = [&](CompareOperator op) { return truth(b, compare(b, op, ends[0], ends[1])); };
    for (const Object& end : ends) {
      if (!end.is_scalar() || is_complex(end.dtype()) || end.dtype() == DType::Bool) {
        refuse("range= is compiled for pairs of real numbers");
      }
    }
    b.require(~holds(CompareOperator::Gt), "ValueError", "max must be larger than min in range parameter.");
    b.require(is_finite(ends[0].value()) & is_finite(ends[1].value()), "ValueError", "range of [", ends[0],
              ", ", ends[1], "] is not finite");
    const auto apart = [&] { return Object::tuple({(Term(b, ends[0]) - 0.5), (Term(b, ends[1]) + 0.5)}); };
    return b.branch(holds(CompareOperator::Eq), apart, [&] { return Object::tuple(ends); });
  };
  if (!range.is(Kind::None)) return widened(unpack(b, range, 2));
  return b.branch(
      values.extent(0) > 0,
      [&] { return widened({call(b, "numpy.min", {values}), call(b, "numpy.max", {values})}); },
      [&] { return Object::tuple({python_int(b, 0), python_int(b, 1)}); });
}

/// Calls `use` with the outer edges as plain scalars.
Object with_outer_edges(Builder& b, const Object& values, const Object& range,
                        const std::function<Object(const Object&, const Object&)>& use) {
  return b.dispatch_all({outer_edges(b, values, range)},
                        [&](const Objects& ends) { return use(ends[0].items[0], ends[0].items[1]); });
}

Value any_step(Builder& b, const Object& edges, const std::function<Value(Value, Value)>& is_wanted) {
  return reduce_range(b, Reduction::Or, max(edges.extent(0) - 1, 0),
                      [&](Value k) { return is_wanted(item_at(edges, k), item_at(edges, k + 1)); });
}

/// The edges that `bins=` lists, or nothing if it is a number.
std::optional<Object> listed_edges(Builder& b, const Object& bins) {
  Object edges = as_numpy(b, bins);
  if (edges.rank() == 0) return std::nullopt;
  if (edges.rank() > 1) b.raise("ValueError", "`bins` must be 1d, when an array");
  if (is_complex(edges.dtype()) || edges.dtype() == DType::Bool) refuse("bins= is compiled for real numbers");
  b.require(~any_step(b, edges, [](Value x, Value y) { return x > y; }), "ValueError",
            "`bins` must increase monotonically, when an array");
  return edges;
}

Object edge_count(Builder& b, const Object& bins) {
  const Value count = as_index(b, bins);
  b.require(count >= 1, "ValueError", "`bins` must be positive, when an integer");
  return Object::number(min(max(count, 1), ir::kMaxExtent) + 1);
}

/// Bins of one width, so that a value's bin can be computed.
struct UniformBins {
  Object edges;
  Value first;  ///< Like `last`, of the edges' dtype.
  Value last;
  Value span;  ///< A float64.

  /// The bin of a value that is in range. Rounding can put the estimate one off, so the edges decide.
  [[nodiscard]] Value find(Value x) const {
    const Value bins = edges.extent(0) - 1;
    const Value scaled = cast(x - first, DType::Float64) / span * cast(bins, DType::Float64);
    const Value estimate = clipped(cast(scaled, DType::Int64), bins);
    const Value change = cast(x >= item_at(edges, estimate + 1), DType::Int64) -
                         cast(x < item_at(edges, estimate), DType::Int64);
    return clipped(estimate + change, bins);
  }
};

Object with_uniform_bins(Builder& b, const Object& values, const Arguments& args,
                         const std::function<Object(const UniformBins&)>& use) {
  const Object count = edge_count(b, integer_or(b, args, "bins", 10));
  const auto describe = [&](const Object& first, const Object& last) {
    const DType promoted = common_dtype(b, {first, last, values});
    const DType dtype = is_float(promoted) ? promoted : DType::Float64;
    const Object edges =
        call(b, "numpy.linspace", {first, last, count}, {{"dtype", Object::dtype_object(dtype)}});
    // The difference of two integers is exact, and fits an unsigned one.
    const DType own = common_dtype(b, {first, last});
    const auto widened = [&](const Object& end) {
      return cast(convert_operand(b, end, own), is_integer(own) ? DType::UInt64 : own);
    };
    return Object::tuple({edges, Object::scalar(convert_operand(b, first, dtype)),
                          Object::scalar(convert_operand(b, last, dtype)),
                          Object::scalar(cast(widened(last) - widened(first), DType::Float64))});
  };
  // The paths meet first, so that what counts is written once.
  return b.dispatch_all({with_outer_edges(b, values, args["range"], describe)}, [&](const Objects& plain) {
    const Objects& parts = plain.front().items;
    b.require(~any_step(b, parts[0], [](Value x, Value y) { return x >= y; }), "ValueError",
              "Too many bins for data range. Cannot create ", count.value() - 1, " finite-sized bins.");
    return use({parts[0], parts[1].value(), parts[2].value(), parts[3].value()});
  });
}

/// Leaves out the last total, which is that of the values that are in no bin.
Object without_outliers(Builder& b, const Object& totals, DType dtype) {
  return b.generate({as_extent(totals.extent(0) - 1)}, {0},
                    [&](const Values& at) { return cast(totals.at(at), dtype); });
}

Object count_uniformly(Builder& b, const Object& values, const UniformBins& bins, const Object& range,
                       const std::optional<Object>& weights) {
  // Near 2**63, a float cannot tell which integers are in range.
  Objects limits = range.is(Kind::None) || !is_integer(values.dtype()) ? Objects() : unpack(b, range, 2);
  if (!std::ranges::all_of(limits, is_index)) limits.clear();
  const Value slots = bins.edges.extent(0);
  const ByPosition bin = [&](Value k) {
    const Object value = Object::scalar(b.evaluate(item_at(values, k)));
    const Value x = cast(value.value(), bins.edges.dtype());
    Value inside = (x >= bins.first) & (x <= bins.last);
    if (!limits.empty()) {
      inside = ufunc(b, "greater_equal", {value, limits[0]}).value() &
               ufunc(b, "less_equal", {value, limits[1]}).value();
    }
    return select(inside, bins.find(x), slots - 1);
  };
  const Value count = values.extent(0);
  if (!weights) return without_outliers(b, tally(b, slots, count, bin, ones(b)), DType::Int64);

  const Object totals = zeros(b, slots - 1, weights->dtype());
  const ByPosition weight = in_float64(*weights);
  for_each_trip(b, (count + (kBlock - 1)) / kBlock, [&](Value block) {
    const Value start = block * kBlock;
    const Object part = tally(
        b, slots, as_extent(min(count - start, kBlock)), [&](Value k) { return bin(start + k); },
        [&](Value k) { return weight(start + k); });
    b.assign(totals, [&](const Values& at) { return totals.at(at) + cast(part.at(at), totals.dtype()); });
  });
  return totals;
}

/// For each value, 0 if it is below the edges, and otherwise one more than its bin. The last bin is closed.
Object places_among(Builder& b, const Object& values, const Object& edges) {
  const DType dtype = common_dtype(b, {values, edges});
  const Object places = search_sorted(b, SortedItems::of(edges), values, dtype, Side::Right);
  const auto last_edge = [&] { return Object::scalar(b.evaluate(item_at(edges, edges.extent(0) - 1))); };
  const Value last = b.branch(edges.extent(0) > 0, last_edge, [&] {
                        return Object::scalar(b.pool().integer(0, edges.dtype()));
                      }).value();
  return b.generate(values.shape(), {0}, [&](const Values& at) {
    return places.at(at) - cast(eq(cast(values.at(at), dtype), cast(last, dtype)), DType::Int64);
  });
}

Object count_by_search(Builder& b, const Object& values, const Object& edges,
                       const std::optional<Object>& weights) {
  if (weights && weights->dtype() == DType::Bool) {
    refuse("weights= is compiled for numbers beside listed bins");
  }
  const Object places = places_among(b, values, edges);
  ByPosition weight = ones(b);
  if (weights) {
    weight = is_float(weights->dtype()) ? in_float64(*weights) : SortedItems::of(*weights).item;
  }
  const Object totals = tally(
      b, max(edges.extent(0), 1), values.extent(0), [&](Value k) { return item_at(places, k) - 1; }, weight);
  return without_outliers(b, totals, weights ? weights->dtype() : DType::Int64);
}

Object real_values(Builder& b, const Object& object, std::string_view routine) {
  Object array = as_array(b, object);
  if (is_complex(array.dtype())) refuse(routine, "() is compiled for real numbers");
  return array;
}

Object histogram(Builder& b, const Arguments& args) {
  const Object a = real_values(b, args["a"], args.routine());
  if (a.dtype() == DType::Bool) refuse("a histogram of bools issues a warning");
  std::optional<Object> weights;
  if (args.has("weights")) {
    const Object given = real_values(b, args["weights"], args.routine());
    b.require(same_shape(b, given.shape(), a.shape()), "ValueError",
              "weights should have the same shape as a.");
    weights = flattened(b, given);
  }
  const Object values = flattened(b, a);
  const auto result = [&](const Object& edges, const Builder::Thunk& count) {
    if (!args.takes("density")) return edges;
    const Term counts(b, count());
    return with_flag(b, args["density"], [&](bool density) {
      if (!density) return Object::tuple({counts, edges});
      const Object widths = converted(b, call(b, "numpy.diff", {edges}), DType::Float64);
      return Object::tuple({(counts / widths / counts.numpy("sum")), edges});
    });
  };
  if (const auto edges = listed_edges(b, integer_or(b, args, "bins", 10))) {
    return result(*edges, [&] { return count_by_search(b, values, *edges, weights); });
  }
  return with_uniform_bins(b, values, args, [&](const UniformBins& bins) {
    return result(bins.edges, [&] { return count_uniformly(b, values, bins, args["range"], weights); });
  });
}

/// The edges along one axis of a grid. Their dtype may vary by path.
Object grid_edges(Builder& b, const Object& values, const Object& bins, const Object& range) {
  if (const auto edges = listed_edges(b, bins)) {
    b.require(edges->extent(0) > 0, "IndexError", "index -1 is out of bounds for axis 0 with size 0");
    return *edges;
  }
  b.require(~truth(b, compare(b, CompareOperator::Lt, bins, python_int(b, 1))), "ValueError",
            "`bins` must be positive, when an integer");
  return with_outer_edges(b, values, range, [&](const Object& first, const Object& last) {
    return call(b, "numpy.linspace", {first, last, edge_count(b, bins)});
  });
}

Object count_on_grid(Builder& b, const Objects& columns, const Objects& edges, const Object& given_weights) {
  const Value count = columns.front().extent(0);
  // Each axis has a further bin at both ends, for the values that are out of range.
  Values padded;
  Values shape;
  Objects places;
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    padded.push_back(edges[axis].extent(0) + 1);
    shape.push_back(as_extent(edges[axis].extent(0) - 1));
    places.push_back(places_among(b, columns[axis], edges[axis]));
  }
  padded = as_shape(b, Object::integers(padded), DType::Float64);
  const Object bins = b.generate({count}, {0}, [&](const Values& at) {
    Values subscripts;
    for (const Object& place : places) subscripts.push_back(place.at(at));
    return flat_position(b, padded, subscripts);
  });
  const Object all =
      call(b, "numpy.bincount", {bins, given_weights, Object::number(product(b.pool(), padded))});
  return b.dispatch(all, [&](const Object& totals) {
    return b.generate(shape, ir::c_order(shape.size()), [&](Values at) {
      for (Value& subscript : at) subscript = subscript + 1;
      return cast(item_at(totals, flat_position(b, padded, at)), DType::Float64);
    });
  });
}

Object as_density(Builder& b, const Object& counts, const Objects& edges) {
  Term density(b, counts);
  for (int axis = 0; axis < counts.rank(); ++axis) {
    density =
        density / with_unit_axes(b, call(b, "numpy.diff", {edges[axis]}), other_axes(counts.rank(), {axis}));
  }
  return (density / call(b, "numpy.sum", {counts}));
}

/// A tuple of the counts and of the edges along each axis. `bins` has an item for each column.
Object grid_histogram(Builder& b, const Arguments& args, const Objects& columns, const Objects& bins) {
  const Objects ranges = args.has("range") ? items_of(b, args["range"]) : Objects(columns.size());
  if (bins.size() != columns.size() || ranges.size() != columns.size()) {
    b.raise("ValueError", "bins and range must have one entry per dimension");
  }
  Objects all_edges;
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    all_edges.push_back(grid_edges(b, columns[axis], bins[axis], ranges[axis]));
  }
  return b.dispatch_all(all_edges, [&](Objects edges) {
    const Object counts = count_on_grid(b, columns, edges, args["weights"]);
    const auto scaled = [&](bool density) { return density ? as_density(b, counts, edges) : counts; };
    edges.insert(edges.begin(), with_flag(b, args["density"], scaled));
    return Object::tuple(edges);
  });
}

/// The coordinates of some points, from one vector for each axis.
Objects columns_of(Builder& b, const Arguments& args, Objects columns) {
  if (columns.empty()) refuse(args.routine(), "() is compiled for at least one axis");
  for (Object& column : columns) {
    column = real_values(b, column, args.routine());
    if (column.rank() != 1) refuse(args.routine(), "() is compiled for a vector for each axis");
    b.require(eq(column.extent(0), columns.front().extent(0)), "ValueError",
              "the coordinates must have the same length.");
  }
  const DType dtype = common_dtype(b, columns);
  for (Object& column : columns) column = converted(b, column, dtype);
  return columns;
}

Object histogram2d(Builder& b, const Arguments& args) {
  const Objects columns = columns_of(b, args, {args["x"], args["y"]});
  const Object bins = integer_or(b, args, "bins", 10);
  if (!bins.is_sequence() && bins.rank() == 0) return grid_histogram(b, args, columns, {bins, bins});
  const Value length = iterate(b, bins).length;
  b.require(ne(length, 1), "ValueError", "bins must have one entry per dimension");
  return b.branch(
      eq(length, 2), [&] { return grid_histogram(b, args, columns, unpack(b, bins, 2)); },
      [&] { return grid_histogram(b, args, columns, Objects(2, as_array(b, bins))); });
}

Object histogramdd(Builder& b, const Arguments& args) {
  const Object& sample = args["sample"];
  const Objects columns =
      columns_of(b, args,
                 sample.rank() == 1 ? Objects{sample}
                                    : items_of(b, sample.rank() == 2 ? transposed(b, sample) : sample));
  const Object bins = integer_or(b, args, "bins", 10);
  const bool is_shared = !bins.is_sequence() && bins.rank() == 0;
  const Object all =
      grid_histogram(b, args, columns, is_shared ? Objects(columns.size(), bins) : items_of(b, bins));
  return b.dispatch(all, [&](const Object& parts) {
    return Object::tuple(
        {parts.items.front(), Object::of(Kind::List, {parts.items.begin() + 1, parts.items.end()})});
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.bincount", "x, /, weights=, minlength=", bincount},
    {"numpy.histogram", "a, bins=, range=, density=, weights=", histogram},
    {"numpy.histogram_bin_edges", "a, bins=, range=, weights=", histogram},
    {"numpy.histogram2d", "x, y, bins=, range=, density=, weights=", histogram2d},
    {"numpy.histogramdd", "sample, bins=, range=, density=, weights=", histogramdd},
};

}  // namespace

Routines histogram_routines() { return kRoutines; }

}  // namespace plait::library
