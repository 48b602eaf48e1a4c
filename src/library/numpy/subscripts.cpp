// Routines whose results are for indexing with.
#include <algorithm>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/mapping.h"
#include "library/numpy/positions.h"
#include "library/numpy/stepwise.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

constexpr int kMaxRank = 16;

Object key_itself(Builder& /*b*/, const Arguments& args) { return args["key"]; }

Object key_as_tuple(Builder& /*b*/, const Arguments& args) {
  return args["key"].is(Kind::Tuple) ? args["key"] : Object::tuple({args["key"]});
}

Object diagonal_subscripts(Builder& b, const Object& count, std::optional<Wide> rank) {
  if (!rank || *rank < 0 || *rank > kMaxRank) refuse("ndim= is compiled as a small constant");
  return Object::tuple(Objects(static_cast<std::size_t>(*rank), call(b, "numpy.arange", {count})));
}

Object diag_indices(Builder& b, const Arguments& args) {
  return diagonal_subscripts(b, args["n"], integer_or(b, args, "ndim", 2).constant());
}

const Object& model_array(const Arguments& args) {
  if (!args["arr"].is_numpy()) refuse(args.routine(), "() is compiled for an array");
  return args["arr"];
}

Object diag_indices_from(Builder& b, const Arguments& args) {
  const Object& a = model_array(args);
  if (a.rank() < 2) b.raise("ValueError", "input array must be at least 2-d");
  b.require(same_shape(b, a.shape(), Values(a.rank(), a.extent(0))), "ValueError",
            "All dimensions of input must be of equal length");
  return diagonal_subscripts(b, Object::number(a.extent(0)), a.rank());
}

Object triangle_subscripts(Builder& b, const Arguments& args, const Object& rows, const Object& columns) {
  const bool upper = args.routine().starts_with("numpy.triu");
  const Term k = Term(b, integer_or(b, args, "k", 0)) - (upper ? 1 : 0);
  const Object lower = call(b, "numpy.tri", {rows, columns, k, Object::dtype_object(DType::Bool)});
  return Object::tuple(b.nonzero(upper ? call(b, "numpy.invert", {lower}) : lower));
}

Object triangle_indices(Builder& b, const Arguments& args) {
  return triangle_subscripts(b, args, args["n"], args["m"]);
}

Object triangle_indices_from(Builder& b, const Arguments& args) {
  const Object& a = model_array(args);
  if (a.rank() != 2) b.raise("ValueError", "input array must be 2-d");
  return triangle_subscripts(b, args, Object::number(a.extent(0)), Object::number(a.extent(1)));
}

Object argwhere(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  if (a.rank() == 0) return b.empty(DType::Int64, {cast(truth(b, a), DType::Int64), b.integer(0)}, {0, 1});
  return transposed(b, call(b, "numpy.stack", {call(b, "numpy.nonzero", {a})}));
}

/// The extents of a `shape` or `dims` argument, whose product fits an int64.
Values as_dimensions(Builder& b, const Object& object) {
  Values extents;
  Value size = b.integer(1);
  for (const Object& item : is_index(object) ? Objects{object} : items_of(b, object)) {
    const Value extent = integer_argument(b, item, "shape");
    b.require((extent >= 0) & ~apply(Op::MultiplyOverflows, {size, extent}), "ValueError",
              "dimensions are negative or too large");
    size = size * extent;
    extents.push_back(max(extent, 0));
  }
  if (extents.empty()) refuse("subscripts are converted for a shape without axes");
  return extents;
}

Object as_subscripts(Builder& b, const Object& object) {
  const Object subscripts = as_numpy(b, object);
  if (is_inexact(subscripts.dtype())) b.raise("TypeError", "only int indices permitted");
  return converted(b, subscripts, DType::Int64);
}

/// The axes from the one that changes most slowly in the `order=` of a call.
AxisOrder reading_order(const Arguments& args, std::size_t rank) {
  return layout_of(as_order(args["order"], 'C', "CF"), rank);
}

Object unravel_index(Builder& b, const Arguments& args) {
  const Values shape = as_dimensions(b, args["shape"]);
  const Object positions = as_subscripts(b, args["indices"]);
  const AxisOrder order = reading_order(args, shape.size());
  const Value size = product(b.pool(), shape);
  b.require(~reduce_elements(b, ir::Reduction::Or, positions, [&](Value k) { return is_outside(k, size); }),
            "ValueError", "index is out of bounds for array with size ", size);
  Objects subscripts(shape.size());
  for (std::size_t k = 0; k < shape.size(); ++k) {
    subscripts[order[k]] = map_elements(b, positions, [&](Value position) {
      return subscripts_at(ir::in_order(shape, order), max(position, 0))[k];
    });
  }
  return Object::tuple(subscripts);
}

std::vector<std::string> modes_of(Builder& b, const Arguments& args, std::size_t rank) {
  if (!args["mode"].is_sequence()) {
    return {rank, std::string(one_of(args, "mode", {"raise", "wrap", "clip"}))};
  }
  std::vector<std::string> modes;
  for (const Object& mode : args["mode"].items) {
    const std::string& name = modes.emplace_back(mode.type.name);
    if (name != "raise" && name != "wrap" && name != "clip") {
      refuse("mode= is compiled as raise, wrap or clip");
    }
  }
  if (modes.size() != rank) b.raise("ValueError", "list of clipmodes has wrong length");
  return modes;
}

Object ravel_multi_index(Builder& b, const Arguments& args) {
  const Values shape = as_dimensions(b, args["dims"]);
  const std::vector<std::string> modes = modes_of(b, args, shape.size());
  const AxisOrder order = reading_order(args, shape.size());
  Objects subscripts = items_of(b, args["multi_index"]);
  if (subscripts.size() != shape.size()) {
    b.raise("ValueError", "parameter multi_index must be a sequence of length ",
            static_cast<int>(shape.size()));
  }
  for (Object& along_axis : subscripts) along_axis = as_subscripts(b, along_axis);

  const Mapping mapping(b, subscripts);
  const auto is_invalid = [&](const Values& at) {
    Value invalid = b.pool().boolean(false);
    for (const int axis : order) {
      invalid = invalid | (modes[axis] == "raise" ? is_outside(at[axis], shape[axis]) : eq(shape[axis], 0));
    }
    return invalid;
  };
  b.require(~mapping.any(is_invalid), "ValueError", "invalid entry in coordinates array");
  return mapping.compute([&](Values at) {
    for (const int axis : order) at[axis] = under_mode(modes[axis], at[axis], shape[axis]);
    return flat_position(b, ir::in_order(shape, order), ir::in_order(at, order));
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.s_.__getitem__", "self, key, /", key_itself},
    {"numpy.index_exp.__getitem__", "self, key, /", key_as_tuple},
    {"numpy.diag_indices", "n, ndim=", diag_indices},
    {"numpy.diag_indices_from", "arr", diag_indices_from},
    {"numpy.triu_indices numpy.tril_indices", "n, k=, m=", triangle_indices},
    {"numpy.triu_indices_from numpy.tril_indices_from", "arr, k=", triangle_indices_from},
    {"numpy.argwhere", "a", argwhere},
    {"numpy.unravel_index", "indices, shape, order=", unravel_index},
    {"numpy.ravel_multi_index", "multi_index, dims, mode=, order=", ravel_multi_index},
};

}  // namespace

Routines subscript_routines() { return kRoutines; }

}  // namespace plait::library
