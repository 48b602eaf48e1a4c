// Rolling, and the matrices that are told by their diagonals or their columns.
#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"
#include "library/python/iteration.h"

namespace plait::library {
namespace {

Object rolled(Builder& b, const Object& a, const Object& shift, int axis) {
  const Value length = a.extent(axis);
  const Value offset = wrap_subscript(integer_argument(b, shift, "shift") % max(length, 1), length);
  // The vectoriser splits a loop where a subscript wraps, which leaves two plain copies.
  return b.generate(a.shape(), layout_like(a, 'K'), [&](const Values& at) {
    return a.at(placed(at, {axis}, {wrap_subscript(at[axis] - offset, length)}));
  });
}

Object roll(Builder& b, const Arguments& args) {
  const Object a = as_array(b, args["a"]);
  const Object& shift = args["shift"];
  Objects shifts = shift.is(Kind::Array) && shift.rank() == 1 ? items_of(b, shift) : one_or_many(shift);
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
  if (v.rank() == 2) return diagonal(b, v, integer_or(b, args, "k", 0), python_int(b, 0), python_int(b, 1));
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

Object diagflat(Builder& b, const Arguments& args) {
  return call(b, "numpy.diag", {flattened(b, as_array(b, args["v"]))}, args.keywords({"k"}));
}

Object trace(Builder& b, const Arguments& args) {
  const Object terms = call(b, "numpy.diagonal", {args["a"]}, args.keywords({"offset", "axis1", "axis2"}));
  return call(b, "numpy.sum", {terms, Object::number(b.integer(-1))}, args.keywords({"dtype", "out"}));
}

Object vander(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["x"]);
  if (x.rank() != 1) b.raise("ValueError", "x must be a one-dimensional array or sequence.");
  const DType dtype = common_dtype(b, {x, Object::scalar(b.integer(0))});
  const Object length = Object::number(x.extent(0));
  const Values shape = as_shape(b, Object::tuple({length, args.has("N") ? args["N"] : length}), dtype);
  const Object powers = b.scan(ir::Reduction::Product, 1, {shape[0], max(shape[1] - 1, 1)}, {0, 1},
                               [&](const Values& at) { return cast(x.at(Values{at[0]}), dtype); });
  const Value increasing = truth(b, args["increasing"]);
  return b.generate(shape, {0, 1}, [&](const Values& at) {
    const Value exponent = select(increasing, at[1], shape[1] - 1 - at[1]);
    return select(exponent < 1, 1, powers.at(Values{at[0], max(exponent - 1, 0)}));
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.roll", "a, shift, axis=", roll},
    {"numpy.tri", "N, M=, k=, dtype=", tri},
    {"numpy.triu", "m, k=", triangle<true>},
    {"numpy.tril", "m, k=", triangle<false>},
    {"numpy.diag", "v, k=", diag},
    {"numpy.diagflat", "v, k=", diagflat},
    {"numpy.vander", "x, N=, increasing=", vander},
    {"numpy.trace ndarray.trace", "a, offset=, axis1=, axis2=, dtype=, out=", trace},
};

}  // namespace

Routines composite_routines() { return kRoutines; }

}  // namespace plait::library
