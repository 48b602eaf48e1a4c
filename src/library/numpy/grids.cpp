// The coordinates of the points of a grid.
#include <algorithm>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

/// A view of a vector that lies along one axis of a grid.
Object along(Builder& b, const Object& line, int axis, std::size_t rank) {
  return with_unit_axes(b, line, other_axes(static_cast<int>(rank), {axis}));
}

/// A tuple with each line along its own axis.
Object open_grid(Builder& b, Objects lines) {
  for (int axis = 0; axis < std::ssize(lines); ++axis) {
    lines[axis] = along(b, lines[axis], axis, lines.size());
  }
  return Object::tuple(lines);
}

/// One array whose first axis tells which of the lines is meant.
Object dense_grid(Builder& b, const Objects& lines, DType dtype) {
  Values extents = {b.integer(std::ssize(lines))};
  for (const Object& line : lines) extents.push_back(line.extent(0));
  const Values shape = as_shape(b, Object::integers(extents), dtype);
  return b.generate(shape, ir::c_order(shape.size()), [&](const Values& at) {
    Value coordinate = b.pool().undefined({dtype});
    for (int axis = 0; axis < std::ssize(lines); ++axis) {
      coordinate = select(eq(at[0], axis), cast(item_at(lines[axis], at[axis + 1]), dtype), coordinate);
    }
    return coordinate;
  });
}

Object counting_line(Builder& b, const Object& count, DType dtype, bool sparse) {
  if (!sparse) b.require(as_index(b, count) >= 0, "ValueError", "negative dimensions are not allowed");
  return call(b, "numpy.arange", {count}, {{"dtype", Object::dtype_object(dtype)}});
}

/// One `start:stop:step` of `numpy.mgrid`. An imaginary step is a number of points that include the stop.
class Ruler {
 public:
  Ruler(Builder& b, const Object& slice) : b_(b) {
    if (!slice.is(Kind::Slice)) refuse("a grid is compiled for slices");
    start_ = slice.items[0].is(Kind::None) ? python_int(b, 0) : slice.items[0];
    stop_ = slice.items[1];
    step_ = slice.items[2].is(Kind::None) ? python_int(b, 1) : slice.items[2];
    counts_points_ = is_complex(step_.dtype());
    if (counts_points_) step_ = call(b, "builtins.abs", {step_});
    for (const Object& number : numbers()) {
      if (!number.is_scalar() || is_complex(number.dtype())) refuse("a grid is compiled for real numbers");
    }
  }

  [[nodiscard]] bool counts_points() const { return counts_points_; }
  [[nodiscard]] Objects numbers() const { return {start_, stop_, step_}; }

  [[nodiscard]] Object line(DType dtype, bool sparse) const {
    const Term span = Term(b_, stop_) - start_;
    const Object count =
        counts_points_ ? call(b_, "builtins.int", {step_}) : call(b_, "math.ceil", {span / step_});
    Object step = step_;
    if (counts_points_) {
      const Value is_alone = eq(as_index(b_, count), 1);
      step = (span / Object::number(cast(select(is_alone, 1, as_index(b_, count) - 1), DType::Float64)));
      step.parts = {select(is_alone, 1, step.value())};
    }
    return Term(b_, counting_line(b_, count, dtype, sparse)) * step + start_;
  }

 private:
  Builder& b_;
  Object start_;
  Object stop_;
  Object step_;
  bool counts_points_ = false;
};

template <bool kSparse>
Object ruled_grid(Builder& b, const Arguments& args) {
  const Object& key = args["key"];
  if (!key.is(Kind::Tuple)) {
    const Ruler ruler(b, key);
    return ruler.counts_points() ? ruler.line(common_dtype(b, ruler.numbers()), true)
                                 : call(b, "numpy.arange", ruler.numbers());
  }
  std::vector<Ruler> rulers;
  Objects numbers = {python_int(b, 0)};
  for (const Object& slice : key.items) {
    std::ranges::copy(rulers.emplace_back(b, slice).numbers(), std::back_inserter(numbers));
  }
  const DType dtype = common_dtype(b, numbers);
  Objects lines;
  for (const Ruler& ruler : rulers) lines.push_back(ruler.line(dtype, kSparse));
  return kSparse ? open_grid(b, lines) : dense_grid(b, lines, dtype);
}

Object indices(Builder& b, const Arguments& args) {
  const DType dtype = args.passed("dtype") ? as_dtype(b, args["dtype"]).value_or(DType::Bool) : DType::Int64;
  return with_flag(b, args["sparse"], [&](bool sparse) {
    Objects lines = items_of(b, args["dimensions"]);
    for (Object& line : lines) {
      line = counting_line(b, Object::number(integer_argument(b, line, "dimensions")), dtype, sparse);
    }
    return sparse ? open_grid(b, lines) : dense_grid(b, lines, dtype);
  });
}

Object cross_index(Builder& b, const Arguments& args) {
  Objects lines = args["args"].items;
  for (Object& line : lines) {
    const bool is_untyped = line.is(Kind::Range) || (line.is_sequence() && line.items.empty());
    line = is_untyped ? array_from_sequence(b, line, DType::Int64) : as_array(b, line);
    if (line.rank() != 1) b.raise("ValueError", "Cross index must be 1 dimensional");
    if (line.dtype() == DType::Bool) line = b.nonzero(line).front();
  }
  return open_grid(b, lines);
}

Object meshgrid(Builder& b, const Arguments& args) {
  const Objects& given = args["xi"].items;
  Axes axes = ir::c_order(given.size());
  if (one_of(args, "indexing", {"xy", "ij"}) == "xy" && given.size() > 1) std::swap(axes[0], axes[1]);
  const auto grids = [&](bool copy, bool sparse) {
    if (!copy && sparse) refuse("meshgrid() gives a list if it is sparse and does not copy");
    Objects lines;
    Values shape(given.size());
    for (std::size_t k = 0; k < given.size(); ++k) {
      const Object a = as_array(b, given[k]);
      if (!copy && a.rank() != 1) refuse("meshgrid(copy=False) is compiled for vectors");
      lines.push_back(along(b, copy ? flattened(b, a) : a, axes[k], given.size()));
      shape[axes[k]] = lines.back().extent(axes[k]);
    }
    for (std::size_t k = 0; k < given.size(); ++k) {
      const auto own = [&](const Values& at) {
        return placed(Values(at.size(), b.integer(0)), {axes[k]}, {at[axes[k]]});
      };
      if (!sparse) lines[k] = b.view(lines[k], shape, own);
      if (copy) lines[k] = copy_of(b, lines[k], lines[k].dtype(), 'C');
    }
    return Object::tuple(lines);
  };
  return with_flag(b, args.passed("copy") ? args["copy"] : b.boolean(true), [&](bool copy) {
    return with_flag(b, args["sparse"], [&](bool sparse) { return grids(copy, sparse); });
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.meshgrid", "*xi, copy=, sparse=, indexing=", meshgrid},
    {"numpy.mgrid.__getitem__", "self, key, /", ruled_grid<false>},
    {"numpy.ogrid.__getitem__", "self, key, /", ruled_grid<true>},
    {"numpy.indices", "dimensions, dtype=, sparse=", indices},
    {"numpy.ix_", "*args", cross_index},
};

}  // namespace

Routines grid_routines() { return kRoutines; }

}  // namespace plait::library
