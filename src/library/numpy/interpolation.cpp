// `numpy.interp`.
#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/arguments.h"
#include "library/numpy/positions.h"
#include "library/numpy/searching.h"

namespace plait::library {
namespace {

/// A broken line through points, with what it is beyond its ends.
struct Polyline {
  Object x;  ///< Of float64, ascending.
  Object y;  ///< Of float64 or complex128.
  Object left;
  Object right;
};

/// The height at `x` of a segment. One that is NaN from its start, as beside an infinity, is tried from its
/// end.
Value on_segment(Value x, Value x0, Value x1, Value y0, Value y1, Value slope) {
  const Value forwards = slope * (x - x0) + y0;
  const Value backwards = slope * (x - x1) + y1;
  return select(is_nan(forwards), select(is_nan(backwards) & eq(y0, y1), y0, backwards), forwards);
}

/// The height at `x` between point `k` and point `next`.
Value between_points(const Polyline& line, Value x, Value k, Value next) {
  const Value x0 = item_at(line.x, k);
  const Value x1 = item_at(line.x, next);
  const Value y0 = item_at(line.y, k);
  const Value y1 = item_at(line.y, next);
  const auto part = [&](Value from, Value to) {
    return on_segment(x, x0, x1, from, to, (to - from) * (1 / (x1 - x0)));
  };
  const Value height = is_complex(y0.dtype()) ? complex(part(real(y0), real(y1)), part(imag(y0), imag(y1)))
                                              : on_segment(x, x0, x1, y0, y1, (y1 - y0) / (x1 - x0));
  return select(eq(k, next) | eq(x, x0), y0, height);
}

Object interpolated(Builder& b, const Polyline& line, const Object& x) {
  const Value count = line.x.extent(0);
  b.require(count > 0, "ValueError", "array of sample points is empty");
  const DType dtype = line.y.dtype();
  const auto beyond = [&](const Object& given, Value end) {
    if (given.is(Kind::None)) return b.evaluate(item_at(line.y, end));
    if (!given.is_scalar()) refuse("left= and right= are compiled for scalars");
    return convert_item(b, given, dtype);
  };
  const Value left = beyond(line.left, b.integer(0));
  const Value right = beyond(line.right, count - 1);
  const Value first_x = b.evaluate(item_at(line.x, b.integer(0)));
  const Value last_x = b.evaluate(item_at(line.x, count - 1));

  const Object places = search_sorted(b, SortedItems::of(line.x), x, DType::Float64, Side::Right);
  return b.compute(x.shape(), ir::c_order(x.rank()), [&](const Values& at) {
    const Value own = x.at(at);
    const Value k = max(places.at(at) - 1, 0);
    const Value within = between_points(line, own, k, min(k + 1, count - 1));
    // Beside a single point, NumPy takes a NaN to be on it.
    const Value is_lost = is_nan(own) & (count > 1);
    return select(is_lost, cast(own, dtype),
                  select(own > last_x, right, select(own < first_x, left, within)));
  });
}

/// The points within one period, in order, and with one more beyond each end.
Polyline periodic(Builder& b, const Polyline& line, const Term& period) {
  const Term phases = Term(b, line.x).numpy("remainder", period);
  const Object order = phases.numpy("argsort");
  const Object last = slice_of(b.integer(-1));
  const Object first = slice_of({}, b.integer(1));
  const auto joined = [&](const Term& before, const Term& all, const Term& after) {
    return call(b, "numpy.concatenate", {Object::tuple({before, all, after})});
  };
  const Term x = phases[order];
  const Term y = Term(b, line.y)[order];
  return {joined(x[last] - period, x, x[first] + period), joined(y[last], y, y[first])};
}

Object interp(Builder& b, const Arguments& args) {
  const Object heights = as_array(b, args["fp"]);
  const Object points = as_numpy(b, args["xp"]);
  require_vector(b, points);
  require_vector(b, heights);
  const Object x = as_numpy(b, args["x"]);
  if (is_complex(points.dtype()) || is_complex(x.dtype())) refuse("interp() is compiled for a real x and xp");
  b.require(eq(points.extent(0), heights.extent(0)), "ValueError", "fp and xp are not of the same length.");
  const Polyline line{converted(b, points, DType::Float64),
                      converted(b, heights, is_complex(heights.dtype()) ? DType::Complex128 : DType::Float64),
                      args["left"], args["right"]};
  if (!args.has("period")) return interpolated(b, line, converted(b, x, DType::Float64));

  if (!args["period"].is_scalar()) refuse("period= is compiled for a scalar");
  b.require(truth(b, args["period"]), "ValueError", "period must be a non-zero value");
  const Term period(b, call(b, "builtins.abs", {args["period"]}));
  return interpolated(b, periodic(b, line, period),
                      Term(b, converted(b, x, DType::Float64)).numpy("remainder", period));
}

constexpr Routine kRoutines[] = {
    {"numpy.interp", "x, xp, fp, left=, right=, period=", interp},
};

}  // namespace

Routines interpolation_routines() { return kRoutines; }

}  // namespace plait::library
