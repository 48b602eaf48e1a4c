#include "shaders/mathematics/routines.h"

#include <tuple>
#include <type_traits>

#include "ir/writer.h"
#include "shaders/mathematics/complex.h"
#include "shaders/mathematics/exact.h"
#include "shaders/mathematics/exponentials.h"
#include "shaders/mathematics/logarithms.h"
#include "shaders/mathematics/powers.h"
#include "shaders/mathematics/special.h"
#include "shaders/mathematics/trigonometry.h"

namespace plait::shaders {
namespace mathematics {
namespace {

using enum ir::MathFunction;

/// A function of `dtype` that gives `body` of its parameters. A body with branches takes a writer first.
template <class... Parameters>
ir::Function define(DType dtype, Value (*body)(Parameters...)) {
  ir::Function function;
  ir::Writer writer(function);
  const auto supply = [&]<class Parameter>(std::type_identity<Parameter>) -> Parameter {
    if constexpr (std::is_same_v<Parameter, Value>) {
      return function.parameters.emplace_back(function.pool->variable({dtype}));
    } else {
      return writer;
    }
  };
  // Braces make the parameters in order.
  const std::tuple<Parameters...> arguments{supply(std::type_identity<Parameters>())...};
  writer.add(ir::Leave{{}, {std::apply(body, arguments)}});
  return function;
}

std::optional<ir::Function> real_routine(ir::MathFunction function, DType dtype) {
  switch (function) {
    case Exp: return define(dtype, exp);
    case Exp2: return define(dtype, exp2);
    case Expm1: return define(dtype, expm1);
    case Log: return define(dtype, log);
    case Log2: return define(dtype, log2);
    case Log10: return define(dtype, log10);
    case Log1p: return define(dtype, log1p);
    case Pow: return define(dtype, pow);
    case Cbrt: return define(dtype, cbrt);
    case Hypot: return define(dtype, hypot);
    case Sin: return define(dtype, sin);
    case Cos: return define(dtype, cos);
    case Tan: return define(dtype, tan);
    case Asin: return define(dtype, asin);
    case Acos: return define(dtype, acos);
    case Atan: return define(dtype, atan);
    case Atan2: return define(dtype, atan2);
    case Sinh: return define(dtype, sinh);
    case Cosh: return define(dtype, cosh);
    case Tanh: return define(dtype, tanh);
    case Asinh: return define(dtype, asinh);
    case Acosh: return define(dtype, acosh);
    case Atanh: return define(dtype, atanh);
    case Erf: return define(dtype, erf);
    case Erfc: return define(dtype, erfc);
    case Gamma: return define(dtype, gamma);
    case Fmod: return define(dtype, fmod);
    case Remainder: return define(dtype, remainder);
    case NextAfter: return define(dtype, nextafter);
    // `LogGamma` has zeros among the negative numbers, near which it would need twice a float's digits.
    default: return std::nullopt;
  }
}

std::optional<ir::Function> complex_routine(ir::MathFunction function, DType dtype) {
  switch (function) {
    case Exp: return define(dtype, complex_exp);
    case Log: return define(dtype, complex_log);
    case Pow: return define(dtype, complex_pow);
    case Sqrt: return define(dtype, complex_sqrt);
    case Sin: return define(dtype, complex_sin);
    case Cos: return define(dtype, complex_cos);
    case Tan: return define(dtype, complex_tan);
    case Asin: return define(dtype, complex_asin);
    case Acos: return define(dtype, complex_acos);
    case Atan: return define(dtype, complex_atan);
    case Sinh: return define(dtype, complex_sinh);
    case Cosh: return define(dtype, complex_cosh);
    case Tanh: return define(dtype, complex_tanh);
    case Asinh: return define(dtype, complex_asinh);
    case Acosh: return define(dtype, complex_acosh);
    case Atanh: return define(dtype, complex_atanh);
    default: return std::nullopt;
  }
}

std::optional<ir::Function> integer_routine(ir::MathFunction function) {
  switch (function) {
    case Pow: return define(DType::UInt64, integer_power);
    case Gcd: return define(DType::UInt64, gcd);
    default: return std::nullopt;
  }
}

}  // namespace
}  // namespace mathematics

std::optional<ir::Function> write_routine(ir::MathFunction function, ir::DType dtype) {
  if (is_float(dtype)) return mathematics::real_routine(function, dtype);
  if (is_complex(dtype)) return mathematics::complex_routine(function, dtype);
  return dtype == ir::DType::UInt64 ? mathematics::integer_routine(function) : std::nullopt;
}

}  // namespace plait::shaders
