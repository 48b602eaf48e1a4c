#include "onnx/formulas/idioms.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "library/formulas.h"
#include "onnx/model/operators.h"

namespace plait::onnx {
namespace {

using namespace ir;
using library::absolute;

/// How far within a formula its parts are looked for.
constexpr int kMaxDepth = 4;

std::string_view plain_operator(Op op, DType dtype) {
  const bool logical = dtype == DType::Bool;
  switch (op) {
    case Op::Add: return "Add";
    case Op::Subtract: return "Sub";
    case Op::Multiply: return "Mul";
    case Op::Minimum: return "Min";
    case Op::Maximum: return "Max";
    case Op::Absolute: return "Abs";
    case Op::SquareRoot: return "Sqrt";
    case Op::Floor: return "Floor";
    case Op::Ceil: return "Ceil";
    case Op::RoundEven: return "Round";
    case Op::Negate: return "Neg";
    case Op::Equal: return "Equal";
    case Op::And: return logical ? "And" : "BitwiseAnd";
    case Op::Or: return logical ? "Or" : "BitwiseOr";
    case Op::Xor: return logical ? "Xor" : "BitwiseXor";
    case Op::Not: return logical ? "Not" : "BitwiseNot";
    default: return {};
  }
}

std::string_view plain_operator(MathFunction function) {
  using enum MathFunction;
  constexpr std::pair<MathFunction, std::string_view> kOperators[] = {
      {Exp, "Exp"},     {Log, "Log"},     {Pow, "Pow"},     {Sin, "Sin"},   {Cos, "Cos"},   {Tan, "Tan"},
      {Asin, "Asin"},   {Acos, "Acos"},   {Atan, "Atan"},   {Sinh, "Sinh"}, {Cosh, "Cosh"}, {Tanh, "Tanh"},
      {Asinh, "Asinh"}, {Acosh, "Acosh"}, {Atanh, "Atanh"}, {Erf, "Erf"}};
  for (const auto& [known, op] : kOperators) {
    if (known == function) return op;
  }
  return {};
}

DType unsigned_of(DType dtype) { return *find_dtype('u', size_of(dtype)); }

/// A runtime may stop at a division by 0, or of the lowest integer by -1.
Value safe_divisor(Value b) { return select(is_signed(b.dtype()) ? eq(b, 0) | eq(b, -1) : eq(b, 0), 1, b); }

Value find_remainder(Value value, int depth) {
  if (value.is(Op::Remainder)) return value;
  for (const Value operand : depth < kMaxDepth && !value.is(Op::Element) ? value->operands : Values()) {
    if (const Value found = find_remainder(operand, depth + 1)) return found;
  }
  return {};
}

/// The formulas that the library builds for NumPy's functions, known by building them again.
std::optional<Operation> as_library_formula(Value value) {
  if (value.is(Op::Select) && is_float(value.dtype())) {
    if (value == max(value[1], value[2])) return Operation{"Max", {value[1], value[2]}};
    if (value == min(value[1], value[2])) return Operation{"Min", {value[1], value[2]}};
  }
  if (value.is(Op::Not) && value[0].is(Op::Equal) && value[0][0] == value[0][1])
    return Operation{"IsNaN", {value[0][0]}};
  if (!is_integer(value.dtype()) || !(value.is(Op::Select) || value.is(Op::Maximum))) return std::nullopt;
  for (const Value x : value.is(Op::Maximum) ? value->operands : Values()) {
    if (value == absolute(x)) return Operation{"Abs", {x}};
  }
  const Value rest = find_remainder(value, 0);
  if (rest && rest.dtype() == value.dtype() && value == library::floor_divide(rest[0], rest[1]).second) {
    return Operation{"Mod", {rest[0], safe_divisor(rest[1])}};
  }
  return std::nullopt;
}

bool is_negated(Value value) { return is_linear(value) && value.is(Op::Multiply) && value[1].equals(-1); }

Operation comparison(Value a, Value b, bool or_equal) {
  if (a.is(Op::Constant)) return {or_equal ? "GreaterOrEqual" : "Greater", {b, a}};
  return {or_equal ? "LessOrEqual" : "Less", {a, b}};
}

bool is_never_minus_zero(Value x, int depth = 0) {
  if (const auto real = x.real()) return *real != 0 || !std::signbit(*real);
  if (depth == kMaxDepth) return false;
  const auto holds = [&](int k) { return is_never_minus_zero(x[k], depth + 1); };
  switch (x->op) {
    case Op::Absolute: return true;
    case Op::Convert: return !is_float(x[0].dtype());
    case Op::Add: return holds(0) || holds(1);
    case Op::Subtract:
    case Op::SquareRoot: return holds(0);
    case Op::Multiply: return x[0] == x[1];
    case Op::Select: return holds(1) && holds(2);
    case Op::Call: return static_cast<MathFunction>(x->payload) == MathFunction::Exp;
    default: return false;
  }
}

/// ONNX Runtime's `Where` makes 0 of a -0 that it takes from its first choice. It also undoes a `Not` of the
/// condition, but no `Xor`.
Value choose_keeping_zeros(Value condition, Value a, Value b) {
  const Value opposite = condition ^ 1;
  return is_never_minus_zero(b) ? select(opposite, b, a) : select(condition, 1, b) * select(opposite, 1, a);
}

Value shift_signed(Op op, Value a, Value count) {
  const DType dtype = unsigned_of(a.dtype());
  const auto shifted = [&](Value x) {
    return cast(apply(op, {cast(x, dtype), cast(count, dtype)}), a.dtype());
  };
  if (const auto places = count.integer(); places >= 0 && places < bits_of(dtype) - 1) {
    const Value unit = like(a, Wide{1} << *places);
    if (op == Op::ShiftLeft) return a * unit;
    return (a->range.low >= 0 ? a : a & -unit) / unit;
  }
  if (op == Op::ShiftLeft) return shifted(a);
  const Value sign = -cast(a < 0, a.dtype());
  return shifted(a ^ sign) ^ sign;
}

Value count_bits(Value a) {
  Value x = cast(cast(a, unsigned_of(a.dtype())), DType::UInt64);
  x = x - ((x >> 1) & 0x5555555555555555);
  x = (x & 0x3333333333333333) + ((x >> 2) & 0x3333333333333333);
  x = (x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F;
  return cast((x * 0x0101010101010101) >> 56, a.dtype());
}

Value overflows(Op op, Value a, Value b) {
  constexpr DType kInt = DType::Int64;
  if (op == Op::MultiplyOverflows) {
    // A product that wrapped is off by 2^64 or more, and one that did not by a rounding.
    const auto real = [](Value x) { return cast(x, DType::Float64); };
    return absolute(real(a) * real(b) - real(a * b)) > 0x1p62;
  }
  if (const auto constant = b.integer()) {
    const Wide step = op == Op::AddOverflows ? *constant : -*constant;
    return step > 0 ? a > highest(kInt) - step : a < lowest(kInt) - step;
  }
  return op == Op::AddOverflows ? ((a ^ (a + b)) & (b ^ (a + b))) < 0 : ((a ^ b) & (a ^ (a - b))) < 0;
}

/// The fields of a float, which is taken apart and put together by arithmetic.
struct Format {
  explicit Format(DType dtype)
      : fraction_bits(dtype == DType::Float64 ? 52 : 23), bias(dtype == DType::Float64 ? 1023 : 127) {}

  int fraction_bits;
  int bias;

  [[nodiscard]] Wide unit() const { return Wide{1} << fraction_bits; }
  [[nodiscard]] Wide infinity() const { return (2 * bias + 1) * unit(); }
};

Value power_of_two(Value exponent) { return call(MathFunction::Pow, {like(exponent, 2), exponent}); }

Value bits_of_float(Value x, DType dtype) {
  const Format format(x.dtype());
  const Value size = cast(absolute(x), DType::Float64);
  const Value rough = apply(Op::RoundEven, call(MathFunction::Log, {size}) * std::numbers::log2e);
  const Value exponent = max(rough - cast(size < power_of_two(rough), DType::Float64), 1 - format.bias);
  const Value fraction = cast(size / power_of_two(exponent) * format.unit(), DType::Int64);
  const Value finite = (cast(exponent, DType::Int64) + (format.bias - 1)) * format.unit() + fraction;
  const Value other = format.infinity() + select(is_nan(x), like(finite, format.unit() / 2), 0);
  const Value sign = cast(is_negative(x), DType::Int64) * -(Wide{1} << (bits_of(dtype) - 1));
  return cast(select(size < HUGE_VAL, finite, other) | sign, dtype);
}

Value float_of_bits(Value given, DType dtype) {
  const Format format(dtype);
  const Value bits = cast(cast(given, *find_dtype('i', size_of(dtype))), DType::Int64);
  const Value field = (bits >> format.fraction_bits) & (2 * format.bias + 1);
  const Value fraction = bits & (format.unit() - 1);
  const Value significand = cast(fraction + min(field, 1) * format.unit(), DType::Float64) / format.unit();
  const Value size = significand * power_of_two(cast(max(field, 1) - format.bias, DType::Float64));
  const Value special = select(eq(fraction, 0), like(size, HUGE_VAL), NAN);
  return cast(select(field > 2 * format.bias, special, size) * select(bits < 0, like(size, -1), 1), dtype);
}

Value reinterpret(Value x, DType dtype) {
  if (is_float(x.dtype())) return bits_of_float(x, dtype);
  if (!is_float(dtype)) return cast(x, dtype);
  // Python rounds a quotient of huge ints once, and this rounds three times.
  if (x.is(Op::Call) && static_cast<MathFunction>(x->payload) == MathFunction::Ratio) {
    return cast(x[0], dtype) / cast(x[1], dtype);
  }
  return float_of_bits(x, dtype);
}

bool is_sign_test(Value value) {
  return value.is(Op::Less) && value[0].is(Op::Bitcast) && is_float(value[0][0].dtype()) &&
         value[1].equals(0);
}

}  // namespace

Value is_negative(Value x) {
  if (const auto real = x.real()) return x.pool().boolean(std::signbit(*real));
  return is_never_minus_zero(x) ? x < 0 : (x < 0) | (1 / x < 0);
}

std::optional<Operation> as_operation(Value value) {
  if (value->operands.empty()) return std::nullopt;
  if (auto formula = as_library_formula(value)) return formula;
  const Value a = value[0];
  const Value b = value->operands.back();
  const DType dtype = a.dtype();
  switch (value->op) {
    case Op::Add:
      if (is_negated(b)) return Operation{"Sub", {a, b[0]}};
      if (is_negated(a)) return Operation{"Sub", {b, a[0]}};
      break;
    case Op::Not:
      if (a.is(Op::Less) && is_integer(a[0].dtype()) && !is_sign_test(a)) return comparison(a[1], a[0], true);
      break;
    case Op::Less:
    case Op::LessEqual:
      if (dtype == DType::Bool || is_sign_test(value)) return std::nullopt;
      return comparison(a, b, value.is(Op::LessEqual));
    case Op::Divide:
      if (is_float(dtype)) return Operation{"Div", {a, b}};
      return Operation{"Div", {is_signed(dtype) ? select(eq(b, -1), -a, a) : a, safe_divisor(b)}};
    case Op::Remainder:
      if (a->range.low < 0 || b->range.low < 0) return std::nullopt;
      return Operation{"Mod", {a, safe_divisor(b)}};
    case Op::ShiftLeft:
    case Op::ShiftRight: {
      if (is_signed(dtype)) return std::nullopt;
      const Value count = b->range.high < bits_of(dtype) ? b : b & (bits_of(dtype) - 1);
      return Operation{"BitShift", {a, count}, {{"direction", value.is(Op::ShiftLeft) ? "LEFT" : "RIGHT"}}};
    }
    case Op::Call: {
      const auto function = static_cast<MathFunction>(value->payload);
      if (function == MathFunction::Fmod) return Operation{"Mod", {a, b}, {{"fmod", 1}}};
      const std::string_view op = plain_operator(function);
      if (op.empty() || !is_float(dtype) || !has_kernel(op, dtype)) return std::nullopt;
      return Operation{op, value->operands};
    }
    default: break;
  }
  const std::string_view op = plain_operator(value->op, dtype);
  return op.empty() ? std::nullopt : std::optional(Operation{op, value->operands});
}

Value expand_operation(Value value) {
  if (value->operands.empty()) return {};
  const Value a = value[0];
  const Value b = value->operands.back();
  switch (value->op) {
    case Op::Select:
      return is_float(value.dtype()) && !is_never_minus_zero(value[1]) ? choose_keeping_zeros(a, value[1], b)
                                                                       : Value();
    case Op::Less: return a.dtype() == DType::Bool ? ~a & b : is_negative(a[0]);
    case Op::Remainder: return a - a / b * b;
    case Op::Truncate: return apply(Op::CopySign, {apply(Op::Floor, absolute(a)), a});
    case Op::CopySign: return absolute(a) * select(is_negative(b), like(a, -1), 1);
    case Op::ShiftLeft:
    case Op::ShiftRight: return shift_signed(value->op, a, b);
    case Op::CountBits: return count_bits(a);
    case Op::AddOverflows:
    case Op::SubtractOverflows:
    case Op::MultiplyOverflows: return overflows(value->op, a, b);
    case Op::Bitcast: return reinterpret(a, value.dtype());
    case Op::Speculate: return a;
    case Op::Stretch: return a.is(Op::Index) ? Value() : select(eq(value[1], b), a, 0);
    case Op::Call: return expand_call(value);
    default: return {};
  }
}

}  // namespace plait::onnx
