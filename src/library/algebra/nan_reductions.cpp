// Reductions that pass over NaNs. Most put a harmless number in their place, and call the plain routine.
#include <cmath>

#include "library/convert.h"
#include "library/numpy/mapping.h"
#include "library/numpy/statistics.h"
#include "library/numpy/ufunc.h"

namespace plait::library {
namespace {

using ir::Reduction;

Object replacing_nans(Builder& b, const Object& a, double replacement) {
  if (!is_inexact(a.dtype())) return a;
  return b.compute(a.shape(), layout_like(a, 'K'),
                   [&](const Values& at) { return select(is_nan(a.at(at)), replacement, a.at(at)); });
}

Object not_nans(Builder& b, const Object& a) {
  return map_elements(b, a, [](Value x) { return ~is_nan(x); });
}

/// Calls the routine that has the same name but for its "nan", on another array.
Object call_plain(Builder& b, const Arguments& args, const Object& a) {
  std::vector<std::pair<std::string, Object>> keywords;
  for (const char* name :
       {"axis", "dtype", "out", "ddof", "keepdims", "initial", "where", "mean", "correction"}) {
    if (args.takes(name) && args.passed(name)) keywords.emplace_back(name, args[name]);
  }
  return call(b, cat("numpy.", args.routine().substr(std::string_view("numpy.nan").size())), {a}, keywords);
}

template <int kIdentity>
Object with_identity_for_nans(Builder& b, const Arguments& args) {
  return call_plain(b, args, replacing_nans(b, as_numpy(b, args["a"]), kIdentity));
}

Object nan_extreme(Builder& b, const Arguments& args) {
  const Object skipping =
      Object::named(Kind::Builtin, args.routine() == "numpy.nanmin" ? "numpy.fmin" : "numpy.fmax");
  return call(b, get_attribute(b, skipping, "reduce"),
              {{args["a"], args["axis"]}, args.keywords({"out", "keepdims", "initial", "where"})});
}

Object find_nan_extreme(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (is_inexact(a.dtype())) {
    with_grouping(b, args, a, [&](const Grouping& grouping) {
      const Object found = reduce_array(b, Reduction::Or, not_nans(b, a), DType::Bool, grouping);
      b.require(all_of(b, found) | eq(element_count(b, a), 0), "ValueError", "All-NaN slice encountered");
      return Object::none();
    });
  }
  return call_plain(b, args,
                    replacing_nans(b, a, args.routine() == "numpy.nanargmin" ? HUGE_VAL : -HUGE_VAL));
}

/// The dtype in which the numbers of an inexact array are added.
DType sum_dtype(Builder& b, const Arguments& args, const Object& a) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(a.dtype());
  if (!is_inexact(dtype)) b.raise("TypeError", "If a is inexact, then dtype must be inexact");
  return dtype;
}

Object count_numbers(Builder& b, const Object& a, const Grouping& grouping) {
  return reduce_array(b, Reduction::Sum, not_nans(b, a), DType::Int64, grouping);
}

Object mean_of_numbers(Builder& b, const Object& a, DType dtype, const Grouping& grouping) {
  const Object totals = reduce_array(b, Reduction::Sum, replacing_nans(b, a, 0), dtype, grouping);
  return divided(b, totals, count_numbers(b, a, grouping));
}

Object nanmean(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (!is_inexact(a.dtype())) return call_plain(b, args, a);
  const DType dtype = sum_dtype(b, args, a);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    return deliver(b, mean_of_numbers(b, a, dtype, grouping), args["out"]);
  });
}

template <bool kRoot>
Object nan_spread(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (!is_inexact(a.dtype())) return call_plain(b, args, a);
  const DType dtype = sum_dtype(b, args, a);
  const Spread spread(b, args, a);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object deviations =
        spread.deviations(grouping, [&](const Grouping& kept) { return mean_of_numbers(b, a, dtype, kept); });
    const Object of_numbers = Mapping(b, {a, deviations}).compute([&](const Values& in) {
      return select(is_nan(in[0]), 0, cast(in[1], a.dtype()));
    });
    const Object totals =
        reduce_array(b, Reduction::Sum, squared_magnitudes(b, of_numbers), real_of(dtype), grouping);
    const Object freedom = spread.freedom(count_numbers(b, a, grouping));
    const Object variance = Mapping(b, {divided(b, totals, freedom), freedom}).compute([](const Values& in) {
      return select(in[1] <= 0, NAN, in[0]);
    });
    return deliver(b, kRoot ? ufunc(b, "sqrt", {variance}) : variance, args["out"]);
  });
}

constexpr std::string_view kArithmetic = "a, axis=, dtype=, out=, keepdims=, initial=, where=";
constexpr std::string_view kRunning = "a, axis=, dtype=, out=";

constexpr Routine kRoutines[] = {
    {"numpy.nansum", kArithmetic, with_identity_for_nans<0>},
    {"numpy.nanprod", kArithmetic, with_identity_for_nans<1>},
    {"numpy.nancumsum", kRunning, with_identity_for_nans<0>},
    {"numpy.nancumprod", kRunning, with_identity_for_nans<1>},
    {"numpy.nanmin numpy.nanmax", "a, axis=, out=, keepdims=, initial=, where=", nan_extreme},
    {"numpy.nanargmin numpy.nanargmax", "a, axis=, out=, *, keepdims=", find_nan_extreme},
    {"numpy.nanmean", kMeanSignature, nanmean},
    {"numpy.nanvar", kSpreadSignature, nan_spread<false>},
    {"numpy.nanstd", kSpreadSignature, nan_spread<true>},
};

}  // namespace

Routines nan_reduction_routines() { return kRoutines; }

}  // namespace plait::library
