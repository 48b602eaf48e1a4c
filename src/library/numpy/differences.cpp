// Differences between neighbouring elements.
#include <array>

#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// Up to this many passes of `diff` are written out, so that they fuse.
constexpr int kMaxFusedPasses = 8;

/// `start:stop` for constants. A `stop` of 0 means the end.
Object span(Builder& b, int start, int stop) {
  return slice_of(b.integer(start), stop == 0 ? Value() : b.integer(stop));
}

Object differences(Builder& b, std::string_view ufunc, const Object& a, int axis) {
  return call(b, ufunc, {index_along(b, a, axis, span(b, 1, 0)), index_along(b, a, axis, span(b, 0, -1))});
}

/// `a` with what a call of `diff` puts before and after it.
Object with_margins(Builder& b, const Arguments& args, const Object& a, int axis) {
  const auto margin = [&](const Object& object) {
    const Object given = as_array(b, object);
    const Values shape = placed(a.shape(), {axis}, {b.integer(1)});
    return given.rank() > 0 ? given : call(b, "numpy.broadcast_to", {given, Object::integers(shape)});
  };
  Objects parts = {a};
  if (args.passed("prepend")) parts.insert(parts.begin(), margin(args["prepend"]));
  if (args.passed("append")) parts.push_back(margin(args["append"]));
  return parts.size() == 1 ? a : call(b, "numpy.concatenate", {Object::tuple(parts), python_int(b, axis)});
}

Object repeated_differences(Builder& b, Object a, int axis, Value times) {
  const std::string_view ufunc = a.dtype() == DType::Bool ? "numpy.not_equal" : "numpy.subtract";
  if (times.integer().value_or(kMaxFusedPasses + 1) <= kMaxFusedPasses) {
    for (int pass = 0; !times.equals(pass); ++pass) a = differences(b, ufunc, a, axis);
    return a;
  }
  Builder::Widening unknown;
  return b.loop(max(times - 1, 0), differences(b, ufunc, a, axis), unknown,
                [&](Builder::Join& next, Value /*pass*/, const Object& state) {
                  b.jump(next,
                         b.dispatch(state, [&](const Object& x) { return differences(b, ufunc, x, axis); }));
                });
}

Object diff(Builder& b, const Arguments& args) {
  const Value times = integer_argument(b, integer_or(b, args, "n", 1), "n");
  const auto some = [&] {
    b.require(times > 0, "ValueError", "order must be non-negative but got ", times);
    const Object a = as_numpy(b, args["a"]);
    if (a.rank() == 0) b.raise("ValueError", "diff requires input that is at least one dimensional");
    return with_axis(b, integer_or(b, args, "axis", -1), a.rank(), [&](int axis) {
      return repeated_differences(b, with_margins(b, args, a, axis), axis, times);
    });
  };
  return b.branch(eq(times, 0), [&] { return args["a"]; }, some);
}

Object ediff1d(Builder& b, const Arguments& args) {
  const Object a = flattened(b, as_array(b, args["ary"]));
  const auto margin = [&](std::string_view parameter) {
    const Object given = flattened(b, as_array(b, args[parameter]));
    require_same_kind(b, given.dtype(), a.dtype());
    return converted(b, given, a.dtype());
  };
  Objects parts = {differences(b, "numpy.subtract", a, 0)};
  if (args.has("to_begin")) parts.insert(parts.begin(), margin("to_begin"));
  if (args.has("to_end")) parts.push_back(margin("to_end"));
  return parts.size() == 1 ? parts.front() : call(b, "numpy.concatenate", {Object::tuple(parts)});
}

/// The derivative along one axis. The formulas are NumPy's down to the order of their operations, since that
/// decides the last bit.
class Derivative {
 public:
  /// `spacing` is a scalar, or a vector of the distances between neighbours.
  Derivative(Builder& b, const Object& samples, int axis, const Object& spacing)
      : b_(b), samples_(samples), axis_(axis), spacing_(b, spacing), is_uniform_(spacing.rank() == 0) {}

  [[nodiscard]] Object compute(DType dtype, bool second_order_ends) const {
    const Object result = b_.empty(dtype, samples_.shape(), layout_like(samples_, 'K'));
    const auto write = [&](const Object& where, const Term& values) {
      Objects key(axis_, slice_of());
      key.push_back(where);
      set_item(b_, result, Object::tuple(key), values);
    };
    write(span(b_, 1, -1), interior());
    write(python_int(b_, 0), second_order_ends ? combined(0, first_weights()) : (row(1) - row(0)) / step(0));
    write(python_int(b_, -1),
          second_order_ends ? combined(-3, last_weights()) : (row(-1) - row(-2)) / step(-1));
    return result;
  }

 private:
  /// Of three samples in a row.
  using Weights = std::array<Term, 3>;

  [[nodiscard]] Term part(const Object& key) const { return {b_, index_along(b_, samples_, axis_, key)}; }
  [[nodiscard]] Term row(int position) const { return part(python_int(b_, position)); }
  [[nodiscard]] Term step(int position) const {
    return is_uniform_ ? spacing_ : spacing_[python_int(b_, position)];
  }

  [[nodiscard]] Term interior() const {
    const Term before = part(span(b_, 0, -2));
    const Term after = part(span(b_, 2, 0));
    if (is_uniform_) return (after - before) / (2.0 * spacing_);
    const auto steps = [&](const Object& key) {
      return Term(b_, with_unit_axes(b_, spacing_[key], other_axes(samples_.rank(), {axis_})));
    };
    const Term left = steps(span(b_, 0, -1));
    const Term right = steps(span(b_, 1, 0));
    return -right / (left * (left + right)) * before +
           (right - left) / (left * right) * part(span(b_, 1, -1)) + left / (right * (left + right)) * after;
  }

  [[nodiscard]] Weights first_weights() const {
    if (is_uniform_) return {-1.5 / spacing_, 2.0 / spacing_, -0.5 / spacing_};
    const Term near = step(0);
    const Term far = step(1);
    return {-(2.0 * near + far) / (near * (near + far)), (near + far) / (near * far),
            -near / (far * (near + far))};
  }

  [[nodiscard]] Weights last_weights() const {
    if (is_uniform_) return {0.5 / spacing_, -2.0 / spacing_, 1.5 / spacing_};
    const Term near = step(-1);
    const Term far = step(-2);
    return {near / (far * (far + near)), -(near + far) / (far * near),
            (2.0 * near + far) / (near * (far + near))};
  }

  [[nodiscard]] Term combined(int first, const Weights& weights) const {
    return weights[0] * row(first) + weights[1] * row(first + 1) + weights[2] * row(first + 2);
  }

  Builder& b_;
  Object samples_;
  int axis_;
  Term spacing_;
  bool is_uniform_;
};

Object in_floats(Builder& b, const Object& a) {
  return is_integer(a.dtype()) ? converted(b, a, DType::Float64) : a;
}

/// A distance as it is; of coordinates, the distances between them, which count as one if they are all equal.
Object spacing_of(Builder& b, const Object& given, Value extent) {
  const Object coordinates = as_operand(b, given);
  if (coordinates.rank() == 0) return given;
  if (coordinates.rank() > 1) b.raise("ValueError", "distances must be either scalars or 1d");
  b.require(eq(coordinates.extent(0), extent), "ValueError",
            "when 1d, distances must match the length of the corresponding dimension");
  Object steps = call(b, "numpy.diff", {in_floats(b, coordinates)});
  Object first = index_array(b, steps, python_int(b, 0));
  const Value are_equal = truth(b, call(b, "numpy.all", {call(b, "numpy.equal", {steps, first})}));
  return b.branch(are_equal, [&] { return first; }, [&] { return steps; });
}

Object gradient(Builder& b, const Arguments& args) {
  const Object f = as_array(b, args["f"]);
  const Wide order = integer_or(b, args, "edge_order", 1).constant().value_or(0);
  if (order != 1 && order != 2) refuse("edge_order= is compiled as the constant 1 or 2");
  return with_axes(b, args["axis"], f.rank(), [&](const Axes& axes) {
    Objects spacings = args["spacings"].items;
    if (spacings.empty()) spacings = {python_float(b, 1)};
    if (spacings.size() == 1 && as_operand(b, spacings[0]).rank() == 0) {
      spacings = Objects(axes.size(), spacings[0]);
    }
    if (spacings.size() != axes.size()) b.raise("TypeError", "invalid number of arguments");
    for (std::size_t k = 0; k < axes.size(); ++k) spacings[k] = spacing_of(b, spacings[k], f.extent(axes[k]));

    const Object samples = in_floats(b, f);
    Objects results;
    for (std::size_t k = 0; k < axes.size(); ++k) {
      b.require(f.extent(axes[k]) > order, "ValueError",
                "Shape of array too small to calculate a numerical gradient, at least (edge_order + 1) "
                "elements are required.");
      results.push_back(b.dispatch(spacings[k], [&](const Object& spacing) {
        return Derivative(b, samples, axes[k], spacing).compute(samples.dtype(), order == 2);
      }));
    }
    return results.size() == 1 ? results.front() : Object::tuple(results);
  });
}

constexpr Routine kRoutines[] = {
    {"numpy.diff", "a, n=, axis=, prepend=, append=", diff},
    {"numpy.ediff1d", "ary, to_end=, to_begin=", ediff1d},
    {"numpy.gradient", "f, *spacings, axis=, edge_order=", gradient},
};

}  // namespace

Routines difference_routines() { return kRoutines; }

}  // namespace plait::library
