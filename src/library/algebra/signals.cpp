// Routines on sampled signals: convolution, integration and unwrapping.
#include <numbers>

#include "library/algebra/contraction.h"
#include "library/algebra/control.h"
#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/reductions.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// Up to this many taps are written out, and the vectors run along the signal. More fill vectors themselves.
constexpr int kMaxWrittenTaps = 12;

/// Slides the shorter of two vectors along the longer.
class Sliding {
 public:
  /// `taps` is in the order in which it meets the signal: reversed, for a convolution.
  Sliding(Builder& b, Object signal, Object taps)
      : b_(b), signal_(std::move(signal)), taps_(std::move(taps)), width_(taps_.extent(0)) {}

  /// The sums for which the taps lie within the signal. They are one formula, which fuses.
  [[nodiscard]] Object inside() const {
    return with_formula(
        [&](const Builder::Formula& formula) { return b_.generate({inner_count()}, {0}, formula); });
  }

  /// The same, with some more at either end. The taps that stick out are left out, and not multiplied by
  /// zeros, which would turn an infinite one into NaN.
  [[nodiscard]] Object with_margins(Value before, Value after) const {
    const Object result = b_.empty(signal_.dtype(), {as_extent(before + inner_count() + after)}, {0});
    with_formula([&](const Builder::Formula& formula) {
      b_.scatter(
          result, {inner_count()}, {0}, [&](const Values& at) { return Values{before + at[0]}; }, formula);
      return Object::none();
    });
    for_each_trip(b_, as_extent(before + after), [&](Value trip) {
      const Value position = trip + select(trip < before, b_.integer(0), inner_count());
      const Value start = position - before;
      const Value first = max(-start, 0);
      const Value count = as_extent(min(width_, signal_.extent(0) - start) - first);
      store(b_, result, {position}, b_.evaluate(dot(start + first, first, count)));
    });
    return result;
  }

 private:
  [[nodiscard]] Value inner_count() const { return as_extent(signal_.extent(0) - width_ + 1); }

  Object with_formula(const std::function<Object(const Builder::Formula&)>& use) const {
    const auto written_out = [&](const Values& at) {
      Value sum = like(signal_.at(at), 0);
      for (int k = 0; k < kMaxWrittenTaps; ++k) {
        const Value tap = min(k, width_ - 1);
        sum =
            select(speculate(k < width_), sum + signal_.at(Values{at[0] + tap}) * taps_.at(Values{tap}), sum);
      }
      return sum;
    };
    const auto summed = [&](const Values& at) { return dot(at[0], b_.integer(0), width_); };
    return b_.branch(
        width_ <= kMaxWrittenTaps, [&] { return use(written_out); }, [&] { return use(summed); });
  }

  [[nodiscard]] Value dot(Value first_sample, Value first_tap, Value count) const {
    const auto [indices, k] = b_.domain({count});
    return reduce_over(ir::Reduction::Sum, indices,
                       signal_.at(Values{first_sample + k[0]}) * taps_.at(Values{first_tap + k[0]}));
  }

  Builder& b_;
  Object signal_;
  Object taps_;
  Value width_;
};

Object reversed(Builder& b, const Object& vector) {
  return b.view(vector, vector.shape(),
                [&](const Values& at) { return Values{vector.extent(0) - 1 - at[0]}; });
}

/// A correlation is a convolution with the second vector reversed and conjugated.
template <bool kCorrelates>
Object convolve(Builder& b, const Arguments& args) {
  const std::string usual = kCorrelates ? "valid" : "full";
  const std::string mode = args.passed("mode") ? args["mode"].type.name : usual;
  if (mode != "full" && mode != "same" && mode != "valid") {
    refuse("mode= is compiled as 'full', 'same' or 'valid'");
  }
  Objects vectors = {as_array(b, args["a"]), as_array(b, args["v"])};
  const DType dtype = common_dtype(b, vectors);
  for (Object& vector : vectors) {
    if (!kCorrelates) vector = with_least_rank(b, vector, 1);
    if (vector.rank() != 1) b.raise("ValueError", "the operands must be one-dimensional");
    b.require(vector.extent(0) > 0, "ValueError", "the operands cannot be empty");
    vector = converted(b, vector, dtype);
  }
  if (kCorrelates) {
    vectors[1] = reversed(b, is_complex(dtype) ? Object(Term(b, vectors[1]).numpy("conjugate")) : vectors[1]);
  }

  const auto with_shorter = [&](int shorter) {
    const Sliding sliding(b, vectors[1 - shorter], reversed(b, vectors[shorter]));
    const Value overhang = vectors[shorter].extent(0) - 1;
    if (mode == "valid") return sliding.inside();
    if (mode == "full") return sliding.with_margins(overhang, overhang);
    // NumPy correlates with the longer one first, and reverses the result if that is not the order given.
    const Value before = (kCorrelates && shorter == 0 ? overhang : overhang + 1) / 2;
    return sliding.with_margins(before, overhang - before);
  };
  return b.branch(
      vectors[0].extent(0) < vectors[1].extent(0), [&] { return with_shorter(0); },
      [&] { return with_shorter(1); });
}

Object slice(Builder& b, std::optional<int> start, std::optional<int> stop) {
  const auto bound = [&](std::optional<int> end) {
    return end ? Object::number(b.integer(*end)) : Object::none();
  };
  return Object::of(Kind::Slice, {bound(start), bound(stop), Object::none()});
}

/// Calls `use` with the axis of a call. NumPy subscripts a list with it, which gives another error than
/// usual.
Object along_axis(Builder& b, const Arguments& args, const Object& a, const std::function<Object(int)>& use) {
  const Object axis = integer_or(b, args, "axis", -1);
  const Value number = as_index(b, axis);
  refuse_unless(b, (number >= -a.rank()) & (number < a.rank()),
                "this is compiled for an axis that is in range");
  return with_axis(b, axis, a.rank(), use);
}

Object trapezoid(Builder& b, const Arguments& args) {
  const Object y = as_array(b, args["y"]);
  return along_axis(b, args, y, [&](int axis) -> Object {
    Object widths = args.passed("dx") ? as_operand(b, args["dx"]) : Object::number(b.pool().real(1));
    if (args.has("x")) {
      const Term x(b, as_array(b, args["x"]));
      widths = x->rank() == 1 ? aligned(b, x.numpy("diff"), {axis}, y.rank())
                              : Object(x.numpy("diff", 1, integer_or(b, args, "axis", -1)));
    }
    const Term heights =
        Term(b, index_along(b, y, axis, slice(b, 1, {}))) + index_along(b, y, axis, slice(b, {}, -1));
    return (Term(b, widths) * heights / 2.0).numpy("sum", integer_or(b, args, "axis", -1));
  });
}

/// What must be added to each step to bring it within half a period.
Term corrections(Builder& b, const Arguments& args, const Term& steps, const Term& period) {
  const bool is_whole = is_integer(common_dtype(b, {steps, period}));
  const Value length = period->value();
  Term half = period / 2;
  const Object discontinuity = args.has("discont") ? args["discont"] : Object(half);
  if (is_whole) {
    half = Term(b, period->is_numpy() ? Object::scalar(length >> 1) : Object::number(length >> 1));
  }
  const Term wrapped = (steps - -half).numpy("remainder", period) + -half;
  // A step of exactly half a period keeps its sign.
  const Object is_even = is_whole ? Object::number(eq(length & 1, 0)) : b.boolean(true);
  const Term rises_by_half = wrapped.numpy("equal", -half)
                                 .numpy("logical_and", steps.numpy("greater", 0))
                                 .numpy("logical_and", is_even);
  const Term correction = rises_by_half.numpy("where", half, wrapped) - steps;
  return steps.numpy("absolute").numpy("less", discontinuity).numpy("where", 0, correction);
}

Object unwrap(Builder& b, const Arguments& args) {
  const Object p = as_array(b, args["p"]);
  const Term period(
      b, args.passed("period") ? args["period"] : Object::number(b.pool().real(2 * std::numbers::pi)));
  const auto is_plain = [](DType dtype) { return is_float(dtype) || is_signed(dtype); };
  if (!period->is_scalar() || !is_plain(period->dtype()) || !is_plain(p.dtype())) {
    refuse("unwrap() is compiled for floats and signed integers, with a scalar as the period");
  }
  if (p.rank() == 0) b.raise("ValueError", "diff requires input that is at least one dimensional");
  return with_axis(b, integer_or(b, args, "axis", -1), p.rank(), [&](int axis) {
    // From NumPy 2.6 it is a generalised ufunc, which casts first and lays the axis out innermost.
    const bool is_ufunc = b.host().numpy_version() >= 206;
    const DType dtype = common_dtype(b, {p, period});
    const Object phases = is_ufunc ? copy_of(b, p, dtype) : p;
    const Object sums =
        corrections(b, args, Term(b, phases).numpy("diff", 1, axis), period).numpy("cumsum", axis);
    const Object later = Term(b, index_along(b, phases, axis, slice(b, 1, {}))) + sums;
    AxisOrder order = p.layout();
    std::erase(order, axis);
    order.push_back(axis);
    const auto phase = [&](const Values& at) { return phases.at(at); };
    const Object result = is_ufunc ? b.generate(p.shape(), order, phase) : copy_of(b, p, dtype);
    b.assign(index_along(b, result, axis, slice(b, 1, {})),
             [&](const Values& at) { return cast(later.at(at), result.dtype()); });
    return result;
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.convolve", "a, v, mode=", convolve<false>},
    {"numpy.correlate", "a, v, mode=", convolve<true>},
    {"numpy.trapezoid", "y, x=, dx=, axis=", trapezoid},
    {"numpy.unwrap", "p, discont=, axis=, *, period=", unwrap},
};

}  // namespace

Routines signal_routines() { return kRoutines; }

}  // namespace plait::library
