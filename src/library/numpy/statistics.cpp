// Means, spreads, norms and comparisons of whole arrays. Each takes NumPy's steps, and so rounds where NumPy
// does.
#include <limits>

#include "library/convert.h"
#include "library/numpy/reductions.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

using ir::Reduction;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Object sum(Builder& b, const Object& a, const Grouping& grouping) {
  return reduce_array(b, Reduction::Sum, a, a.dtype(), grouping);
}

Value all_of(Builder& b, const Object& bools) {
  return reduce_array(b, Reduction::And, bools, DType::Bool, Grouping::whole(bools)).value();
}

/// The dtype in which statistics of an operand are taken.
DType inexact_dtype(const Object& a) { return is_inexact(a.dtype()) ? a.dtype() : DType::Float64; }

Object squared_magnitudes(Builder& b, const Object& a) {
  return map_elements(
      b, a, [](Value x) { return is_complex(x.dtype()) ? real(x) * real(x) + imag(x) * imag(x) : x * x; });
}

/// How many elements each group has.
Object group_sizes(Builder& b, const Object& a, const Grouping& grouping) {
  if (!grouping.mask) return Object::scalar(ir::product(b.pool(), ir::in_order(a.shape(), grouping.axes)));
  const Object ones = map_elements(b, a, [&](Value /*x*/) { return b.integer(1); });
  return sum(b, ones, grouping);
}

/// The quotient, in the dtype of the totals.
Object divided(Builder& b, const Object& totals, const Object& counts) {
  return converted(b, ufunc(b, "divide", {totals, counts}), totals.dtype());
}

Object mean_of(Builder& b, const Object& a, DType dtype, const Grouping& grouping) {
  return divided(b, reduce_array(b, Reduction::Sum, a, dtype, grouping), group_sizes(b, a, grouping));
}

Object mean(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  const DType dtype = as_dtype(b, args["dtype"]).value_or(inexact_dtype(a));
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    return deliver(b, mean_of(b, a, dtype, grouping), args["out"]);
  });
}

Object variance_of(Builder& b, const Object& a, const Arguments& args, const Grouping& grouping) {
  const std::optional<DType> dtype = as_dtype(b, args["dtype"]);
  if (dtype && (!is_float(*dtype) || is_complex(a.dtype()))) {
    refuse("dtype= is compiled here only for real floats");
  }
  const Object ddof = integer_or(b, args, "ddof", 0);
  if (!ddof.is_scalar() || is_complex(ddof.dtype())) refuse("ddof= is compiled for a real scalar");

  // A single centre stays a scalar, which is read once.
  const bool is_single = std::ssize(grouping.axes) == a.rank();
  const Object centres =
      mean_of(b, a, dtype.value_or(inexact_dtype(a)), {grouping.axes, !is_single, grouping.mask});
  const Object squares = squared_magnitudes(b, ufunc(b, "subtract", {a, centres}));
  const Object totals = reduce_array(b, Reduction::Sum, squares, dtype.value_or(squares.dtype()), grouping);
  const Object freedom = ufunc(b, "subtract", {group_sizes(b, a, grouping), ddof});
  return divided(b, totals, map_elements(b, freedom, [](Value count) { return max(count, 0); }));
}

template <bool kRoot>
Object spread(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object variance = variance_of(b, a, args, grouping);
    return deliver(b, kRoot ? ufunc(b, "sqrt", {variance}) : variance, args["out"]);
  });
}

/// Weights that are given along the reduced axes only, as a view that broadcasts against the operand.
Object spread_weights(Builder& b, const Object& weights, const Object& a, const Axes& axes) {
  b.require(same_shape(b, weights.shape(), ir::in_order(a.shape(), axes)), "ValueError",
            "Shape of weights must be consistent with shape of a along specified axis.");
  const Values shape = placed(Values(a.rank(), b.integer(1)), axes, weights.shape());
  return b.view(weights, shape, [&](const Values& at) { return ir::in_order(at, axes); });
}

Object weighted_mean(Builder& b, const Object& a, const Object& weights, const Grouping& grouping) {
  const DType dtype = common_dtype(b, {Object::scalar(b.pool().integer(0, inexact_dtype(a))), weights});
  const Object scale = reduce_array(b, Reduction::Sum, weights, dtype, grouping);
  b.require(all_of(b, converted(b, scale, DType::Bool)), "ZeroDivisionError",
            "Weights sum to zero, can't be normalized");
  const Object weighted = call(b, "numpy.multiply", {a, weights}, {{"dtype", Object::dtype_object(dtype)}});
  return ufunc(b, "divide", {sum(b, weighted, grouping), scale});
}

Object average(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    if (!args.has("weights")) {
      const Object result = mean_of(b, a, inexact_dtype(a), grouping);
      // NumPy divides one size by the other even if it is not asked for the sum of the weights.
      b.require(element_count(b, result) > 0, "ZeroDivisionError", "division by zero");
      return result;
    }
    const Object weights = as_array(b, args["weights"]);
    return b.branch(
        same_shape(b, a.shape(), weights.shape()), [&] { return weighted_mean(b, a, weights, grouping); },
        [&] {
          if (!args.has("axis")) {
            b.raise("TypeError", "Axis must be specified when shapes of a and weights differ.");
          }
          return weighted_mean(b, a, spread_weights(b, weights, a, grouping.axes), grouping);
        });
  });
}

Object ptp(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object greatest = reduce_array(b, Reduction::Maximum, a, a.dtype(), grouping);
    return ufunc(b, "subtract", {greatest, reduce_array(b, Reduction::Minimum, a, a.dtype(), grouping)});
  });
}

Object replacing_nans(Builder& b, const Object& a, double replacement) {
  if (!is_inexact(a.dtype())) return a;
  return b.compute(a.shape(), layout_like(a, 'K'),
                   [&](const Values& at) { return select(is_nan(a.at(at)), replacement, a.at(at)); });
}

Object not_nans(Builder& b, const Object& a) {
  return map_elements(b, a, [](Value x) { return ~is_nan(x); });
}

Object nansum(Builder& b, const Arguments& args) {
  return call(b, "numpy.sum", {replacing_nans(b, as_numpy(b, args["a"]), 0)},
              args.keywords({"axis", "dtype", "out", "keepdims", "initial", "where"}));
}

Object nanmean(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (!is_inexact(a.dtype())) return mean(b, args);
  const DType dtype = as_dtype(b, args["dtype"]).value_or(a.dtype());
  if (!is_inexact(dtype)) b.raise("TypeError", "If a is inexact, then dtype must be inexact");
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object totals = reduce_array(b, Reduction::Sum, replacing_nans(b, a, 0), dtype, grouping);
    const Object counts = reduce_array(b, Reduction::Sum, not_nans(b, a), DType::Int64, grouping);
    return deliver(b, divided(b, totals, counts), args["out"]);
  });
}

template <Reduction kReduction>
Object nan_extreme(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (is_complex(a.dtype())) refuse(args.routine(), "() is not compiled for complex numbers");
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const double loser = kReduction == Reduction::Minimum ? kInfinity : -kInfinity;
    const Object extremes = reduce_array(b, kReduction, replacing_nans(b, a, loser), a.dtype(), grouping);
    if (!is_float(a.dtype())) return deliver(b, extremes, args["out"]);
    const Object found = reduce_array(b, Reduction::Or, not_nans(b, a), DType::Bool, grouping);
    const auto or_nan = [&](const Values& at) {
      return select(found.at(at), extremes.at(at), std::numeric_limits<double>::quiet_NaN());
    };
    return deliver(b, b.compute(found.shape(), found.layout(), or_nan), args["out"]);
  });
}

Object euclidean_norm(Builder& b, const Object& x, const Grouping& grouping) {
  return ufunc(b, "sqrt", {sum(b, squared_magnitudes(b, x), grouping)});
}

/// Each order that NumPy sets apart has a branch, which is gone if the order is a constant.
Object vector_norm(Builder& b, const Object& x, Value order, const Grouping& grouping) {
  const DType dtype = real_of(x.dtype());
  const auto magnitudes = [&] { return ufunc(b, "absolute", {x}); };
  const std::vector<std::pair<double, Builder::Thunk>> special = {
      {2, [&] { return euclidean_norm(b, x, grouping); }},
      {1, [&] { return sum(b, magnitudes(), grouping); }},
      {0, [&] { return reduce_array(b, Reduction::Sum, converted(b, x, DType::Bool), dtype, grouping); }},
      {kInfinity,
       [&] {
         return reduce_array(b, Reduction::Maximum, magnitudes(), dtype, grouping, b.pool().real(0, dtype));
       }},
      {-kInfinity, [&] { return reduce_array(b, Reduction::Minimum, magnitudes(), dtype, grouping); }},
  };
  const std::function<Object(std::size_t)> from = [&](std::size_t k) {
    if (k < special.size()) {
      return b.branch(eq(order, special[k].first), special[k].second, [&] { return from(k + 1); });
    }
    const Value power = cast(order, dtype);
    const Object total = sum(b, ufunc(b, "power", {magnitudes(), Object::scalar(power)}), grouping);
    return ufunc(b, "power", {total, Object::scalar(1 / power)});
  };
  return from(0);
}

Object norm(Builder& b, const Arguments& args) {
  const Object given = as_numpy(b, args["x"]);
  const Object x = converted(b, given, inexact_dtype(given));
  const Object& order = args["ord"];
  return with_grouping(b, args, x, [&](const Grouping& grouping) {
    const std::size_t count = grouping.axes.size();
    if (count != 1 && count != 2 && (args.has("axis") || args.has("ord"))) {
      b.raise("ValueError", "Improper number of dimensions to norm.");
    }
    const bool is_frobenius =
        count == 2 && order.is(Kind::String) && (order.type.name == "fro" || order.type.name == "f");
    if (order.is(Kind::None) || is_frobenius) return euclidean_norm(b, x, grouping);
    if (count != 1 || !order.is(Kind::Number) || is_complex(order.dtype())) {
      refuse(
          "norm() is compiled for vectors with a Python number as the order, and for matrices as the "
          "Frobenius norm");
    }
    return vector_norm(b, x, cast(order.value(), DType::Float64), grouping);
  });
}

Object allclose(Builder& b, const Arguments& args) {
  const Object close =
      call(b, "numpy.isclose", {args["a"], args["b"]}, args.keywords({"rtol", "atol", "equal_nan"}));
  return b.dispatch(close, [&](const Object& bools) { return Object::number(all_of(b, bools)); });
}

Object array_equal(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["a1"]);
  const Object y = as_numpy(b, args["a2"]);
  const Value nans_match = truth(b, args["equal_nan"]);
  const auto compare = [&] {
    const Object equal = ufunc(b, "equal", {x, y});
    return Object::number(all_of(b, b.compute(equal.shape(), equal.layout(), [&](const Values& at) {
      return equal.at(at) | (nans_match & is_nan(x.at(at)) & is_nan(y.at(at)));
    })));
  };
  return b.branch(same_shape(b, x.shape(), y.shape()), compare, [&] { return b.boolean(false); });
}

constexpr std::string_view kMean = "a, axis=, dtype=, out=, keepdims=, *, where=";
constexpr std::string_view kSpread = "a, axis=, dtype=, out=, ddof=, keepdims=, *, where=";

constexpr Routine kRoutines[] = {
    {"numpy.mean .mean", kMean, mean},
    {"numpy.var .var", kSpread, spread<false>},
    {"numpy.std .std", kSpread, spread<true>},
    {"numpy.average", "a, axis=, weights=, *, keepdims=", average},
    {"numpy.ptp", "a, axis=, *, keepdims=", ptp},
    {"numpy.nansum", "a, axis=, dtype=, out=, keepdims=, initial=, where=", nansum},
    {"numpy.nanmean", kMean, nanmean},
    {"numpy.nanmin", "a, axis=, out=, keepdims=", nan_extreme<Reduction::Minimum>},
    {"numpy.nanmax", "a, axis=, out=, keepdims=", nan_extreme<Reduction::Maximum>},
    {"numpy.linalg.norm", "x, ord=, axis=, keepdims=", norm},
    {"numpy.allclose", "a, b, rtol=, atol=, equal_nan=", allclose},
    {"numpy.array_equal", "a1, a2, equal_nan=", array_equal},
};

}  // namespace

Routines statistics_routines() { return kRoutines; }

}  // namespace plait::library
