// Routines that shift, select or mask elements, written in terms of the others so that they fuse.
#include <algorithm>

#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// Each pass of `diff` is written out.
constexpr int kMaxDifferences = 8;

Value integer_argument(Builder& b, const Object& argument, std::string_view parameter) {
  if (!is_index(argument)) refuse(parameter, "= is compiled for ints");
  return as_index(b, argument);
}

Object rolled(Builder& b, const Object& a, const Object& shift, int axis) {
  const Value length = a.extent(axis);
  const Value offset = wrap_subscript(integer_argument(b, shift, "shift") % max(length, 1), length);
  // The vectoriser splits a loop where a subscript wraps, which leaves two plain copies.
  return b.generate(a.shape(), layout_like(a, 'K'), [&](const Values& at) {
    return a.at(placed(at, {axis}, {wrap_subscript(at[axis] - offset, length)}));
  });
}

Objects one_or_many(const Object& object) { return object.is_sequence() ? object.items : Objects{object}; }

Object roll(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  Objects shifts = one_or_many(args["shift"]);
  Objects axes = one_or_many(args.has("axis") ? args["axis"] : Object::number(b.integer(0)));
  if (shifts.empty() || axes.empty()) refuse("roll() is compiled for at least one shift and one axis");
  if (shifts.size() == 1) shifts.resize(axes.size(), Object(shifts.front()));
  if (axes.size() == 1) axes.resize(shifts.size(), Object(axes.front()));
  if (shifts.size() != axes.size()) refuse("roll() needs as many shifts as axes");

  Object result = args.has("axis") ? a : flattened(b, a);
  const int rank = result.rank();
  for (std::size_t k = 0; k < shifts.size(); ++k) {
    result = with_axis(b, axes[k], rank, [&](int axis) { return rolled(b, result, shifts[k], axis); });
  }
  return args.has("axis") ? result : reshaped(b, result, a.shape());
}

/// Ones where `inside` holds of the number of an element's diagonal, and zeros elsewhere.
Object band(Builder& b, const Values& shape, DType dtype, const std::function<Value(Value)>& inside) {
  return b.generate(shape, {0, 1}, [&](const Values& at) { return cast(inside(at[1] - at[0]), dtype); });
}

Value diagonal_number(Builder& b, const Arguments& args) {
  return integer_argument(b, integer_or(b, args, "k", 0), "k");
}

Object tri(Builder& b, const Arguments& args) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(DType::Float64);
  const Value rows = max(integer_argument(b, args["N"], "N"), 0);
  const Value columns = args.has("M") ? max(integer_argument(b, args["M"], "M"), 0) : rows;
  const Value k = diagonal_number(b, args);
  return band(b, as_shape(b, Object::integers(Values{rows, columns}), dtype), dtype,
              [&](Value own) { return own <= k; });
}

template <bool kUpper>
Object triangle(Builder& b, const Arguments& args) {
  const Object m = as_numpy(b, args["m"]);
  if (m.rank() == 0) b.raise("TypeError", "tri() missing 1 required positional argument: 'N'");
  const Value k = diagonal_number(b, args);
  const Values shape = {m.extent(std::max(m.rank() - 2, 0)), m.shape().back()};
  const Object kept = band(b, shape, DType::Bool, [&](Value own) { return kUpper ? own >= k : own <= k; });
  return call(b, "numpy.where", {kept, m, Object::scalar(b.pool().integer(0, m.dtype()))});
}

Object diag(Builder& b, const Arguments& args) {
  const Object v = as_array(b, args["v"]);
  const auto number = [&](int constant) { return Object::number(b.integer(constant)); };
  if (v.rank() == 2) return diagonal(b, v, integer_or(b, args, "k", 0), number(0), number(1));
  if (v.rank() != 1) b.raise("ValueError", "Input must be 1- or 2-d.");

  // A diagonal that is further out than this makes the matrix too large either way.
  const Value k = min(max(diagonal_number(b, args), -ir::kMaxExtent), ir::kMaxExtent);
  const Values corner = {max(-k, 0), max(k, 0)};
  const Value side = v.extent(0) + corner[0] + corner[1];
  const Object result =
      call(b, "numpy.zeros", {Object::integers(Values{side, side}), Object::dtype_object(v.dtype())});
  b.scatter(
      result, v.shape(), {0}, [&](const Values& at) { return Values{corner[0] + at[0], corner[1] + at[0]}; },
      [&](const Values& at) { return v.at(at); });
  return result;
}

Object fill_diagonal(Builder& b, const Arguments& args) {
  const Object& a = args["a"];
  if (!a.is(Kind::Array)) refuse("fill_diagonal() is compiled for an array");
  if (a.rank() < 2) b.raise("ValueError", "array must be at least 2-d");
  if (a.rank() > 2) {
    b.require(same_shape(b, a.shape(), Values(a.rank(), a.extent(0))), "ValueError",
              "All dimensions of input must be of equal length");
  }
  require_writeable(b, a);
  const Object values =
      flattened(b, call(b, "numpy.asarray", {args["val"], Object::dtype_object(a.dtype())}));
  // The values repeat if there are too few, and if there are none, nothing is written.
  const Value count = values.extent(0);
  const Value length = select(count > 0, min(a.extent(0), a.extent(1)), 0);
  // One at a time, as in NumPy, where values that are a view of the array see the earlier writes.
  Builder::Widening stateless;
  return b.loop(length, Object::none(), stateless, [&](Builder::Join& next, Value i, const Object& none) {
    b.scatter(
        a, {}, {}, [&](const Values& /*at*/) { return Values(a.rank(), i); },
        [&](const Values& /*at*/) { return values.at(Values{i % max(count, 1)}); });
    b.jump(next, none);
  });
}

Object trace(Builder& b, const Arguments& args) {
  const Object terms = call(b, "numpy.diagonal", {args["a"]}, args.keywords({"offset", "axis1", "axis2"}));
  return call(b, "numpy.sum", {terms, Object::number(b.integer(-1))}, args.keywords({"dtype", "out"}));
}

/// `a` with what a call of `diff` puts before and after it.
Object with_margins(Builder& b, const Arguments& args, const Object& a, int axis) {
  const auto margin = [&](const Object& object) {
    const Object given = as_array(b, object);
    const Values shape = placed(a.shape(), {axis}, {b.integer(1)});
    return given.rank() > 0 ? given : call(b, "numpy.broadcast_to", {given, Object::integers(shape)});
  };
  Objects parts = {a};
  if (args.passed("prepend")) parts.insert(parts.begin(), margin(args["prepend"]));
  if (args.passed("append")) parts.push_back(margin(args["append"]));
  return parts.size() == 1
             ? a
             : call(b, "numpy.concatenate", {Object::tuple(parts), Object::number(b.integer(axis))});
}

Object diff(Builder& b, const Arguments& args) {
  const std::optional<Wide> times = integer_or(b, args, "n", 1).constant();
  if (!times || *times > kMaxDifferences) {
    refuse("diff() is compiled for a constant n of at most ", kMaxDifferences);
  }
  if (*times == 0) return args["a"];
  if (*times < 0) b.raise("ValueError", "order must be non-negative but got ", args["n"]);
  const Object a = as_numpy(b, args["a"]);
  if (a.rank() == 0) b.raise("ValueError", "diff requires input that is at least one dimensional");

  const Object none = Object::none();
  const Object later = Object::of(Kind::Slice, {Object::number(b.integer(1)), none, none});
  const Object earlier = Object::of(Kind::Slice, {none, Object::number(b.integer(-1)), none});
  return with_axis(b, integer_or(b, args, "axis", -1), a.rank(), [&](int axis) {
    Object result = with_margins(b, args, a, axis);
    for (int pass = 0; pass < *times; ++pass) {
      result = call(b, result.dtype() == DType::Bool ? "numpy.not_equal" : "numpy.subtract",
                    {index_along(b, result, axis, later), index_along(b, result, axis, earlier)});
    }
    return result;
  });
}

Object take(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  const Object a = args.has("axis") && given.rank() > 0 ? given : flattened(b, given);
  if (args["indices"].is(Kind::Array)) require_same_kind(b, args["indices"].dtype(), DType::Int64);
  const Object indices = call(b, "numpy.int64", {args["indices"]});
  const auto along = [&](int axis) {
    const auto gather = [&] {
      const Object taken = index_along(b, a, axis, indices);
      return taken.is(Kind::Array) ? copy_of(b, taken, taken.dtype(), 'C') : taken;
    };
    // With nothing before the axis, NumPy does not look at the indices.
    const auto nothing = [&] {
      Values shape = a.shape();
      const Values inserted = indices.shape();
      shape.insert(shape.erase(shape.begin() + axis), inserted.begin(), inserted.end());
      return b.empty(a.dtype(), shape, ir::c_order(shape.size()));
    };
    Value has_rows = b.pool().boolean(true);
    for (int outer = 0; outer < axis; ++outer) has_rows = has_rows & (a.extent(outer) > 0);
    return b.branch(has_rows, gather, nothing);
  };
  return args.has("axis") ? with_axis(b, args["axis"], a.rank(), along) : along(0);
}

Object meshgrid(Builder& b, const Arguments& args) {
  const std::string indexing = args.passed("indexing") ? args["indexing"].type.name : "xy";
  if (indexing != "xy" && indexing != "ij") refuse("meshgrid() is compiled for indexing='xy' or 'ij'");
  const std::size_t rank = args["xi"].items.size();
  Axes axes = ir::c_order(rank);
  if (indexing == "xy" && rank > 1) std::swap(axes[0], axes[1]);
  Objects lines;
  Values lengths;
  for (const Object& item : args["xi"].items) {
    lengths.push_back(lines.emplace_back(flattened(b, as_array(b, item))).extent(0));
  }

  return with_flag(b, args["sparse"], [&](bool sparse) {
    Objects grids;
    for (std::size_t k = 0; k < rank; ++k) {
      const Values shape = sparse ? placed(Values(rank, b.integer(1)), {axes[k]}, {lengths[k]})
                                  : placed(lengths, axes, lengths);
      grids.push_back(b.generate(shape, ir::c_order(rank),
                                 [&](const Values& at) { return lines[k].at(Values{at[axes[k]]}); }));
    }
    return Object::tuple(grids);
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.roll", "a, shift, axis=", roll},
    {"numpy.tri", "N, M=, k=, dtype=", tri},
    {"numpy.triu", "m, k=", triangle<true>},
    {"numpy.tril", "m, k=", triangle<false>},
    {"numpy.diag", "v, k=", diag},
    {"numpy.fill_diagonal", "a, val", fill_diagonal},
    {"numpy.trace ndarray.trace", "a, offset=, axis1=, axis2=, dtype=, out=", trace},
    {"numpy.diff", "a, n=, axis=, prepend=, append=", diff},
    {"numpy.take ndarray.take", "a, indices, axis=", take},
    {"numpy.meshgrid", "*xi, sparse=, indexing=", meshgrid},
};

}  // namespace

Routines composite_routines() { return kRoutines; }

}  // namespace plait::library
