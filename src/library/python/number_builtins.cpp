// The builtins that take single numbers, and the attributes of Python's numbers.
#include <algorithm>
#include <charconv>

#include "library/convert.h"
#include "library/formulas.h"
#include "library/numpy/ufunc.h"
#include "library/python/floats.h"
#include "library/python/integers.h"
#include "library/python/numbers.h"
#include "library/python/operands.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;
using syntax::UnaryOperator;

constexpr int kIntIsIntegerVersion = 312;

bool is_python_int(const Object& object) { return is_python_number(object) && !is_inexact(object.dtype()); }

Object build_abs(Builder& b, const Arguments& arguments) {
  const Object& x = arguments["x"];
  if (auto result = call_special(b, x, "__abs__")) return std::move(*result);
  if (x.is_numpy()) return ufunc(b, "absolute", {x});
  if (is_python_int(x) && x.constant()) {
    return number_unary(b, x.constant() < 0 ? UnaryOperator::USub : UnaryOperator::UAdd, x);
  }
  if (is_python_int(x)) {
    b.require_small_int(ne(small_int(x), lowest(DType::Int64)));
    // The `max` is there for the range that it gives.
    return Object::number(max(absolute(small_int(x)), 0));
  }
  const Value number = number_in(b, x);
  const Value size = absolute(number);
  if (is_complex(x.dtype())) {
    b.require(is_finite(size) | ~is_finite(number), "OverflowError", "absolute value too large");
  }
  return Object::number(size);
}

Object build_round(Builder& b, const Arguments& arguments) {
  const Object& x = arguments["number"];
  if (!x.is_scalar()) refuse("round() of a ", type_name(x), " is not compiled");
  if (is_complex(x.dtype()) || (x.is_numpy() && x.dtype() == DType::Bool)) {
    b.raise("TypeError", "type ", type_name(x), " doesn't define __round__ method");
  }
  if (!arguments.has("ndigits")) {
    return is_float(x.dtype()) ? int_of_float(b, round_by(Op::RoundEven, x.value()))
                               : int_of_integer(b, x.value());
  }
  if (x.is_numpy()) return call(b, "numpy.round", {x, arguments["ndigits"]});
  const Value digits = as_index(b, arguments["ndigits"]);
  if (is_python_int(x)) return Object::number(round_integer(b, small_int(x), digits));
  const Value rounded = call(ir::MathFunction::RoundDecimal, {x.value(), cast(digits, DType::Float64)});
  b.require((digits >= 0) | is_finite(rounded) | ~is_finite(x.value()), "OverflowError",
            "rounded value too large to represent");
  return Object::number(rounded);
}

Object build_pow(Builder& b, const Arguments& arguments) {
  const Objects operands{arguments["base"], arguments["exp"], arguments["mod"]};
  if (!arguments.has("mod")) return binary(b, BinaryOperator::Pow, operands[0], operands[1]);
  if (!std::ranges::all_of(operands, is_python_int)) {
    refuse("pow() with a modulus is compiled only for Python ints");
  }
  return Object::number(
      modular_power(b, small_int(operands[0]), small_int(operands[1]), small_int(operands[2])));
}

Object build_divmod(Builder& b, const Arguments& arguments) {
  const Object& x = arguments["x"];
  const Object& y = arguments["y"];
  if (x.is(Kind::Array) || y.is(Kind::Array)) return ufunc(b, "divmod", {x, y});
  return Object::tuple({binary(b, BinaryOperator::FloorDiv, x, y), binary(b, BinaryOperator::Mod, x, y)});
}

Object build_int(Builder& b, const Arguments& arguments) {
  if (!arguments.passed("x")) return Object::number(b.integer(0));
  const Object& x = arguments["x"];
  if (x.is(Kind::BigInt)) return x;
  return is_inexact(x.dtype()) ? int_of_float(b, float_of(b, x)) : int_of_integer(b, number_in(b, x));
}

/// Takes the plain spellings, on which C++ and Python agree.
double parse_float(std::string_view text) {
  const std::string_view digits = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || digits.ends_with(')')) {
    refuse("float('", text, "') is not compiled");
  }
  return number;
}

Object build_float(Builder& b, const Arguments& arguments) {
  if (!arguments.passed("x")) return Object::number(b.pool().real(0));
  const Object& x = arguments["x"];
  return Object::number(x.is(Kind::String) ? b.pool().real(parse_float(x.type.name)) : float_of(b, x));
}

Object build_complex(Builder& b, const Arguments& arguments) {
  const auto part = [&](std::string_view name) {
    return arguments.passed(name) ? float_of(b, arguments[name]) : b.pool().real(0);
  };
  const Object& first = arguments["real"];
  if (!is_complex(first.dtype()) && !is_complex(arguments["imag"].dtype())) {
    const Value x = part("real");
    return Object::number(complex(x, part("imag")));
  }
  if (arguments.passed("imag")) refuse("complex() of two arguments is compiled only if both are real");
  return Object::number(cast(number_in(b, first), DType::Complex128));
}

/// The receiver's value, with a bool as an int.
Value self_of(const Arguments& arguments) {
  const Value self = arguments["self"].value();
  return self.dtype() == DType::Bool ? cast(self, DType::Int64) : self;
}

[[noreturn]] void raise_missing(Builder& b, const Arguments& arguments) {
  const std::string_view name = arguments.routine().substr(arguments.routine().find('.') + 1);
  b.raise("AttributeError", "'", type_name(arguments["self"]), "' object has no attribute '", name, "'");
}

Object build_is_integer(Builder& b, const Arguments& arguments) {
  const Object& self = arguments["self"];
  if (is_float(self.dtype())) return Object::number(is_finite(self.value()) & is_whole(self.value()));
  const bool has_method = self.is_numpy()
                              ? is_integer(self.dtype())
                              : is_python_int(self) && b.host().python_version() >= kIntIsIntegerVersion;
  if (!has_method) raise_missing(b, arguments);
  return b.boolean(true);
}

Object build_bit_length(Builder& b, const Arguments& arguments) {
  if (!is_python_int(arguments["self"])) raise_missing(b, arguments);
  return Object::number(bit_length(self_of(arguments)));
}

Object build_bit_count(Builder& b, const Arguments& arguments) {
  const Object& self = arguments["self"];
  if (!is_python_int(self) && !is_integer(self.dtype())) raise_missing(b, arguments);
  return Object::number(cast(apply(Op::CountBits, magnitude(self.value())), DType::Int64));
}

template <Value (*kPart)(Value)>
Object build_part(Builder& /*b*/, const Arguments& arguments) {
  return Object::number(kPart(self_of(arguments)));
}

constexpr Routine kRoutines[] = {
    {"builtins.abs", "x, /", build_abs},
    {"builtins.round", "number, ndigits=", build_round},
    {"builtins.pow", "base, exp, mod=", build_pow},
    {"builtins.divmod", "x, y, /", build_divmod},
    {"builtins.int", "x=, /", build_int},
    {"builtins.float", "x=, /", build_float},
    {"builtins.complex", "real=, imag=", build_complex},
    {"number.real", kProperty, build_part<ir::real>},
    {"number.imag", kProperty, build_part<ir::imag>},
    {"number.conjugate", "self", build_part<conjugate>},
    {"number.is_integer generic.is_integer", "self", build_is_integer},
    {"number.bit_length", "self", build_bit_length},
    {"number.bit_count generic.bit_count", "self", build_bit_count},
};

}  // namespace

Routines number_routines() { return kRoutines; }

}  // namespace plait::library
