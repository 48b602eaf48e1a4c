// Polynomials, as vectors of coefficients with the highest power first.
#include "library/algebra/control.h"
#include "library/algebra/term.h"
#include "library/convert.h"
#include "library/numpy/indexing.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

/// Where the degree is not a constant, one pass over the points takes this many steps of Horner's rule.
constexpr int kStepsPerPass = 8;
/// Each derivative or integral is written out.
constexpr int kMaxOrder = 8;

Object as_coefficients(Builder& b, const Arguments& args, std::string_view parameter,
                       bool takes_scalar = false) {
  const Object p = with_least_rank(b, as_array(b, args[parameter]), takes_scalar ? 1 : 0);
  if (p.rank() != 1) refuse(args.routine(), " is compiled for a vector of coefficients");
  return p;
}

/// Takes `y = y * x + coefficient(k)` for each `k` below `count`, from `start`, which has the shape of `x`.
Object horner(Builder& b, const Object& start, const Object& x, Value count,
              const std::function<Value(Value)>& coefficient) {
  const auto step = [&](Value k, Value y, const Values& at) {
    return y * cast(x.at(at), y.dtype()) + cast(coefficient(k), y.dtype());
  };
  if (count.integer()) return fold(b, count, start, step);
  return fold(b, (count + kStepsPerPass - 1) / kStepsPerPass, start,
              [&](Value pass, Value y, const Values& at) {
                for (int within = 0; within < kStepsPerPass; ++within) {
                  const Value k = pass * kStepsPerPass + within;
                  y = select(k < count, step(min(k, count - 1), y, at), y);
                }
                return y;
              });
}

Object polyval(Builder& b, const Arguments& args) {
  const Object p = as_coefficients(b, args, "p");
  const Object x = as_numpy(b, args["x"]);
  const Term zeros = Term(b, x).numpy("zeros_like");
  return b.branch(
      eq(p.extent(0), 0), [&] { return Object(zeros); },
      [&] {
        // NumPy starts from zero, which makes NaN of an infinite `x`.
        const Object start = zeros * x + row_of(b, p, b.integer(0));
        return horner(b, start, x, as_extent(p.extent(0) - 1), [&](Value k) { return p.at(Values{k + 1}); });
      });
}

/// `numpy.polynomial.polynomial.polyval`, whose coefficients have the lowest power first.
Object series_value(Builder& b, const Arguments& args) {
  Object c = as_coefficients(b, args, "c", true);
  if (!is_inexact(c.dtype())) c = converted(b, c, DType::Float64);
  const Object x = as_operand(b, args["x"]);
  if (x.is(Kind::BigInt)) refuse("polyval() is given an int of more than 64 bits");
  b.require(c.extent(0) > 0, "IndexError", "index -1 is out of bounds for axis 0 with size 0");
  const Value degree = as_extent(c.extent(0) - 1);
  const Object start = Term(b, row_of(b, c, degree)) + Term(b, x) * 0;
  return horner(b, start, x, degree, [&](Value k) { return c.at(Values{degree - 1 - k}); });
}

int order_of(Builder& b, const Arguments& args) {
  const std::optional<Wide> order = integer_or(b, args, "m", 1).constant();
  if (!order || *order > kMaxOrder) {
    refuse(args.routine(), " is compiled for a constant order of at most ", kMaxOrder);
  }
  if (*order < 0) b.raise("ValueError", "the order must not be negative");
  return static_cast<int>(*order);
}

/// `count`, `count - 1`, ..., 1.
Object countdown(Builder& b, Value count) {
  return b.generate({count}, {0}, [&](const Values& at) { return count - at[0]; });
}

Object polyder(Builder& b, const Arguments& args) {
  const int order = order_of(b, args);
  Object p = as_coefficients(b, args, "p");
  for (int pass = 0; pass < order; ++pass) {
    const Value degree = as_extent(p.extent(0) - 1);
    p = Term(b, b.view(p, {degree}, std::identity())) * countdown(b, degree);
  }
  return p;
}

Object polyint(Builder& b, const Arguments& args) {
  const int order = order_of(b, args);
  Object p = as_coefficients(b, args, "p");
  Object constants = args.has("k") ? as_coefficients(b, args, "k", true)
                                   : as_array(b, Object::tuple({Object::number(b.pool().real(0))}));
  if (constants.extent(0).equals(1) && order > 1) {
    constants = Term(b, constants) * Term(b, Object::number(b.integer(order))).numpy("ones");
  }
  refuse_unless(b, constants.extent(0) >= order,
                "polyint() is compiled for one constant, or one an integral");
  for (int pass = 0; pass < order; ++pass) {
    const Object constant = Object::tuple({row_of(b, constants, b.integer(pass))});
    p = call(b, "numpy.concatenate", {Object::tuple({Term(b, p) / countdown(b, p.extent(0)), constant})});
  }
  return p;
}

Object add_or_subtract(Builder& b, const Arguments& args) {
  Objects terms = {as_coefficients(b, args, "a1", true), as_coefficients(b, args, "a2", true)};
  const Value length = max(terms[0].extent(0), terms[1].extent(0));
  for (Object& p : terms) {
    const Object zeros =
        call(b, "numpy.zeros", {Object::number(length - p.extent(0)), Object::dtype_object(p.dtype())});
    p = call(b, "numpy.concatenate", {Object::tuple({zeros, p})});
  }
  return call(b, args.routine() == "numpy.polyadd" ? "numpy.add" : "numpy.subtract", terms);
}

/// A copy without its leading zeros, or a single zero if nothing else is left.
Object trimmed(Builder& b, const Object& p) {
  const Object nonzero = Term(b, p).numpy("flatnonzero");
  const auto from_first = [&] {
    const Value first = b.evaluate(nonzero.at(Values{b.integer(0)}));
    return b.generate({as_extent(p.extent(0) - first)}, {0},
                      [&](const Values& at) { return p.at(Values{first + at[0]}); });
  };
  return b.branch(nonzero.extent(0) > 0, from_first, [&] {
    return b.generate({b.integer(1)}, {0},
                      [&](const Values& /*at*/) { return b.pool().integer(0, p.dtype()); });
  });
}

Object polymul(Builder& b, const Arguments& args) {
  const Term first(b, trimmed(b, as_coefficients(b, args, "a1", true)));
  return first.numpy("convolve", trimmed(b, as_coefficients(b, args, "a2", true)));
}

constexpr Routine kRoutines[] = {
    {"numpy.polyval", "p, x", polyval},
    {"numpy.polynomial.polynomial.polyval", "x, c", series_value},
    {"numpy.polyder", "p, m=", polyder},
    {"numpy.polyint", "p, m=, k=", polyint},
    {"numpy.polyadd numpy.polysub", "a1, a2", add_or_subtract},
    {"numpy.polymul", "a1, a2", polymul},
};

}  // namespace

Routines polynomial_routines() { return kRoutines; }

}  // namespace plait::library
