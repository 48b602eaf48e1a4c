// Sums, extremes and their running forms: the routines that are one `Reduce` or one `Scan`.
#include "library/numpy/reductions.h"

#include <algorithm>
#include <ranges>
#include <variant>

#include "ir/accumulator.h"
#include "library/convert.h"
#include "library/numpy/broadcast.h"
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
  graph::UfuncCall call{.name = ufunc_of(reduction), .inputs = {graph::Operand::of(a)}, .reduces = true};
  if (args["out"].is(Kind::Array)) call.out = args["out"].dtype();
  const auto loop = b.host().resolve(call);
  if (const auto* failure = std::get_if<graph::Failure>(&loop)) b.raise(failure->exception, failure->message);
  return std::get<std::vector<DType>>(loop).back();
}

/// Gives one result from the indices of the reduced axes, by axis, and the subscripts of an element of the
/// operand.
using Combine = std::function<Value(const Values& indices, const Values& subscripts)>;

/// The array or scalar that has one result for each group. Its axes lie as they do in `layout`.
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
    Value initial;
    if (args.takes("initial") && args.passed("initial")) {
      const Object& given = args["initial"];
      if (!given.is_scalar() && !given.is(Kind::BigInt)) refuse("initial= is compiled for a scalar");
      initial = convert_item(b, given, dtype);
    }
    return deliver(b, reduce_array(b, kReduction, a, dtype, grouping, initial), args["out"]);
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
  const auto along = [&](int axis) {
    const auto term = [&](const Values& at) { return cast(a.at(at), dtype); };
    return deliver(b, b.scan(kReduction, axis, a.shape(), a.layout(), term), args["out"]);
  };
  return args.has("axis") ? with_axis(b, args["axis"], a.rank(), along) : along(0);
}

Object count_nonzero(Builder& b, const Arguments& args) {
  const Object present = converted(b, as_numpy(b, args["a"]), DType::Bool);
  return with_grouping(b, args, present, [&](const Grouping& grouping) {
    return reduce_array(b, Reduction::Sum, present, DType::Int64, grouping);
  });
}

Objects nonzero_subscripts(Builder& b, const Object& a) { return b.nonzero(converted(b, a, DType::Bool)); }

Object nonzero(Builder& b, const Arguments& args) {
  const Object a = as_numpy(b, args["a"]);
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
    {"numpy.count_nonzero", "a, axis=, *, keepdims=", count_nonzero},
    {"numpy.nonzero .nonzero", "a", nonzero},
    {"numpy.flatnonzero", "a", flatnonzero},
};

}  // namespace

Routines reduction_routines() { return kRoutines; }

Object with_grouping(Builder& b, const Arguments& args, const Object& operand,
                     const std::function<Object(const Grouping&)>& use) {
  // The routines disagree on what these mean.
  if (args["axis"].is(Kind::List)) refuse("axis= is compiled as an int or a tuple of ints");
  if (operand.rank() == 0 && is_index(args["axis"])) {
    refuse("axis= is not compiled for an operand without axes");
  }
  if (args.passed("keepdims") && !is_index(args["keepdims"])) refuse("keepdims= is compiled as a bool");

  std::optional<Object> mask;
  if (args.takes("where") && args.passed("where") && args["where"] != b.boolean(true)) {
    mask = as_mask(b, args["where"]);
  }
  return with_axes(b, args["axis"], operand.rank(), [&](const Axes& axes) {
    if (mask) require_broadcastable(b, *mask, operand.shape());
    return with_flag(b, args["keepdims"], [&](bool keepdims) { return use({axes, keepdims, mask}); });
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
    if (grouping.mask) {
      b.raise("ValueError", "reduction operation '", ufunc_of(reduction),
              "' does not have an identity, so to use a where mask one has to specify 'initial'");
    }
    require_elements(
        b, operand, grouping.axes,
        cat("zero-size array to reduction operation ", ufunc_of(reduction), " which has no identity"));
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

}  // namespace plait::library
