// NumPy's elementwise functions that are not ufuncs.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/mapping.h"
#include "library/numpy/reductions.h"
#include "library/numpy/ufunc.h"

namespace plait::library {
namespace {

Object python_float(Builder& b, double number) { return Object::number(b.pool().real(number)); }

/// A real formula, applied to each part of a complex number.
Value by_parts(Value z, const std::function<Value(Value)>& formula) {
  return is_complex(z.dtype()) ? complex(formula(real(z)), formula(imag(z))) : formula(z);
}

/// The result as a new array or scalar, or written to `out` if there is one, which must be of the result's
/// dtype.
Object deliver(Builder& b, const Objects& operands, const Object& out, DType dtype,
               const Mapping::Formula& formula, const std::optional<AxisOrder>& order = std::nullopt) {
  const std::optional<Object> target = as_output(b, out);
  if (target && target->dtype() != dtype) refuse("`out=` is not of the result's own dtype, ", name_of(dtype));
  const Mapping mapping(b, operands, target);
  if (!target) return mapping.compute(formula, order);
  mapping.assign(*target, formula);
  return *target;
}

Object where(Builder& b, const Arguments& arguments) {
  if (!arguments.passed("x")) return call(b, "numpy.nonzero", {arguments["condition"]});
  if (!arguments.passed("y")) b.raise("ValueError", "either both or neither of x and y should be given");

  Objects choices{arguments["x"], arguments["y"]};
  for (Object& choice : choices) {
    if (!choice.is(Kind::BigInt)) choice = as_operand(b, choice);
  }
  const DType dtype = common_dtype(b, choices);
  // Before NumPy 2.5, `where` wraps a Python int that does not fit.
  for (Object& choice : choices) {
    if (!choice.is_numpy() && b.host().numpy_version() >= 205) {
      choice = Object::scalar(convert_operand(b, choice, dtype));
    }
    if (!choice.is(Kind::BigInt)) continue;
    if (choice.type.big < 0 || choice.type.big > highest(DType::UInt64)) {
      refuse("numpy.where is given an int of more than 64 bits");
    }
    choice = Object::scalar(b.pool().integer(choice.type.big, DType::UInt64));
  }
  return Mapping(b, {as_numpy(b, arguments["condition"]), choices[0], choices[1]})
      .generate([&](const Values& in) {
        return select(cast(in[0], DType::Bool), cast(in[1], dtype), cast(in[2], dtype));
      });
}

/// A bound of `clip` in the dtype of the result. From NumPy 2.1, a Python int beyond every value of `clipped`
/// is no bound.
Object clip_bound(Builder& b, const Object& bound, bool is_upper, DType clipped, DType dtype) {
  if (bound.is_numpy()) return bound;
  if (!is_integer(clipped) || !is_integer(bound.dtype()) || b.host().numpy_version() < 201) {
    return Object::scalar(convert_operand(b, bound, dtype));
  }

  const auto extreme = [&](DType type) { return is_upper ? highest(type) : lowest(type); };
  const Value open = is_float(dtype) ? b.pool().real(is_upper ? HUGE_VAL : -HUGE_VAL, dtype)
                                     : b.pool().integer(extreme(dtype), dtype);
  if (const auto constant = bound.constant()) {
    const bool is_beyond = is_upper ? *constant >= extreme(clipped) : *constant <= extreme(clipped);
    return Object::scalar(is_beyond ? open : convert_operand(b, bound, dtype));
  }
  const Value n = bound.value();
  const Value is_beyond =
      is_upper ? n > std::min(extreme(clipped) - 1, highest(DType::Int64)) : n <= extreme(clipped);
  return Object::scalar(
      select(is_beyond, open, convert_operand(b, Object::number(select(is_beyond, 0, n)), dtype)));
}

/// Unlike `minimum` and `maximum`, this can pass over a bound whose imaginary part is NaN.
Value clip_complex(Value z, Value lower, Value upper) {
  const auto less = [](Value a, Value b) {
    return select(eq(real(a), real(b)), imag(a) < imag(b), real(a) < real(b));
  };
  const Value raised = select(is_nan(z) | less(lower, z), z, lower);
  return select(is_nan(raised) | less(raised, upper), raised, upper);
}

Object clip(Builder& b, const Object& array, const Object& low, const Object& high, const Object& out) {
  Objects operands{as_numpy(b, array)};
  for (const Object& bound : {low, high}) {
    if (!bound.is(Kind::None)) operands.push_back(bound.is(Kind::BigInt) ? bound : as_operand(b, bound));
  }
  if (operands.size() == 1) {
    if (b.host().numpy_version() < 201) b.raise("ValueError", "One of max or min must be given");
    return ufunc(b, "positive", operands, out);
  }
  const DType dtype = common_dtype(b, operands);

  const DType clipped = operands[0].dtype();
  const bool has_low = !low.is(Kind::None);
  const bool has_high = !high.is(Kind::None);
  if (has_low) operands[1] = clip_bound(b, operands[1], false, clipped, dtype);
  if (has_high) operands.back() = clip_bound(b, operands.back(), true, clipped, dtype);
  if (operands.size() == 2) return ufunc(b, has_low ? "maximum" : "minimum", operands, out);

  // Of two zeros, the second wins. Between scalar bounds NumPy keeps the element's.
  const bool keeps_sign = operands[1].rank() == 0 && operands[2].rank() == 0;
  return deliver(b, operands, out, dtype, [&](const Values& in) {
    const Value x = cast(in[0], dtype);
    const Value lower = cast(in[1], dtype);
    const Value upper = cast(in[2], dtype);
    if (is_complex(dtype)) return clip_complex(x, lower, upper);
    return keeps_sign ? min(upper, max(lower, x)) : min(max(x, lower), upper);
  });
}

Object clip_function(Builder& b, const Arguments& arguments) {
  const bool positional = arguments.passed("a_min");
  if (positional != arguments.passed("a_max") ||
      (positional && (arguments.passed("min") || arguments.passed("max")))) {
    refuse("numpy.clip needs either both of `a_min` and `a_max`, or neither");
  }
  if (!positional && b.host().numpy_version() < 201)
    refuse("before NumPy 2.1, numpy.clip needs `a_min` and `a_max`");
  return clip(b, arguments["a"], arguments[positional ? "a_min" : "min"],
              arguments[positional ? "a_max" : "max"], arguments["out"]);
}

Object clip_method(Builder& b, const Arguments& arguments) {
  return clip(b, arguments["self"], arguments["min"], arguments["max"], arguments["out"]);
}

/// Ten to the absolute value of an int, by repeated multiplication: past 10^22, NumPy's is rounded that way.
Value power_of_ten(Builder& b, Value exponent) {
  constexpr int kInfinite = std::numeric_limits<double>::max_exponent10 + 1;
  const Value count = absolute(min(max(exponent, -kInfinite), kInfinite));
  Value power = b.pool().real(1);
  if (!count.integer()) {
    return b.writer().repeat(max(count, 0), {power},
                             [](Value, const Values& state) { return Values{state[0] * 10}; })[0];
  }
  for (int k = 0; k < count.integer(); ++k) power = power * 10;
  return power;
}

Object round(Builder& b, const Arguments& arguments) {
  const Object array = as_numpy(b, arguments["a"]);
  const DType dtype = array.dtype();
  if (dtype == DType::Bool) refuse("rounding bools gives float16");
  const Value decimals = arguments.passed("decimals") ? as_index(b, arguments["decimals"]) : b.integer(0);
  b.require((decimals >= lowest(DType::Int32)) & (decimals <= highest(DType::Int32)), "OverflowError",
            "signed integer is out of the range of a C int");
  const Value power = power_of_ten(b, decimals);
  const Value is_coarse = speculate(decimals < 0);

  const auto rounded = [&](Value x) {
    if (decimals.equals(0)) return round_by(Op::RoundEven, x);
    const Value wide = cast(x, is_float(x.dtype()) ? x.dtype() : DType::Float64);
    const Value scale = cast(power, wide.dtype());
    const Value fine = is_float(x.dtype()) ? round_by(Op::RoundEven, x * scale) / scale : x;
    return select(is_coarse, cast(round_by(Op::RoundEven, wide / scale) * scale, x.dtype()), fine);
  };
  // Where it scales, NumPy allocates the result itself, and knows only of C and Fortran order.
  const bool scales = is_float(dtype) ? !decimals.equals(0) : is_coarse.equals(1);
  const bool is_fortran = std::ranges::is_sorted(array.layout(), std::greater());
  const auto order = scales && !is_fortran ? std::optional(ir::c_order(array.rank())) : std::nullopt;
  const auto copy = [&] {
    return deliver(
        b, {array}, arguments["out"], dtype, [&](const Values& in) { return by_parts(in[0], rounded); },
        order);
  };
  // Before NumPy 2.4, an array of ints that needs no rounding is itself the result.
  if (is_integer(dtype) && array.rank() > 0 && !arguments.has("out") && b.host().numpy_version() < 204) {
    return b.branch(decimals < 0, copy, [&]() -> const Object& { return array; });
  }
  return copy();
}

/// `numpy.real` and `numpy.imag` read the attribute, so they give a Python number for one.
Object part(Builder& b, const Arguments& arguments) {
  const Object& number = arguments["val"];
  return get_attribute(b, number.is(Kind::BigInt) ? number : as_operand(b, number),
                       arguments.routine() == "numpy.real" ? "real" : "imag");
}

Object conjugate_method(Builder& b, const Arguments& arguments) {
  const Object& self = arguments["self"];
  return is_complex(self.dtype()) ? ufunc(b, "conjugate", {self}) : self;
}

Object angle(Builder& b, const Arguments& arguments) {
  const Object z = as_numpy(b, arguments["z"]);
  const Objects parts = is_complex(z.dtype())
                            ? Objects{get_attribute(b, z, "imag"), get_attribute(b, z, "real")}
                            : Objects{Object::number(b.integer(0)), z};
  Object radians = ufunc(b, "arctan2", parts);
  return with_flag(b, arguments["deg"], [&](bool in_degrees) {
    return in_degrees ? ufunc(b, "multiply", {radians, python_float(b, 180 / std::numbers::pi)}) : radians;
  });
}

Object nan_to_num(Builder& b, const Arguments& arguments) {
  const Object x = as_numpy(b, arguments["x"]);
  const DType dtype = real_of(x.dtype());
  const double largest =
      dtype == DType::Float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  const auto stand_in = [&](std::string_view name, double usual) {
    const Object& given = arguments[name];
    if (!(name == "nan" ? arguments.passed(name) : arguments.has(name))) return b.pool().real(usual, dtype);
    if (!given.is_scalar() || is_complex(given.dtype())) {
      refuse("`", name, "=` of numpy.nan_to_num is not a real scalar");
    }
    return convert_operand(b, given, dtype);
  };
  const auto replaced = [&](Value number) {
    if (!is_float(dtype)) return number;
    const Value if_infinite = select(number > 0, stand_in("posinf", largest), stand_in("neginf", -largest));
    return select(is_nan(number), stand_in("nan", 0), select(is_infinite(number), if_infinite, number));
  };
  const Mapping::Formula formula = [&](const Values& in) { return by_parts(in[0], replaced); };

  return with_flag(b, arguments.passed("copy") ? arguments["copy"] : b.boolean(true), [&](bool copies) {
    if (copies) return Mapping(b, {x}).compute(formula);
    if (!arguments["x"].is(Kind::Array) || x.rank() == 0) {
      refuse("numpy.nan_to_num(copy=False) needs an array with axes");
    }
    return is_float(dtype) ? deliver(b, {x}, x, x.dtype(), formula) : x;
  });
}

Object isclose(Builder& b, const Arguments& arguments) {
  const auto operand = [&](std::string_view name, double usual) {
    return arguments.passed(name) ? as_operand(b, arguments[name]) : python_float(b, usual);
  };
  const auto apply = [&](std::string_view name, const Objects& inputs) {
    // Arithmetic among Python's numbers gives another, which stays weak.
    const Object result = ufunc(b, name, inputs);
    return std::ranges::any_of(inputs, &Object::is_numpy) ? result : Object::number(result.value());
  };
  const Object x = as_operand(b, arguments["a"]);
  Object y = as_operand(b, arguments["b"]);
  if (!is_inexact(y.dtype())) y = apply("multiply", {y, python_float(b, 1)});

  const Object tolerance = apply(
      "add", {operand("atol", 1e-8), apply("multiply", {operand("rtol", 1e-5), apply("absolute", {y})})});
  const Object near = ufunc(b, "less_equal", {apply("absolute", {apply("subtract", {x, y})}), tolerance});
  Object close =
      ufunc(b, "bitwise_or",
            {ufunc(b, "bitwise_and", {near, ufunc(b, "isfinite", {y})}), ufunc(b, "equal", {x, y})});
  const Value equal_nan = truth(b, arguments["equal_nan"]);
  if (equal_nan.equals(0)) return close;
  return Mapping(b, {close, x, y}).compute([&](const Values& in) {
    return in[0] | (equal_nan & is_nan(in[1]) & is_nan(in[2]));
  });
}

Object sinc(Builder& b, const Arguments& arguments) {
  const Object scaled =
      ufunc(b, "multiply", {python_float(b, std::numbers::pi), as_numpy(b, arguments["x"])});
  // Small enough that its sine is itself.
  constexpr double kTiny = 1e-20;
  const Object divisor =
      Mapping(b, {scaled}).compute([](const Values& in) { return select(eq(in[0], 0), kTiny, in[0]); });
  return ufunc(b, "divide", {ufunc(b, "sin", {divisor}), divisor});
}

Object fix(Builder& b, const Arguments& arguments) {
  return ufunc(b, "trunc", {arguments["x"]}, arguments["out"]);
}

Object is_signed_infinity(Builder& b, const Arguments& arguments) {
  const Object x = as_numpy(b, arguments["x"]);
  if (is_complex(x.dtype())) {
    b.raise("TypeError", "This operation is not supported for ", name_of(x.dtype()),
            " values because it would be ambiguous.");
  }
  return ufunc(b, "equal",
               {x, python_float(b, arguments.routine() == "numpy.isposinf" ? HUGE_VAL : -HUGE_VAL)},
               arguments["out"]);
}

Object real_if_close(Builder& b, const Arguments& arguments) {
  Object a = as_array(b, arguments["a"]);
  if (!is_complex(a.dtype())) return a;
  const Object given = integer_or(b, arguments, "tol", 100);
  if (!given.is(Kind::Number) || is_complex(given.dtype())) refuse("`tol=` is not a real Python number");
  // Above one, it counts in units of the dtype's epsilon.
  const DType dtype = real_of(a.dtype());
  const double epsilon = dtype == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                                 : std::numeric_limits<double>::epsilon();
  const Value number = cast(given.value(), dtype);
  const Value tolerance = select(given.value() > 1, number * epsilon, number);
  const Object is_close = map_elements(b, a, [&](Value z) { return absolute(imag(z)) < tolerance; });
  return b.branch(all_of(b, is_close), [&] { return get_attribute(b, a, "real"); }, [&] { return a; });
}

constexpr Routine kRoutines[] = {
    {"numpy.where", "condition, x=, y=, /", where},
    {"numpy.clip", "a, a_min=, a_max=, out=, *, min=, max=", clip_function},
    {".clip", "self, /, min=, max=, out=", clip_method},
    {"numpy.round numpy.around .round", "a, decimals=, out=", round},
    {"numpy.real numpy.imag", "val", part},
    {".conj .conjugate", "self", conjugate_method},
    {"numpy.angle", "z, deg=", angle},
    {"numpy.nan_to_num", "x, copy=, nan=, posinf=, neginf=", nan_to_num},
    {"numpy.isclose", "a, b, rtol=, atol=, equal_nan=", isclose},
    {"numpy.real_if_close", "a, tol=", real_if_close},
    {"numpy.sinc", "x", sinc},
    {"numpy.fix", "x, out=", fix},
    {"numpy.isposinf numpy.isneginf", "x, out=", is_signed_infinity},
};

}  // namespace

Routines elementwise_routines() { return kRoutines; }

}  // namespace plait::library
