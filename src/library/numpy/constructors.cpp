// New arrays from shapes and numbers.
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/indexing.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;

/// An array that is yet to be made.
struct Blank {
  DType dtype;
  Values shape;
  AxisOrder layout;
};

/// From the `shape`, `dtype` and `order` of `numpy.zeros` and its kin.
Blank from_shape(Builder& b, const Arguments& args, DType fallback = DType::Float64) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(fallback);
  const Values shape = as_shape(b, args["shape"], dtype);
  return {dtype, shape, layout_of(as_order(args["order"], 'C', "CF"), shape.size())};
}

/// From the arguments of `numpy.zeros_like` and its kin.
Blank from_prototype(Builder& b, const Arguments& args, const Object& a, char order) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(a.dtype());
  const Values shape = args.has("shape") ? as_shape(b, args["shape"], dtype) : a.shape();
  return {dtype, shape,
          std::ssize(shape) == a.rank() ? layout_like(a, order) : layout_of(order, shape.size())};
}

Object filled(Builder& b, const Blank& blank, Value filler) {
  return b.generate(blank.shape, blank.layout, [&](const Values& /*at*/) { return filler; });
}

Object filled_with(Builder& b, const Blank& blank, const Object& filler) {
  if (!filler.is(Kind::Array)) return filled(b, blank, cast_unsafely(b, filler, blank.dtype));
  const Object result = b.empty(blank.dtype, blank.shape, blank.layout);
  assign_to_array(b, result, Object::of(Kind::Ellipsis), filler);
  return result;
}

Object with_blank(Builder& b, const Arguments& args, const std::function<Object(const Blank&)>& use) {
  if (!args.routine().ends_with("_like")) return use(from_shape(b, args));
  const Object a = as_numpy(b, args["a"]);
  return with_order(b, a, as_order(args["order"], 'K', "CFAK"),
                    [&](char order) { return use(from_prototype(b, args, a, order)); });
}

Object empty(Builder& b, const Arguments& args) {
  return with_blank(b, args,
                    [&](const Blank& blank) { return b.empty(blank.dtype, blank.shape, blank.layout); });
}

template <int kNumber>
Object constant(Builder& b, const Arguments& args) {
  return with_blank(
      b, args, [&](const Blank& blank) { return filled(b, blank, b.pool().integer(kNumber, blank.dtype)); });
}

Object full(Builder& b, const Arguments& args) {
  const Object filler =
      args.has("dtype") ? as_operand(b, args["fill_value"]) : as_numpy(b, args["fill_value"]);
  return filled_with(b, from_shape(b, args, filler.dtype()), filler);
}

Object full_like(Builder& b, const Arguments& args) {
  return with_blank(
      b, args, [&](const Blank& blank) { return filled_with(b, blank, as_operand(b, args["fill_value"])); });
}

Object eye(Builder& b, const Arguments& args) {
  const DType dtype = as_dtype(b, args["dtype"]).value_or(DType::Float64);
  const Values shape = as_shape(b, Object::tuple({args["N"], args.has("M") ? args["M"] : args["N"]}), dtype);
  if (args.passed("k") && !is_index(args["k"])) refuse("eye() is compiled for an int as k");
  const Value k = as_index(b, integer_or(b, args, "k", 0));
  return b.generate(shape, layout_of(as_order(args["order"], 'C', "CF"), 2),
                    [&](const Values& at) { return cast(eq(at[1] - at[0], k), dtype); });
}

Object identity(Builder& b, const Arguments& args) {
  return call(b, "numpy.eye", {args["n"]}, {{"dtype", args["dtype"]}});
}

/// A bound or a step of a range of numbers.
Object real_scalar(const Object& object) {
  if (!object.is_scalar() || is_complex(object.dtype())) {
    refuse("arange() is compiled for real scalars of at most 64 bits");
  }
  return object;
}

/// NumPy takes this from the quotient as a float, even for ints.
Value range_length(Builder& b, const Object& start, const Object& stop, const Object& step) {
  const Object span = real_scalar(binary(b, BinaryOperator::Sub, stop, start));
  if (is_signed(span.dtype()) && step.constant() == 1) return max(cast(span.value(), DType::Int64), 0);
  const Value steps = cast(binary(b, BinaryOperator::Div, span, step).value(), DType::Float64);
  b.require(~is_nan(steps), "ValueError", "arange: cannot compute length");
  b.require(apply(Op::Absolute, steps) < 0x1p63, "ValueError", "Maximum allowed size exceeded");
  const Value underflowed = eq(steps, 0) & ne(span.value(), 0);
  const Value ascends = bitcast(steps, DType::Int64) >= 0;
  return select(underflowed, cast(ascends, DType::Int64),
                max(cast(-apply(Op::Floor, -steps), DType::Int64), 0));
}

/// One of the first two elements of a range. It must fit the dtype only if the range is long enough to hold
/// it.
Value range_element(Builder& b, const Object& number, Value present, DType dtype) {
  const Object exact = python_number(b, number.value());
  const bool may_fail = is_integer(dtype) && dtype != exact.dtype();
  return convert_item(b, may_fail ? Object::number(select(present, exact.value(), 0)) : exact, dtype);
}

Object arange(Builder& b, const Arguments& args) {
  if (!args.passed("first") && !args.has("stop")) {
    b.raise("TypeError", "arange() requires stop to be specified.");
  }
  const Object& lower = args.passed("first") ? args["first"] : args["start"];
  if (args.passed("first") && (args.passed("start") || !args.has("first"))) {
    refuse("arange() needs one start that is a number");
  }
  const Object zero = Object::number(b.integer(0));
  const Object start = args.has("stop") && !lower.is(Kind::None) ? real_scalar(lower) : zero;
  const Object stop = real_scalar(args.has("stop") ? args["stop"] : lower);
  const Object step = args.has("step") ? real_scalar(args["step"]) : Object::number(b.integer(1));
  const DType promoted =
      common_dtype(b, {as_numpy(b, zero), as_numpy(b, start), as_numpy(b, stop), as_numpy(b, step)});
  const DType dtype = as_dtype(b, args["dtype"]).value_or(promoted);
  if (dtype == DType::Bool || is_complex(dtype)) refuse("arange() is not compiled for ", name_of(dtype));

  const Values shape = as_shape(b, Object::number(range_length(b, start, stop, step)), dtype);
  const Object next = real_scalar(binary(b, BinaryOperator::Add, start, step));
  // NumPy stores two elements, and makes the others from their difference in the array's own dtype.
  const Value first = range_element(b, start, shape[0] > 0, dtype);
  const Value second = range_element(b, next, shape[0] > 1, dtype);
  const auto extrapolated = [&](Value i) { return first + cast(i, dtype) * (second - first); };
  const bool is_uniform =
      is_integer(dtype) || (extrapolated(b.integer(0)) == first && extrapolated(b.integer(1)) == second);
  return b.generate(shape, {0}, [&](const Values& at) {
    return is_uniform ? extrapolated(at[0])
                      : select(at[0] < 2, select(eq(at[0], 0), first, second), extrapolated(at[0]));
  });
}

constexpr std::string_view kFromShape = "shape, dtype=, order=";
constexpr std::string_view kFromPrototype = "a, dtype=, order=, *, shape=";

constexpr Routine kRoutines[] = {
    {"numpy.empty", kFromShape, empty},
    {"numpy.ndarray", "shape, dtype=, *, order=", empty},
    {"numpy.zeros", kFromShape, constant<0>},
    {"numpy.ones", kFromShape, constant<1>},
    {"numpy.full", "shape, fill_value, dtype=, order=", full},
    {"numpy.empty_like", "a, /, dtype=, order=, *, shape=", empty},
    {"numpy.zeros_like", kFromPrototype, constant<0>},
    {"numpy.ones_like", kFromPrototype, constant<1>},
    {"numpy.full_like", "a, fill_value, dtype=, order=, *, shape=", full_like},
    {"numpy.eye", "N, M=, k=, dtype=, order=", eye},
    {"numpy.identity", "n, dtype=", identity},
    {"numpy.arange", "first=, /, stop=, step=, dtype=, *, start=", arange},
};

}  // namespace

Routines constructor_routines() { return kRoutines; }

}  // namespace plait::library
