// Evenly spaced numbers, and the windows and frequencies that are formulas of them.
#include <limits>
#include <numbers>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/mapping.h"
#include "library/numpy/stepwise.h"

namespace plait::library {
namespace {

/// Any number over a real one.
Value divided(Value number, Value divisor) {
  return is_complex(number.dtype()) ? complex(real(number) / divisor, imag(number) / divisor)
                                    : number / divisor;
}

Value includes_end(Builder& b, const Arguments& args) {
  return args.passed("endpoint") ? truth(b, args["endpoint"]) : b.pool().boolean(true);
}

/// Moves the axis of the samples from the front to where the call wants it.
Object with_samples_along(Builder& b, const Arguments& args, const Object& samples) {
  const Object axis = integer_or(b, args, "axis", 0);
  return axis.constant() == 0 ? samples : call(b, "numpy.moveaxis", {samples, python_int(b, 0), axis});
}

Object linspace(Builder& b, const Arguments& args) {
  const Value count = as_index(b, integer_or(b, args, "num", 50));
  b.require(count >= 0, "ValueError", "Number of samples, ", count, ", must be non-negative.");
  Objects ends = {as_operand(b, args["start"]), as_operand(b, args["stop"])};
  const DType working = common_dtype(b, {ends[0], ends[1], python_float(b, 0)});
  const DType dtype = as_dtype(b, args["dtype"]).value_or(working);
  if (is_complex(working) && is_integer(dtype)) refuse("linspace() is asked to round complex numbers");
  for (Object& end : ends) {
    if (end.is(Kind::BigInt)) refuse("linspace() is compiled for ints of at most 64 bits");
    end = end.is_scalar() ? Object::scalar(convert_operand(b, end, working)) : converted(b, end, working);
  }
  const Values inner = broadcast_shape(b, ends);
  const Values shape = as_shape(b, Object::integers(ir::concatenate({count}, inner)), working);

  const Value intervals = shape[0] - cast(includes_end(b, args), DType::Int64);
  const Value parts = cast(intervals, real_of(working));
  const Mapping::Formula step = [&](const Values& end) { return divided(end[1] - end[0], parts); };
  // Where a step underflows, NumPy divides each position by the intervals instead.
  const Value underflowed =
      (intervals > 0) & Mapping(b, ends).any([&](const Values& end) { return eq(step(end), 0); });
  const Value divisor = select(underflowed, parts, 1);
  const Value computed = select(intervals > 0, intervals, shape[0]);
  AxisOrder order = {0};
  for (const int axis : keep_order(ends, static_cast<int>(inner.size()))) order.push_back(axis + 1);
  Object samples = with_samples_along(b, args, b.generate(shape, order, [&](const Values& at) {
    const Value start = broadcast_at(b, ends[0], shape, at);
    const Value stop = broadcast_at(b, ends[1], shape, at);
    const Value scale = select((intervals > 0) & ~underflowed, step({start, stop}), stop - start);
    const Value position = cast(cast(at[0], real_of(working)) / divisor, working);
    const Value sample = select(at[0] < computed, position * scale + start, stop);
    return cast(is_integer(dtype) ? apply(Op::Floor, sample) : sample, dtype);
  }));
  return with_flag(b, args["retstep"], [&](bool retstep) {
    if (!retstep) return samples;
    const auto undefined = [&] { return python_float(b, std::numeric_limits<double>::quiet_NaN()); };
    return Object::tuple(
        {samples, b.branch(intervals > 0, [&] { return Mapping(b, ends).compute(step); }, undefined)});
  });
}

/// The `dtype=` of a routine that takes powers.
std::optional<DType> inexact_dtype(Builder& b, const Arguments& args) {
  const std::optional<DType> dtype = as_dtype(b, args["dtype"]);
  // A power that is one ULP short of a whole number would lose a whole unit.
  if (dtype && !is_inexact(*dtype)) refuse(args.routine(), "() is compiled for floats and complex numbers");
  return dtype;
}

Object logspace(Builder& b, const Arguments& args) {
  const Object base = args.passed("base") ? args["base"] : python_float(b, 10);
  if (!base.is_scalar()) refuse("base= is compiled for a scalar");
  const Object exponents =
      call(b, "numpy.linspace", {args["start"], args["stop"]}, args.keywords({"num", "endpoint", "axis"}));
  return b.dispatch(call(b, "numpy.power", {base, exponents}), [&](const Object& powers) {
    return converted(b, powers, inexact_dtype(b, args).value_or(powers.dtype()));
  });
}

Object geomspace(Builder& b, const Arguments& args) {
  const Objects ends = {as_numpy(b, args["start"]), as_numpy(b, args["stop"])};
  for (const Object& end : ends) {
    b.require(reduce_elements(b, ir::Reduction::And, end, [](Value x) { return ne(x, 0); }), "ValueError",
              "Geometric sequence cannot include zero");
  }
  const std::optional<DType> asked = inexact_dtype(b, args);
  const DType working =
      common_dtype(b, {ends[0], ends[1], Object::scalar(b.pool().real(0, asked.value_or(DType::Float64)))});
  if (is_complex(working)) refuse("geomspace() is compiled for real numbers");
  const Term sign = Term(b, converted(b, ends[0], working)).numpy("sign");
  const Term start = Term(b, converted(b, ends[0], working)) / sign;
  const Term stop = Term(b, converted(b, ends[1], working)) / sign;
  const Object powers = call(b, "numpy.logspace", {start.numpy("log10"), stop.numpy("log10")},
                             args.keywords({"num", "endpoint"}));
  const Values shape = powers.shape();
  const Value last = shape[0] - cast(includes_end(b, args), DType::Int64);
  // The ends are exact, which their logarithms are not.
  return with_samples_along(b, args, b.generate(shape, powers.layout(), [&](const Values& at) {
    const auto of = [&](const Term& term) { return broadcast_at(b, term, shape, at); };
    const Value magnitude = select(at[0] < 1, of(start), select(at[0] < last, powers.at(at), of(stop)));
    return cast(magnitude * of(sign), asked.value_or(working));
  }));
}

/// A window of `M` points. `kShape` is given twice a point's distance from the middle, and what that is at
/// the end.
template <Value (*kShape)(Value, Value)>
Object window(Builder& b, const Arguments& args) {
  const Value points = max(integer_argument(b, args["M"], "M"), 0);
  const Values extents = as_shape(b, Object::number(points), DType::Float64);
  const Value reach = extents[0] - 1;
  return b.generate(extents, {0}, [&](const Values& at) {
    return select(reach > 0, kShape(cast(2 * at[0] - reach, DType::Float64), cast(reach, DType::Float64)), 1);
  });
}

Value harmonic(int number, Value offset, Value reach) {
  return call(ir::MathFunction::Cos, {number * std::numbers::pi * offset / reach});
}

Value hanning(Value offset, Value reach) { return 0.5 + 0.5 * harmonic(1, offset, reach); }
Value hamming(Value offset, Value reach) { return 0.54 + 0.46 * harmonic(1, offset, reach); }
Value blackman(Value offset, Value reach) {
  return 0.42 + 0.5 * harmonic(1, offset, reach) + 0.08 * harmonic(2, offset, reach);
}
Value bartlett(Value offset, Value reach) { return 1 - apply(Op::Absolute, offset) / reach; }

template <bool kOneSided>
Object frequencies(Builder& b, const Arguments& args) {
  const Object& n = args["n"];
  if (!n.is_scalar() || !is_integer(n.dtype())) refuse(args.routine(), "() is compiled for an int");
  const Term resolution = 1.0 / (Term(b, n) * (args.passed("d") ? args["d"] : python_float(b, 1)));
  const Value points = as_index(b, n);
  const Values shape =
      as_shape(b, Object::number(kOneSided ? max((points >> 1) + 1, 0) : points), DType::Int64);
  const Object cycles = b.generate(shape, {0}, [&](const Values& at) {
    return kOneSided ? at[0] : at[0] - select(at[0] < ((shape[0] + 1) >> 1), 0, shape[0]);
  });
  return Term(b, cycles) * resolution;
}

template <int kDirection>
Object shift_by_half(Builder& b, const Arguments& args) {
  const Object x = as_array(b, args["x"]);
  Objects axes = one_or_many(args["axes"]);
  if (!args.has("axes")) {
    axes.clear();
    for (int axis = 0; axis < x.rank(); ++axis) axes.push_back(python_int(b, axis));
  }
  Values shifts;
  for (const Object& axis : axes) {
    if (!axis.is_scalar()) refuse("axes= is compiled for ints");
    shifts.push_back((get_item(b, Object::integers(x.shape()), axis).value() >> 1) * kDirection);
  }
  return call(b, "numpy.roll", {x, Object::integers(shifts), Object::tuple(axes)});
}

constexpr Routine kRoutines[] = {
    {"numpy.linspace", "start, stop, num=, endpoint=, retstep=, dtype=, axis=", linspace},
    {"numpy.logspace", "start, stop, num=, endpoint=, base=, dtype=, axis=", logspace},
    {"numpy.geomspace", "start, stop, num=, endpoint=, dtype=, axis=", geomspace},
    {"numpy.hanning", "M", window<hanning>},
    {"numpy.hamming", "M", window<hamming>},
    {"numpy.blackman", "M", window<blackman>},
    {"numpy.bartlett", "M", window<bartlett>},
    {"numpy.fft.fftfreq", "n, d=", frequencies<false>},
    {"numpy.fft.rfftfreq", "n, d=", frequencies<true>},
    {"numpy.fft.fftshift", "x, axes=", shift_by_half<1>},
    {"numpy.fft.ifftshift", "x, axes=", shift_by_half<-1>},
};

}  // namespace

Routines spacing_routines() { return kRoutines; }

}  // namespace plait::library
