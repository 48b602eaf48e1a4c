// Means, spreads and comparisons of whole arrays. Each takes NumPy's steps, and so rounds where NumPy does.
#include "library/numpy/statistics.h"

#include <algorithm>
#include <utility>

#include "library/algebra/contraction.h"
#include "library/algebra/control.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/ufunc.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// How many elements each group has.
Object group_sizes(Builder& b, const Object& a, const Grouping& grouping) {
  if (!grouping.mask) return Object::scalar(ir::product(b.pool(), ir::in_order(a.shape(), grouping.axes)));
  const Object ones = map_elements(b, a, [&](Value /*x*/) { return b.integer(1); });
  return sum_of(b, ones, grouping);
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
  const Spread spread(b, args, a);
  const std::optional<DType> asked = as_dtype(b, args["dtype"]);
  const Object squares = squared_magnitudes(b, spread.deviations(grouping, [&](const Grouping& kept) {
    return mean_of(b, a, asked.value_or(inexact_dtype(a)), kept);
  }));
  const DType dtype = asked.value_or(is_inexact(a.dtype()) ? squares.dtype() : DType::Float64);
  const Object totals = reduce_array(b, Reduction::Sum, squares, dtype, grouping);
  const Object freedom = spread.freedom(group_sizes(b, a, grouping));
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
  return aligned(b, weights, axes, a.rank());
}

/// Gives a tuple of the means and the sums of their weights, as does the next.
Object weighted_mean(Builder& b, const Object& a, const Object& weights, const Grouping& grouping) {
  const DType dtype = common_dtype(b, {Object::scalar(b.pool().integer(0, inexact_dtype(a))), weights});
  const Object scale = reduce_array(b, Reduction::Sum, weights, dtype, grouping);
  b.require(all_of(b, converted(b, scale, DType::Bool)), "ZeroDivisionError",
            "Weights sum to zero, can't be normalized");
  const Object weighted = call(b, "numpy.multiply", {a, weights}, {{"dtype", Object::dtype_object(dtype)}});
  return Object::tuple({ufunc(b, "divide", {sum_of(b, weighted, grouping), scale}), scale});
}

Object plain_mean(Builder& b, const Object& a, const Grouping& grouping) {
  const Object means = mean_of(b, a, inexact_dtype(a), grouping);
  // NumPy divides one size by the other even if it is not asked for the sum of the weights.
  b.require(element_count(b, means) > 0, "ZeroDivisionError", "division by zero");
  return Object::tuple({means, converted(b, group_sizes(b, a, grouping), means.dtype())});
}

Object means_and_weights(Builder& b, const Arguments& args, const Object& a, const Grouping& grouping) {
  if (!args.has("weights")) return plain_mean(b, a, grouping);
  const Object weights = as_array(b, args["weights"]);
  return b.branch(
      same_shape(b, a.shape(), weights.shape()), [&] { return weighted_mean(b, a, weights, grouping); },
      [&] {
        if (!args.has("axis")) {
          b.raise("TypeError", "Axis must be specified when shapes of a and weights differ.");
        }
        return weighted_mean(b, a, spread_weights(b, weights, a, grouping.axes), grouping);
      });
}

Object average(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  const auto finish = [&](const Objects& both) {
    const Object& means = both[0];
    const auto weight = [&](const Values& at) { return broadcast_at(b, both[1], means.shape(), at); };
    return with_flag(b, args["returned"], [&](bool returned) {
      const AxisOrder layout =
          both[1].shape() == means.shape() ? both[1].layout() : ir::c_order(means.rank());
      return returned ? Object::tuple({means, b.compute(means.shape(), layout, weight)}) : means;
    });
  };
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    return b.dispatch(means_and_weights(b, args, a, grouping),
                      [&](const Object& both) { return b.dispatch_all(both.items, finish); });
  });
}

Object ptp(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object greatest = reduce_array(b, Reduction::Maximum, a, a.dtype(), grouping);
    return ufunc(b, "subtract", {greatest, reduce_array(b, Reduction::Minimum, a, a.dtype(), grouping)});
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

Object array_equiv(Builder& b, const Arguments& args) {
  const Object x = as_numpy(b, args["a1"]);
  const Object y = as_numpy(b, args["a2"]);
  Value broadcasts = b.pool().boolean(true);
  for (int back = 1; back <= std::min(x.rank(), y.rank()); ++back) {
    const Value first = x.extent(x.rank() - back);
    const Value second = y.extent(y.rank() - back);
    broadcasts = broadcasts & (eq(first, second) | eq(first, 1) | eq(second, 1));
  }
  const auto compare = [&] { return Object::number(all_of(b, ufunc(b, "equal", {x, y}))); };
  return b.branch(broadcasts, compare, [&] { return b.boolean(false); });
}

constexpr Routine kRoutines[] = {
    {"numpy.mean .mean", kMeanSignature, mean},
    {"numpy.var .var", kSpreadSignature, spread<false>},
    {"numpy.std .std", kSpreadSignature, spread<true>},
    {"numpy.average", "a, axis=, weights=, returned=, *, keepdims=", average},
    {"numpy.ptp", "a, axis=, *, keepdims=", ptp},
    {"numpy.allclose", "a, b, rtol=, atol=, equal_nan=", allclose},
    {"numpy.array_equal", "a1, a2, equal_nan=", array_equal},
    {"numpy.array_equiv", "a1, a2", array_equiv},
};

}  // namespace

Routines statistics_routines() { return kRoutines; }

Object sum_of(Builder& b, const Object& a, const Grouping& grouping) {
  return reduce_array(b, Reduction::Sum, a, a.dtype(), grouping);
}

DType inexact_dtype(const Object& a) { return is_inexact(a.dtype()) ? a.dtype() : DType::Float64; }

Object squared_magnitudes(Builder& b, const Object& a) {
  return map_elements(
      b, a, [](Value x) { return is_complex(x.dtype()) ? real(x) * real(x) + imag(x) * imag(x) : x * x; });
}

Object divided(Builder& b, const Object& totals, const Object& counts) {
  return converted(b, ufunc(b, "divide", {totals, counts}), totals.dtype());
}

Spread::Spread(Builder& b, const Arguments& args, Object a) : b_(b), args_(args), a_(std::move(a)) {
  const std::optional<DType> dtype = as_dtype(b, args["dtype"]);
  if (dtype && (!is_float(*dtype) || is_complex(a_.dtype()))) {
    refuse("dtype= is compiled here only for real floats");
  }
  const bool corrects = args.passed("correction");
  if (corrects && (args.passed("ddof") || !args.routine().starts_with("numpy."))) {
    refuse("correction= is compiled for the functions, in place of ddof=");
  }
  ddof_ = integer_or(b, args, corrects ? "correction" : "ddof", 0);
  if (!ddof_.is_scalar() || is_complex(ddof_.dtype())) refuse("ddof= is compiled for a real scalar");
}

Object Spread::deviations(const Grouping& grouping,
                          const std::function<Object(const Grouping&)>& mean) const {
  if (!args_.passed("mean")) {
    // A single centre stays a scalar, which is read once.
    const bool is_single = std::ssize(grouping.axes) == a_.rank();
    return ufunc(b_, "subtract", {a_, mean({grouping.axes, !is_single, grouping.mask})});
  }
  const Object deviations = ufunc(b_, "subtract", {a_, args_["mean"]});
  const bool keeps_kind =
      is_inexact(deviations.dtype()) && is_complex(deviations.dtype()) == is_complex(a_.dtype());
  refuse_unless(b_, same_shape(b_, deviations.shape(), a_.shape()) & keeps_kind,
                "mean= is compiled for what the mean of the array could be");
  return deviations;
}

Object Spread::freedom(const Object& sizes) const { return ufunc(b_, "subtract", {sizes, ddof_}); }

}  // namespace plait::library
