// Where NumPy's result for NaN, an infinity or a zero follows from its way of computing, so does ours.
#include "library/numpy/ufunc_table.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "ir/norm.h"

namespace plait::library {
namespace {

using ir::MathFunction;
using std::numbers::ln2;
using std::numbers::log10e;
using std::numbers::log2e;

template <MathFunction kFunction>
Value routine(Value x) {
  return call(kFunction, {x});
}

template <MathFunction kFunction>
Value binary_routine(Value x, Value y) {
  return call(kFunction, {x, y});
}

template <Op kRounding>
Value rounded(Value x) {
  return is_complex(x.dtype()) ? complex(round_by(kRounding, real(x)), round_by(kRounding, imag(x)))
                               : round_by(kRounding, x);
}

Value times_real(Value z, Value factor) { return complex(real(z) * factor, imag(z) * factor); }
Value times_real(Value z, double factor) { return times_real(z, like(real(z), factor)); }

Value bits(Value x) { return bitcast(x, *ir::find_dtype('i', size_of(x.dtype()))); }
Value nonzero(Value x) { return cast(x, DType::Bool); }

// Division.

Value divide(Value a, Value b) {
  if (!is_complex(a.dtype())) return a / b;
  const auto [numerator, denominator] = complex_quotient(a, b);
  return select(eq(b, 0), complex(real(a) / 0, imag(a) / 0), times_real(numerator, 1 / denominator));
}

Value reciprocal(Value z) {
  if (!is_complex(z.dtype())) {
    return cast(1 / cast(z, is_float(z.dtype()) ? z.dtype() : DType::Float64), z.dtype());
  }
  return real_over_complex(like(real(z), 1), z);
}

ValuePair divmod(Value a, Value b) {
  const auto [quotient, rest] = floor_divide(a, b);
  if (is_float(a.dtype())) return {quotient, rest};
  return {select(eq(b, 0), 0, quotient), select(eq(b, 0), 0, rest)};
}

Value fmod(Value a, Value b) {
  return is_float(a.dtype()) ? float_remainder(a, b) : select(eq(b, 0), 0, a % b);
}

/// One step of Euclid's comes first, since the binary method is slow for numbers of unlike size.
Value gcd(Value a, Value b) {
  const Value lesser = min(magnitude(a), magnitude(b));
  const Value greater = max(magnitude(a), magnitude(b));
  return cast(greatest_common_divisor(lesser, select(eq(lesser, 0), greater, greater % lesser)), a.dtype());
}

// Powers and logarithms.

Value general_power(Value base, Value exponent) {
  if (is_float(base.dtype())) return float_power(base, exponent);
  if (!is_complex(base.dtype())) return integer_power(base, exponent);
  return eq(exponent, 2).equals(1) ? base * base : call(MathFunction::Pow, {base, exponent});
}

/// For an exponent that is a scalar, NumPy takes a true square root, which differs from `pow` at -0 and -inf.
Value power(Value base, Value exponent) {
  Value result = general_power(base, exponent);
  if (exponent->reads) return result;
  if (is_float(base.dtype())) result = select(speculate(eq(exponent, 0.5)), square_root(base), result);
  return select(speculate(eq(exponent, 2)), base * base, result);
}

Value exp2(Value x) {
  return is_complex(x.dtype()) ? routine<MathFunction::Exp>(times_real(x, ln2))
                               : routine<MathFunction::Exp2>(x);
}

Value expm1(Value z) {
  const Value grown = routine<MathFunction::Expm1>(real(z));
  if (!is_complex(z.dtype())) return grown;
  const Value half_sine = routine<MathFunction::Sin>(imag(z) / 2);
  return complex(grown * routine<MathFunction::Cos>(imag(z)) - 2 * half_sine * half_sine,
                 routine<MathFunction::Exp>(real(z)) * routine<MathFunction::Sin>(imag(z)));
}

Value log2(Value x) {
  return is_complex(x.dtype()) ? times_real(routine<MathFunction::Log>(x), log2e)
                               : routine<MathFunction::Log2>(x);
}

Value log10(Value x) {
  return is_complex(x.dtype()) ? times_real(routine<MathFunction::Log>(x), log10e)
                               : routine<MathFunction::Log10>(x);
}

Value log1p(Value x) {
  const Value sum = real(x) + 1;
  if (is_complex(x.dtype())) {
    // The logarithm magnifies the last bit of the modulus, so that has to be the library's, as NumPy's is.
    return complex(routine<MathFunction::Log>(call(MathFunction::Hypot, {sum, imag(x)})),
                   call(MathFunction::Atan2, {imag(x), sum}));
  }
  // The vector logarithm, corrected to first order for the rounding of the sum.
  const Value rough = routine<MathFunction::Log>(sum);
  return select(is_finite(rough), copy_sign(rough + (x - (sum - 1)) / sum, x), rough);
}

Value logaddexp(Value x, Value y) {
  return select(eq(x, y), x + ln2, max(x, y) + log1p(routine<MathFunction::Exp>(-absolute(x - y))));
}

Value logaddexp2(Value x, Value y) {
  return select(eq(x, y), x + 1, max(x, y) + log2e * log1p(exp2(-absolute(x - y))));
}

// Signs and neighbours.

Value sign(Value x) {
  if (!is_complex(x.dtype())) return select(x > 0, 1, select(x < 0, -1, select(eq(x, 0), 0, x)));
  const Value modulus = absolute(x);
  const auto part = [&](Value own, Value other) {
    const Value at_infinity = select(is_infinite(own), select(is_infinite(other), NAN, sign(own)), 0);
    return select(is_infinite(x), at_infinity, select(eq(modulus, 0), 0, own / modulus));
  };
  return complex(part(real(x), imag(x)), part(imag(x), real(x)));
}

Value heaviside(Value x, Value at_zero) {
  return select(eq(x, 0), at_zero, select(x > 0, 1, select(x < 0, 0, x)));
}

/// Adding zero makes -0 positive.
Value spacing(Value x) { return bitcast(bits(x + 0.0) + 1, x.dtype()) - x; }

// Shifts. NumPy reads the count as unsigned, and shifts everything out beyond the width.

Value within_width(Value count) {
  return cast(count, *ir::find_dtype('u', size_of(count.dtype()))) < bits_of(count.dtype());
}

Value left_shift(Value a, Value count) { return select(within_width(count), a << count, 0); }

Value right_shift(Value a, Value count) {
  if (!is_signed(a.dtype())) return select(within_width(count), a >> count, 0);
  return a >> select(within_width(count), count, bits_of(a.dtype()) - 1);
}

/// The only loops whose inputs differ in dtype are those for an int64 and a uint64.
Ufunc comparison(std::string_view name, Value (*test)(Value, Value)) {
  Ufunc row(name, test);
  row.compares = true;
  row.formula = [test](const Values& in) -> Values {
    if (in[0].dtype() == in[1].dtype()) return {test(in[0], in[1])};
    const auto side = [](Value n) { return cast(~(n < 0), DType::Int64); };
    const Value as_unsigned = test(cast(in[0], DType::UInt64), cast(in[1], DType::UInt64));
    return {select((in[0] < 0) | (in[1] < 0), test(side(in[0]), side(in[1])), as_unsigned)};
  };
  return row;
}

std::vector<Ufunc> make_table() {
  using enum MathFunction;
  return {
      {"add", [](Value a, Value b) { return a + b; }},
      {"subtract", [](Value a, Value b) { return a - b; }},
      {"multiply", [](Value a, Value b) { return a * b; }},
      {"divide", divide},
      {"floor_divide", [](Value a, Value b) { return divmod(a, b).first; }},
      {"remainder", [](Value a, Value b) { return divmod(a, b).second; }},
      {"divmod", divmod},
      {"fmod", fmod},
      {"negative", [](Value x) { return -x; }},
      {"positive", [](Value x) { return x; }},
      {"reciprocal", reciprocal},
      {"square", [](Value x) { return x * x; }},
      {"conjugate", conjugate},
      {"gcd", gcd},
      {"lcm", [](Value a, Value b) { return cast(least_common_multiple(a, b), a.dtype()); }},

      {"power", power},
      {"float_power", general_power},
      {"sqrt", [](Value x) { return is_complex(x.dtype()) ? routine<Sqrt>(x) : square_root(x); }},
      {"cbrt", routine<Cbrt>},
      {"hypot", [](Value x, Value y) { return ir::euclidean_norm({x, y}); }},
      {"exp", routine<Exp>},
      {"exp2", exp2},
      {"expm1", expm1},
      {"log", routine<Log>},
      {"log2", log2},
      {"log10", log10},
      {"log1p", log1p},
      {"logaddexp", logaddexp},
      {"logaddexp2", logaddexp2},

      {"sin", routine<Sin>},
      {"cos", routine<Cos>},
      {"tan", routine<Tan>},
      {"arcsin", routine<Asin>},
      {"arccos", routine<Acos>},
      {"arctan", routine<Atan>},
      {"arctan2", binary_routine<Atan2>},
      {"sinh", routine<Sinh>},
      {"cosh", routine<Cosh>},
      {"tanh", routine<Tanh>},
      {"arcsinh", routine<Asinh>},
      {"arccosh", routine<Acosh>},
      {"arctanh", routine<Atanh>},
      {"degrees", to_degrees},
      {"rad2deg", to_degrees},
      {"radians", to_radians},
      {"deg2rad", to_radians},

      {"absolute", absolute},
      {"fabs", absolute},
      {"sign", sign},
      {"signbit", [](Value x) { return bits(x) < 0; }},
      {"copysign", copy_sign},
      {"heaviside", heaviside},
      {"floor", rounded<Op::Floor>},
      {"ceil", rounded<Op::Ceil>},
      {"trunc", rounded<Op::Truncate>},
      {"rint", rounded<Op::RoundEven>},
      {"modf", split_fraction},
      {"frexp", split_exponent},
      {"ldexp", scale_by_power_of_two},
      {"nextafter", binary_routine<NextAfter>},
      {"spacing", spacing},
      {"isnan", ir::is_nan},
      {"isinf", is_infinite},
      {"isfinite", is_finite},

      comparison("equal", [](Value a, Value b) { return eq(a, b); }),
      comparison("not_equal", [](Value a, Value b) { return ne(a, b); }),
      comparison("less", [](Value a, Value b) { return precedes(a, b); }),
      comparison("less_equal", [](Value a, Value b) { return precedes(a, b, true); }),
      comparison("greater", [](Value a, Value b) { return precedes(b, a); }),
      comparison("greater_equal", [](Value a, Value b) { return precedes(b, a, true); }),
      {"minimum", [](Value a, Value b) { return min(a, b); }},
      {"maximum", [](Value a, Value b) { return max(a, b); }},
      {"fmin",
       [](Value a, Value b) {
         return is_inexact(a.dtype()) ? select(precedes(a, b, true) | is_nan(b), a, b) : min(a, b);
       }},
      {"fmax",
       [](Value a, Value b) {
         return is_inexact(a.dtype()) ? select(precedes(b, a, true) | is_nan(b), a, b) : max(a, b);
       }},

      {"logical_and", [](Value a, Value b) { return nonzero(a) & nonzero(b); }},
      {"logical_or", [](Value a, Value b) { return nonzero(a) | nonzero(b); }},
      {"logical_xor", [](Value a, Value b) { return nonzero(a) ^ nonzero(b); }},
      {"logical_not", [](Value x) { return ~nonzero(x); }},
      {"bitwise_and", [](Value a, Value b) { return a & b; }},
      {"bitwise_or", [](Value a, Value b) { return a | b; }},
      {"bitwise_xor", [](Value a, Value b) { return a ^ b; }},
      {"invert", [](Value x) { return ~x; }},
      {"left_shift", left_shift},
      {"right_shift", right_shift},
      {"bitwise_count", [](Value x) { return cast(apply(Op::CountBits, absolute(x)), DType::UInt8); }},
  };
}

Values both(const ValuePair& pair) { return {pair.first, pair.second}; }

}  // namespace

Ufunc::Ufunc(std::string_view name, Value (*formula)(Value))
    : name(name),
      inputs(1),
      outputs(1),
      formula([formula](const Values& in) { return Values{formula(in[0])}; }) {}

Ufunc::Ufunc(std::string_view name, Value (*formula)(Value, Value))
    : name(name),
      inputs(2),
      outputs(1),
      formula([formula](const Values& in) { return Values{formula(in[0], in[1])}; }) {}

Ufunc::Ufunc(std::string_view name, ValuePair (*formula)(Value))
    : name(name),
      inputs(1),
      outputs(2),
      formula([formula](const Values& in) { return both(formula(in[0])); }) {}

Ufunc::Ufunc(std::string_view name, ValuePair (*formula)(Value, Value))
    : name(name),
      inputs(2),
      outputs(2),
      formula([formula](const Values& in) { return both(formula(in[0], in[1])); }) {}

const std::vector<Ufunc>& all_ufuncs() {
  static const std::vector<Ufunc> table = make_table();
  return table;
}

const Ufunc* find_ufunc(std::string_view name) {
  const std::vector<Ufunc>& table = all_ufuncs();
  const auto found = std::ranges::find(table, name, &Ufunc::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace plait::library
