// Norms of vectors and matrices. Each order that NumPy sets apart has a branch, which is gone if the order is
// a constant.
#include <cmath>

#include "library/algebra/contraction.h"
#include "library/convert.h"
#include "library/numpy/statistics.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

using ir::Reduction;
using Cases = std::vector<std::pair<double, Builder::Thunk>>;

Object by_order(Builder& b, Value order, std::span<const Cases::value_type> cases,
                const Builder::Thunk& otherwise) {
  if (cases.empty()) return otherwise();
  return b.branch(eq(order, cases.front().first), cases.front().second,
                  [&] { return by_order(b, order, cases.subspan(1), otherwise); });
}

Object euclidean_norm(Builder& b, const Object& x, const Grouping& grouping) {
  return ufunc(b, "sqrt", {sum_of(b, squared_magnitudes(b, x), grouping)});
}

Object least(Builder& b, const Object& sizes, const Grouping& grouping) {
  return reduce_array(b, Reduction::Minimum, sizes, sizes.dtype(), grouping);
}

/// NumPy has let there be none since 2.3.
Object greatest(Builder& b, const Object& sizes, const Grouping& grouping) {
  const Value initial = b.host().numpy_version() >= 203 ? b.pool().real(0, sizes.dtype()) : Value();
  return reduce_array(b, Reduction::Maximum, sizes, sizes.dtype(), grouping, initial);
}

Value numeric_order(const Object& order) {
  if (!order.is(Kind::Number) || is_complex(order.dtype())) {
    refuse("the order of a norm is compiled as a string or a real Python number");
  }
  return cast(order.value(), DType::Float64);
}

Object vector_norm_of(Builder& b, const Object& x, const Object& ord, const Grouping& grouping) {
  if (ord.is(Kind::None)) return euclidean_norm(b, x, grouping);
  if (ord.is(Kind::String)) b.raise("ValueError", "Invalid norm order '", ord, "' for vectors");
  const Value order = numeric_order(ord);
  const DType dtype = real_of(x.dtype());
  const auto magnitudes = [&] { return ufunc(b, "absolute", {x}); };
  const Cases special = {
      {2, [&] { return euclidean_norm(b, x, grouping); }},
      {1, [&] { return sum_of(b, magnitudes(), grouping); }},
      {0, [&] { return reduce_array(b, Reduction::Sum, converted(b, x, DType::Bool), dtype, grouping); }},
      {HUGE_VAL, [&] { return greatest(b, magnitudes(), grouping); }},
      {-HUGE_VAL, [&] { return least(b, magnitudes(), grouping); }},
  };
  return by_order(b, order, special, [&] {
    const Value power = cast(order, dtype);
    const Object total = sum_of(b, ufunc(b, "power", {magnitudes(), Object::scalar(power)}), grouping);
    return ufunc(b, "power", {total, Object::scalar(1 / power)});
  });
}

/// The singular values of each matrix, as a column that stands where the matrix did.
Object singular_values(Builder& b, const Object& x, const Axes& axes) {
  Axes arranged = other_axes(x.rank(), axes);
  arranged.insert(arranged.end(), axes.begin(), axes.end());
  const Object values = call(b, "numpy.linalg.svdvals", {permuted(b, x, arranged)});
  arranged.pop_back();
  return aligned(b, values, arranged, x.rank());
}

Object matrix_norm_of(Builder& b, const Object& x, const Object& ord, const Grouping& grouping) {
  const std::string& name = ord.type.name;
  if (ord.is(Kind::None) || name == "fro" || name == "f") return euclidean_norm(b, x, grouping);
  const auto spectrum = [&] { return singular_values(b, x, grouping.axes); };
  const auto invalid = [&]() -> Object { b.raise("ValueError", "Invalid norm order for matrices."); };
  if (ord.is(Kind::String)) return name == "nuc" ? sum_of(b, spectrum(), grouping) : invalid();

  const auto sums_along = [&](int which) {
    return sum_of(b, ufunc(b, "absolute", {x}), {{grouping.axes[which]}, true});
  };
  const Cases orders = {
      {1, [&] { return greatest(b, sums_along(0), grouping); }},
      {-1, [&] { return least(b, sums_along(0), grouping); }},
      {HUGE_VAL, [&] { return greatest(b, sums_along(1), grouping); }},
      {-HUGE_VAL, [&] { return least(b, sums_along(1), grouping); }},
      {2, [&] { return greatest(b, spectrum(), grouping); }},
      {-2, [&] { return least(b, spectrum(), grouping); }},
  };
  return by_order(b, numeric_order(ord), orders, invalid);
}

Object as_inexact(Builder& b, const Object& object) {
  const Object x = as_numpy(b, object);
  return converted(b, x, inexact_dtype(x));
}

Object norm(Builder& b, const Arguments& args) {
  const Object x = as_inexact(b, args["x"]);
  return with_grouping(b, args, x, [&](const Grouping& grouping) {
    if (!args.has("axis") && !args.has("ord")) return euclidean_norm(b, x, grouping);
    switch (grouping.axes.size()) {
      case 1: return vector_norm_of(b, x, args["ord"], grouping);
      case 2: return matrix_norm_of(b, x, args["ord"], grouping);
      default: b.raise("ValueError", "Improper number of dimensions to norm.");
    }
  });
}

Object vector_norm(Builder& b, const Arguments& args) {
  const Object x = as_inexact(b, args["x"]);
  return with_grouping(b, args, x,
                       [&](const Grouping& grouping) { return vector_norm_of(b, x, args["ord"], grouping); });
}

Object matrix_norm(Builder& b, const Arguments& args) {
  const Object last_two = Object::integers(Values{b.integer(-2), b.integer(-1)});
  return call(b, "numpy.linalg.norm", {args["x"], args["ord"], last_two}, args.keywords({"keepdims"}));
}

constexpr Routine kRoutines[] = {
    {"numpy.linalg.norm", "x, ord=, axis=, keepdims=", norm},
    {"numpy.linalg.vector_norm", "x, /, *, axis=, keepdims=, ord=", vector_norm},
    {"numpy.linalg.matrix_norm", "x, /, *, keepdims=, ord=", matrix_norm},
};

}  // namespace

Routines norm_routines() { return kRoutines; }

}  // namespace plait::library
