// Sums, extremes and their running forms: the routines that are one `Reduce` or one `Scan`.
#include "library/numpy/reductions.h"

#include <algorithm>
#include <ranges>

#include "ir/accumulator.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/ufunc.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

using ir::Reduction;

/// The ufunc whose `reduce` this is.
std::string_view ufunc_of(Reduction reduction) {
  switch (reduction) {
    case Reduction::Product: return "multiply";
    case Reduction::Minimum: return "minimum";
    case Reduction::Maximum: return "maximum";
    case Reduction::And: return "logical_and";
    case Reduction::Or: return "logical_or";
    default: return "add";
  }
}

/// The dtype that a call accumulates in.
DType accumulator_dtype(Builder& b, Reduction reduction, const Object& a, const Arguments& args) {
  if (args.takes("dtype") && args.has("dtype")) return *as_dtype(b, args["dtype"]);
  if (reduction == Reduction::And || reduction == Reduction::Or) return DType::Bool;
  return reduction_loop(b, ufunc_of(reduction), a, args).back();
}

/// NumPy adds in pairs along the innermost axis that has several elements, and in sequence along the others.
bool may_sum_in_pairs(const Values& shape, const AxisOrder& layout, const Axes& axes) {
  for (const int axis : std::views::reverse(layout)) {
    const Value is_unit = eq(shape[axis], 1);
    if (is_among(axis, axes) && !is_unit.equals(1)) return true;
    if (is_unit.equals(0)) break;
  }
  return false;
}

void require_elements(Builder& b, const Object& a, const Axes& axes, const std::string& message) {
  for (const int axis : axes) b.require(a.extent(axis) > 0, "ValueError", message);
}

template <Reduction kReduction>
Object reduce_routine(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  const DType dtype = accumulator_dtype(b, kReduction, a, args);
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const Object result = reduce_array(b, kReduction, a, dtype, grouping, initial_of(b, args, dtype));
    return deliver_rounded(b, result, args["out"]);
  });
}

template <Reduction kReduction>
Object find_extreme(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (args["axis"].is_sequence()) {
    b.raise("TypeError", "'", type_name(args["axis"]), "' object cannot be interpreted as an integer");
  }
  return with_grouping(b, args, a, [&](const Grouping& grouping) {
    const std::string_view name = kReduction == Reduction::ArgMinimum ? "argmin" : "argmax";
    require_elements(b, a, grouping.axes, cat("attempt to get ", name, " of an empty sequence"));
    const auto find = [&](const Values& indices, const Values& at) {
      Value position = b.integer(0);
      for (const int axis : grouping.axes) position = position * a.extent(axis) + at[axis];
      return reduce_over(kReduction, ir::in_order(indices, grouping.axes), a.at(at), position);
    };
    return deliver(b, for_each_group(b, a.shape(), ir::c_order(a.rank()), grouping, find), args["out"]);
  });
}

template <Reduction kReduction>
Object accumulate(Builder& b, const Arguments& args) {
  const Object given = as_array(b, args["a"]);
  const Object a = args.has("axis") && given.rank() > 0 ? given : flattened(b, given);
  const DType dtype = accumulator_dtype(b, kReduction, a, args);
  // What NumPy checks of a misshapen output depends on its rank and on overlap, and it may fill just a part.
  if (const Object& out = args["out"]; out.is(Kind::Array)) {
    b.refuse_unless(same_shape(b, out.shape(), a.shape()),
                    "out= is compiled for an array of the result's shape");
  }
  const auto along = [&](int axis) {
    const auto term = [&](const Values& at) { return cast(a.at(at), dtype); };
    return deliver(b, b.scan(kReduction, axis, a.shape(), a.layout(), term), args["out"]);
  };
  return args.has("axis") ? with_axis(b, args["axis"], a.rank(), along) : along(0);
}

/// The running sums and products of the array API, which may start with that of no elements.
template <Reduction kReduction>
Object cumulate(Builder& b, const Arguments& args) {
  const Object a = with_least_rank(b, as_array(b, args["x"]), 1);
  if (a.rank() > 1 && !args.has("axis")) {
    b.raise("ValueError", "For arrays which have more than one dimension ``axis`` argument is required.");
  }
  const Object axis = args.has("axis") ? args["axis"] : Object::number(b.integer(0));
  const auto running = [&] {
    return call(b, kReduction == Reduction::Sum ? "numpy.cumsum" : "numpy.cumprod", {a, axis},
                args.keywords({"dtype", "out"}));
  };
  return with_flag(b, args["include_initial"], [&](bool includes_initial) {
    if (!includes_initial) return running();
    if (args.has("out")) refuse("out= is not compiled beside include_initial=");
    return with_axis(b, axis, a.rank(), [&](int along) {
      const Object rest = running();
      const Value identity = ir::Accumulator{kReduction, rest.dtype()}.identity(b.pool())[0];
      const Object first = b.generate(placed(a.shape(), {along}, {b.integer(1)}), a.layout(),
                                      [&](const Values& /*at*/) { return identity; });
      return call(b, "numpy.concatenate", {Object::tuple({first, rest}), axis});
    });
  });
}

Object count_nonzero(Builder& b, const Arguments& args) {
  const Object present = converted(b, as_numpy(b, args["a"]), DType::Bool);
  return with_grouping(b, args, present, [&](const Grouping& grouping) {
    const Object count = reduce_array(b, Reduction::Sum, present, DType::Int64, grouping);
    const bool is_python_int = b.host().numpy_version() < 203 && !args.has("axis") && !grouping.keepdims;
    return is_python_int ? Object::number(count.value()) : count;
  });
}

Objects nonzero_subscripts(Builder& b, const Object& a) { return b.nonzero(converted(b, a, DType::Bool)); }

Object nonzero(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
  if (a.rank() == 0 && b.host().numpy_version() < 201) refuse("nonzero() of a 0-d array is deprecated");
  if (a.rank() == 0) b.raise("ValueError", "Calling nonzero on 0d arrays is not allowed.");
  return Object::tuple(nonzero_subscripts(b, a));
}

Object flatnonzero(Builder& b, const Arguments& args) {
  return nonzero_subscripts(b, flattened(b, as_array(b, args["a"]))).front();
}

constexpr std::string_view kArithmetic = "a, axis=, dtype=, out=, keepdims=, initial=, where=";
constexpr std::string_view kExtreme = "a, axis=, out=, keepdims=, initial=, where=";
// After the axis, the functions and the methods differ in their positional parameters.
constexpr std::string_view kLogical = "a, axis=, *, out=, keepdims=, where=";
constexpr std::string_view kPosition = "a, axis=, out=, *, keepdims=";
constexpr std::string_view kRunning = "a, axis=, dtype=, out=";
constexpr std::string_view kCumulative = "x, /, *, axis=, dtype=, out=, include_initial=";

constexpr Routine kRoutines[] = {
    {"numpy.sum .sum", kArithmetic, reduce_routine<Reduction::Sum>},
    {"numpy.prod .prod", kArithmetic, reduce_routine<Reduction::Product>},
    {"numpy.min numpy.amin .min", kExtreme, reduce_routine<Reduction::Minimum>},
    {"numpy.max numpy.amax .max", kExtreme, reduce_routine<Reduction::Maximum>},
    {"numpy.all .all", kLogical, reduce_routine<Reduction::And>},
    {"numpy.any .any", kLogical, reduce_routine<Reduction::Or>},
    {"numpy.argmin .argmin", kPosition, find_extreme<Reduction::ArgMinimum>},
    {"numpy.argmax .argmax", kPosition, find_extreme<Reduction::ArgMaximum>},
    {"numpy.cumsum .cumsum", kRunning, accumulate<Reduction::Sum>},
    {"numpy.cumprod .cumprod", kRunning, accumulate<Reduction::Product>},
    {"numpy.cumulative_sum", kCumulative, cumulate<Reduction::Sum>},
    {"numpy.cumulative_prod", kCumulative, cumulate<Reduction::Product>},
    {"numpy.count_nonzero", "a, axis=, *, keepdims=", count_nonzero},
    {"numpy.nonzero .nonzero", "a", nonzero},
    {"numpy.flatnonzero", "a", flatnonzero},
};

}  // namespace

Routines reduction_routines() { return kRoutines; }

Object with_grouping(Builder& b, const Arguments& args, const Object& operand,
                     const std::function<Object(const Grouping&)>& use) {
  return with_grouping(b, args["axis"], args, operand, use);
}

Object with_grouping(Builder& b, const Object& axis, const Arguments& args, const Object& operand,
                     const std::function<Object(const Grouping&)>& use) {
  // The routines disagree on what these mean.
  if (axis.is(Kind::List)) refuse("axis= is compiled as an int or a tuple of ints");
  if (operand.rank() == 0 && is_index(axis)) {
    refuse("axis= is not compiled for an operand without axes");
  }
  if (args.passed("keepdims") && !is_index(args["keepdims"])) refuse("keepdims= is compiled as a bool");

  std::optional<Object> mask;
  if (args.takes("where") && args.passed("where") && args["where"] != b.boolean(true)) {
    mask = as_mask(b, args["where"]);
  }
  return with_axes(b, axis, operand.rank(), [&](const Axes& axes) {
    if (mask) require_broadcastable(b, *mask, operand.shape());
    return with_flag(b, args["keepdims"], [&](bool keepdims) { return use({axes, keepdims, mask}); });
  });
}

std::vector<DType> reduction_loop(Builder& b, std::string_view ufunc, const Object& operand,
                                  const Arguments& args) {
  graph::UfuncCall query{.name = ufunc, .inputs = {graph::Operand::of(operand)}, .reduces = true};
  if (args.takes("dtype")) query.dtype = as_dtype(b, args["dtype"]);
  if (args["out"].is(Kind::Array)) query.out = args["out"].dtype();
  return resolve_loop(b, query);
}

Value initial_of(Builder& b, const Arguments& args, DType dtype) {
  if (!args.takes("initial") || !args.passed("initial")) return {};
  const Object& given = args["initial"];
  if (!given.is_scalar() && !given.is(Kind::BigInt)) refuse("initial= is compiled for a scalar");
  return convert_item(b, given, dtype);
}

void require_first_elements(Builder& b, std::string_view ufunc, const Object& operand,
                            const Grouping& grouping) {
  if (grouping.mask) {
    b.raise("ValueError", "reduction operation '", ufunc,
            "' does not have an identity, so to use a where mask one has to specify 'initial'");
  }
  require_elements(b, operand, grouping.axes,
                   cat("zero-size array to reduction operation ", ufunc, " which has no identity"));
}

Object deliver_rounded(Builder& b, const Object& result, const Object& out) {
  const bool only_rounds = is_inexact(result.dtype()) && info(out.dtype()).kind == info(result.dtype()).kind;
  const bool converts = out.is(Kind::Array) && (only_rounds || result.dtype() == DType::Bool);
  return deliver(b, converts ? converted(b, result, out.dtype()) : result, out);
}

Object for_each_group(Builder& b, const Values& shape, const AxisOrder& layout, const Grouping& grouping,
                      const Combine& combine) {
  const Axes& axes = grouping.axes;
  const Axes kept = other_axes(static_cast<int>(shape.size()), grouping.keepdims ? Axes() : axes);
  const Values collapsed = placed(shape, axes, Values(axes.size(), b.integer(1)));
  AxisOrder order;
  for (const int axis : layout) {
    if (is_among(axis, kept)) order.push_back(std::ranges::find(kept, axis) - kept.begin());
  }
  return b.compute(ir::in_order(collapsed, kept), order, [&](const Values& at) {
    const Builder::Domain group = b.domain(ir::in_order(shape, axes));
    const Values none(shape.size());
    return combine(placed(none, axes, group.indices), placed(placed(none, kept, at), axes, group.subscripts));
  });
}

Value reduce_over(Reduction reduction, Values indices, Value term, Value position) {
  const bool sums = reduction == Reduction::Sum || reduction == Reduction::PairwiseSum;
  if (sums && is_complex(term.dtype())) {
    return complex(reduce_over(reduction, indices, real(term)), reduce_over(reduction, indices, imag(term)));
  }
  std::erase_if(indices, [](Value index) { return index[0].equals(1); });
  if (!indices.empty()) return reduce(reduction, indices, term, position);
  // A sum starts from zero, and so is never a negative one.
  return position ? position : (sums ? term + 0 : term);
}

Object reduce_array(Builder& b, Reduction reduction, const Object& operand, DType dtype,
                    const Grouping& grouping, Value initial) {
  if ((reduction == Reduction::Minimum || reduction == Reduction::Maximum) && !initial) {
    require_first_elements(b, ufunc_of(reduction), operand, grouping);
  }
  const Values shape = b.known(operand).shape();
  const AxisOrder layout =
      grouping.mask ? keep_order({operand, *grouping.mask}, operand.rank()) : operand.layout();
  AxisOrder loops = layout;
  std::erase_if(loops, [&](int axis) { return !is_among(axis, grouping.axes); });
  const bool pairwise =
      reduction == Reduction::Sum && is_inexact(dtype) && may_sum_in_pairs(shape, layout, grouping.axes);

  const ir::Accumulator accumulator{reduction, dtype};
  return for_each_group(b, shape, layout, grouping, [&](const Values& indices, const Values& at) {
    Value term = cast(operand.at(at), dtype);
    if (grouping.mask) {
      term = select(broadcast_at(b, *grouping.mask, shape, at), term, accumulator.identity(b.pool())[0]);
    }
    const Value total =
        reduce_over(pairwise ? Reduction::PairwiseSum : reduction, ir::in_order(indices, loops), term);
    return initial ? accumulator.combine({initial}, {total})[0] : total;
  });
}

Value all_of(Builder& b, const Object& bools) {
  return reduce_array(b, Reduction::And, bools, DType::Bool, Grouping::whole(bools)).value();
}

}  // namespace plait::library
