// The `math` module.
#include <cmath>
#include <limits>

#include "ir/norm.h"
#include "library/convert.h"
#include "library/formulas.h"
#include "library/python/floats.h"
#include "library/python/integers.h"
#include "library/python/iteration.h"
#include "library/python/operands.h"

namespace plait::library {
namespace {

using ir::MathFunction;

void require_domain(Builder& b, Value condition) { b.require(condition, "ValueError", "math domain error"); }

/// A result may be infinite only if an argument is not finite.
void require_range(Builder& b, Value result, Value finite_arguments) {
  b.require(~(is_infinite(result) & finite_arguments), "OverflowError", "math range error");
}

ValuePair two_floats(Builder& b, const Arguments& arguments) {
  return {float_of(b, arguments["x"]), float_of(b, arguments["y"])};
}

// Functions of one float. Each predicate tells an argument outside the domain, which a NaN never is.

Value never(Value x) { return x.pool().boolean(false); }
Value is_negative(Value x) { return is_never_negative(x) ? never(x) : x < 0; }
Value is_not_positive(Value x) { return x <= 0; }
Value is_not_above_minus_one(Value x) { return x <= -1; }
Value is_below_one(Value x) { return x < 1; }
Value is_beyond_one(Value x) { return absolute(x) > 1; }
Value is_not_within_one(Value x) { return absolute(x) >= 1; }
Value is_pole_or_beyond(Value x) { return (x <= 0) & is_whole(x); }
Value is_pole(Value x) { return is_pole_or_beyond(x) & is_finite(x); }

enum class Growth : std::uint8_t { Bounded, Overflows };

template <Value (*kFormula)(Value), Value (*kIsOutside)(Value) = never>
Object formula(Builder& b, const Arguments& arguments) {
  const Value x = float_of(b, arguments["x"]);
  require_domain(b, ~kIsOutside(x));
  return Object::number(kFormula(x));
}

template <MathFunction kFunction, Value (*kIsOutside)(Value) = never, Growth kGrowth = Growth::Bounded>
Object routine(Builder& b, const Arguments& arguments) {
  const Value x = float_of(b, arguments["x"]);
  require_domain(b, ~kIsOutside(x));
  const Value result = call(kFunction, {x});
  if (kGrowth == Growth::Overflows) require_range(b, result, is_finite(x));
  return Object::number(result);
}

Object build_log(Builder& b, const Arguments& arguments) {
  const auto logarithm = [&](std::string_view name) {
    const Value x = float_of(b, arguments[name]);
    require_domain(b, ~is_not_positive(x));
    return call(MathFunction::Log, {x});
  };
  const Value natural = logarithm("x");
  return arguments.passed("base") ? float_binary(b, syntax::BinaryOperator::Div, natural, logarithm("base"))
                                  : Object::number(natural);
}

Value unit_in_last_place(Value x) {
  const Value size = absolute(x);
  const auto gap = [&](double direction) {
    return absolute(call(MathFunction::NextAfter, {size, like(x, direction)}) - size);
  };
  return select(is_finite(x), select(eq(size, std::numeric_limits<double>::max()), gap(0), gap(HUGE_VAL)),
                size);
}

/// NumPy's integers go by way of a float, and only Python's own types have `__trunc__`.
template <Op kRounding>
Object rounding(Builder& b, const Arguments& arguments) {
  const Object& x = arguments["x"];
  if (x.is(Kind::BigInt)) return x;
  if (x.is(Kind::Number) && !is_inexact(x.dtype())) return Object::number(small_int(x));
  if (kRounding == Op::Truncate && x.is_numpy() && !(x.is(Kind::Scalar) && x.dtype() == DType::Float64)) {
    b.raise("TypeError", "type ", type_name(x), " doesn't define __trunc__ method");
  }
  return int_of_float(b, round_by(kRounding, float_of(b, x)));
}

Object build_modf(Builder& b, const Arguments& arguments) {
  const auto [fraction, whole] = split_fraction(float_of(b, arguments["x"]));
  return Object::tuple({Object::number(fraction), Object::number(whole)});
}

Object build_frexp(Builder& b, const Arguments& arguments) {
  const auto [fraction, exponent] = split_exponent(float_of(b, arguments["x"]));
  return Object::tuple({Object::number(fraction), int_of_integer(b, exponent)});
}

// Functions of several floats.

Object build_ldexp(Builder& b, const Arguments& arguments) {
  const Value x = float_of(b, arguments["x"]);
  const Object& exponent = arguments["i"];
  if (!is_python_number(exponent) || is_inexact(exponent.dtype())) {
    b.raise("TypeError", "Expected an int as second argument to ldexp.");
  }
  const Value result = scale_by_power_of_two(x, small_int(exponent));
  require_range(b, result, is_finite(x));
  return Object::number(result);
}

template <MathFunction kFunction>
Object binary_routine(Builder& b, const Arguments& arguments) {
  const auto [x, y] = two_floats(b, arguments);
  return Object::number(call(kFunction, {x, y}));
}

Object build_copysign(Builder& b, const Arguments& arguments) {
  const auto [x, y] = two_floats(b, arguments);
  return Object::number(copy_sign(x, y));
}

Object build_remainder(Builder& b, const Arguments& arguments) {
  const auto [x, y] = two_floats(b, arguments);
  require_domain(b, is_nan(x) | is_nan(y) | (is_finite(x) & ne(y, 0)));
  return Object::number(arguments.routine() == "math.fmod" ? float_remainder(x, y)
                                                           : call(MathFunction::Remainder, {x, y}));
}

Object build_pow(Builder& b, const Arguments& arguments) {
  const auto [x, y] = two_floats(b, arguments);
  const Value finite = is_finite(x) & is_finite(y);
  require_domain(b, ~(finite & ((is_negative(x) & ~is_whole(y)) | (eq(x, 0) & (y < 0)))));
  const Value result = float_power(x, y);
  require_range(b, result, finite);
  return Object::number(result);
}

Object norm_of(Builder& b, const Values& sides) {
  // The error of a plain sum of squares grows with its length.
  constexpr std::size_t kMaxSides = 8;
  if (sides.size() > kMaxSides) {
    refuse("a Euclidean distance in more than ", kMaxSides,
           " dimensions is not compiled; use numpy.linalg.norm");
  }
  return Object::number(sides.empty() ? b.pool().real(0) : ir::euclidean_norm(sides));
}

Values floats_of(Builder& b, const Objects& numbers) {
  Values floats;
  for (const Object& number : numbers) floats.push_back(float_of(b, number));
  return floats;
}

Object build_hypot(Builder& b, const Arguments& arguments) {
  return norm_of(b, floats_of(b, arguments["coordinates"].items));
}

Object build_dist(Builder& b, const Arguments& arguments) {
  const Objects p = items_of(b, arguments["p"]);
  const Objects q = items_of(b, arguments["q"]);
  if (p.size() != q.size()) b.raise("ValueError", "both points must have the same number of dimensions");
  Values sides = floats_of(b, p);
  for (std::size_t k = 0; k < sides.size(); ++k) sides[k] = sides[k] - float_of(b, q[k]);
  return norm_of(b, sides);
}

Object build_isclose(Builder& b, const Arguments& arguments) {
  const auto given = [&](std::string_view name, double usual) {
    return arguments.passed(name) ? float_of(b, arguments[name]) : b.pool().real(usual);
  };
  const Value x = float_of(b, arguments["a"]);
  const Value y = float_of(b, arguments["b"]);
  const Value relative = given("rel_tol", 1e-9);
  const Value least = given("abs_tol", 0);
  b.require(~((relative < 0) | (least < 0)), "ValueError", "tolerances must be non-negative");
  const Value gap = absolute(y - x);
  const Value near = (gap <= absolute(relative * y)) | (gap <= absolute(relative * x)) | (gap <= least);
  return Object::number(eq(x, y) | (near & ~is_infinite(x) & ~is_infinite(y)));
}

// Functions of ints.

Object build_gcd(Builder& b, const Arguments& arguments) {
  Value divisor = b.pool().integer(0, DType::UInt64);
  for (const Object& item : arguments["integers"].items) {
    const Value n = as_index(b, item);
    divisor = divisor.equals(0) ? magnitude(n) : greatest_common_divisor(divisor, n);
  }
  return int_of_integer(b, divisor);
}

Object build_lcm(Builder& b, const Arguments& arguments) {
  Value multiple = b.integer(1);
  for (const Object& item : arguments["integers"].items) {
    const Value n = int_of_integer(b, magnitude(as_index(b, item))).value();
    multiple =
        checked_product(b, multiple / max(cast(greatest_common_divisor(multiple, n), DType::Int64), 1), n);
  }
  return Object::number(multiple);
}

Value natural_argument(Builder& b, const Arguments& arguments, std::string_view name) {
  const Value n = as_index(b, arguments[name]);
  b.require(n >= 0, "ValueError", arguments.routine(), "() not defined for negative values");
  return max(n, 0);
}

/// The float's root is the right one or, once the argument has been rounded up, the next.
Object build_isqrt(Builder& b, const Arguments& arguments) {
  const Value n = natural_argument(b, arguments, "n");
  const Value root = cast(square_root(cast(n, DType::Float64)), DType::Int64);
  return Object::number(root - cast(root * root > n, DType::Int64));
}

/// Starts from 1 and takes `trips` steps, each given its number from zero. All of them grow so fast that a
/// long loop ends in an overflow.
Object grow(Builder& b, Value trips, const std::function<Value(Value product, Value k)>& step) {
  Builder::Widening learnt;
  const auto trip = [&](Builder::Join& next, Value k, const Object& state) {
    b.jump(next, Object::tuple({Object::number(step(state.items[0].value(), k))}));
  };
  return b.loop(trips, Object::tuple({Object::number(b.integer(1))}), learnt, trip).items[0];
}

Object permutations(Builder& b, Value n, Value k) {
  return b.branch(
      k <= n,
      [&] {
        return grow(b, k, [&](Value product, Value taken) { return checked_product(b, product, n - taken); });
      },
      [&] { return Object::number(b.integer(0)); });
}

Object build_factorial(Builder& b, const Arguments& arguments) {
  const Value n = natural_argument(b, arguments, "n");
  return permutations(b, n, n);
}

Object build_perm(Builder& b, const Arguments& arguments) {
  if (!arguments.has("k")) return build_factorial(b, arguments);
  as_index(b, arguments["k"]);
  const Value n = natural_argument(b, arguments, "n");
  return permutations(b, n, natural_argument(b, arguments, "k"));
}

Object build_comb(Builder& b, const Arguments& arguments) {
  as_index(b, arguments["k"]);
  const Value n = natural_argument(b, arguments, "n");
  const Value k = natural_argument(b, arguments, "k");
  // Cancelling first keeps every step below the result.
  const auto step = [&](Value count, Value taken) {
    const Value common = cast(greatest_common_divisor(count, taken + 1), DType::Int64);
    return checked_product(b, count / common, (n - taken) / ((taken + 1) / common));
  };
  return b.branch(
      k <= n, [&] { return grow(b, max(min(k, n - k), 0), step); },
      [&] { return Object::number(b.integer(0)); });
}

constexpr Routine kRoutines[] = {
    {"math.sqrt", "x, /", formula<square_root, is_negative>},
    {"math.cbrt", "x, /", routine<MathFunction::Cbrt>},
    {"math.exp", "x, /", routine<MathFunction::Exp, never, Growth::Overflows>},
    {"math.exp2", "x, /", routine<MathFunction::Exp2, never, Growth::Overflows>},
    {"math.expm1", "x, /", routine<MathFunction::Expm1, never, Growth::Overflows>},
    {"math.log", "x, base=, /", build_log},
    {"math.log2", "x, /", routine<MathFunction::Log2, is_not_positive>},
    {"math.log10", "x, /", routine<MathFunction::Log10, is_not_positive>},
    {"math.log1p", "x, /", routine<MathFunction::Log1p, is_not_above_minus_one>},
    {"math.pow", "x, y, /", build_pow},

    {"math.sin", "x, /", routine<MathFunction::Sin, is_infinite>},
    {"math.cos", "x, /", routine<MathFunction::Cos, is_infinite>},
    {"math.tan", "x, /", routine<MathFunction::Tan, is_infinite>},
    {"math.asin", "x, /", routine<MathFunction::Asin, is_beyond_one>},
    {"math.acos", "x, /", routine<MathFunction::Acos, is_beyond_one>},
    {"math.atan", "x, /", routine<MathFunction::Atan>},
    {"math.atan2", "x, y, /", binary_routine<MathFunction::Atan2>},
    {"math.sinh", "x, /", routine<MathFunction::Sinh, never, Growth::Overflows>},
    {"math.cosh", "x, /", routine<MathFunction::Cosh, never, Growth::Overflows>},
    {"math.tanh", "x, /", routine<MathFunction::Tanh>},
    {"math.asinh", "x, /", routine<MathFunction::Asinh>},
    {"math.acosh", "x, /", routine<MathFunction::Acosh, is_below_one>},
    {"math.atanh", "x, /", routine<MathFunction::Atanh, is_not_within_one>},
    {"math.degrees", "x, /", formula<to_degrees>},
    {"math.radians", "x, /", formula<to_radians>},
    {"math.hypot", "*coordinates", build_hypot},
    {"math.dist", "p, q, /", build_dist},

    {"math.erf", "x, /", routine<MathFunction::Erf>},
    {"math.erfc", "x, /", routine<MathFunction::Erfc>},
    {"math.gamma", "x, /", routine<MathFunction::Gamma, is_pole_or_beyond, Growth::Overflows>},
    {"math.lgamma", "x, /", routine<MathFunction::LogGamma, is_pole, Growth::Overflows>},

    {"math.floor", "x, /", rounding<Op::Floor>},
    {"math.ceil", "x, /", rounding<Op::Ceil>},
    {"math.trunc", "x, /", rounding<Op::Truncate>},
    {"math.fabs", "x, /", formula<absolute>},
    {"math.copysign", "x, y, /", build_copysign},
    {"math.fmod math.remainder", "x, y, /", build_remainder},
    {"math.modf", "x, /", build_modf},
    {"math.frexp", "x, /", build_frexp},
    {"math.ldexp", "x, i, /", build_ldexp},
    {"math.nextafter", "x, y, /", binary_routine<MathFunction::NextAfter>},
    {"math.ulp", "x, /", formula<unit_in_last_place>},
    {"math.isnan", "x, /", formula<ir::is_nan>},
    {"math.isinf", "x, /", formula<is_infinite>},
    {"math.isfinite", "x, /", formula<is_finite>},
    {"math.isclose", "a, b, *, rel_tol=, abs_tol=", build_isclose},

    {"math.gcd", "*integers", build_gcd},
    {"math.lcm", "*integers", build_lcm},
    {"math.isqrt", "n, /", build_isqrt},
    {"math.factorial", "n, /", build_factorial},
    {"math.perm", "n, k=, /", build_perm},
    {"math.comb", "n, k, /", build_comb},
};

}  // namespace

Routines math_routines() { return kRoutines; }

}  // namespace plait::library
