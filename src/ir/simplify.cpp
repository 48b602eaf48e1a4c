// `Pool::make`: the local simplifications that every expression gets as it is built. None changes a result,
// not even the sign of a zero.
#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/norm.h"
#include "ir/ranges.h"
#include "ir/rewrite.h"

namespace plait::ir {
namespace {

Value fold_integers(Pool& pool, Op op, DType dtype, Wide a, Wide b) {
  const auto result = [&](Wide number) { return pool.integer(number, dtype); };
  const auto low_bits = [](Wide number) { return static_cast<std::uint64_t>(number); };
  switch (op) {
    case Op::Add: return result(a + b);
    case Op::Subtract: return result(a - b);
    case Op::Multiply: return result(Wide{low_bits(a) * low_bits(b)});
    case Op::Divide: return result(b == 0 ? 0 : a / b);
    case Op::Remainder: return result(b == 0 ? 0 : a % b);
    case Op::Negate: return result(-a);
    case Op::And: return result(a & b);
    case Op::Or: return result(a | b);
    case Op::Xor: return result(a ^ b);
    case Op::Not: return result(~a);
    case Op::ShiftLeft: return result(Wide{low_bits(a) << (b & (bits_of(dtype) - 1))});
    case Op::ShiftRight: return result(a >> (b & (bits_of(dtype) - 1)));
    case Op::Convert: return result(a);
    default: return {};
  }
}

/// Float32 arithmetic is exact in float64 but for one rounding, so both widths fold the same way.
Value fold_floats(Pool& pool, Op op, DType dtype, double a, double b) {
  switch (op) {
    case Op::Add: return pool.real(a + b, dtype);
    case Op::Subtract: return pool.real(a - b, dtype);
    case Op::Multiply: return pool.real(a * b, dtype);
    case Op::Divide: return pool.real(a / b, dtype);
    case Op::Negate: return pool.real(-a, dtype);
    case Op::Absolute: return pool.real(std::fabs(a), dtype);
    case Op::SquareRoot: return pool.real(std::sqrt(a), dtype);
    case Op::Floor: return pool.real(std::floor(a), dtype);
    case Op::Truncate: return pool.real(std::trunc(a), dtype);
    case Op::Equal: return pool.boolean(a == b);
    case Op::Less: return pool.boolean(a < b);
    case Op::LessEqual: return pool.boolean(a <= b);
    case Op::Convert:
      if (is_float(dtype)) return pool.real(a, dtype);
      return std::fabs(a) < 0x1p31 ? pool.integer(static_cast<Wide>(a), dtype) : Value();
    default: return {};
  }
}

Value fold_constants(const Expr& expr) {
  if (expr.operands.empty() || expr.operands.size() > 2) return {};
  const Value a = expr.operands.front();
  const Value b = expr.operands.back();
  if (const auto x = a.integer(), y = b.integer(); x && y) {
    return fold_integers(a.pool(), expr.op, expr.type.dtype, *x, *y);
  }
  if (const auto x = a.real(), y = b.real(); x && y) {
    return fold_floats(a.pool(), expr.op, expr.type.dtype, *x, *y);
  }
  return {};
}

Value simplify_linear(Op op, Value a, Value b) {
  if (op == Op::Multiply && !b.is(Op::Constant)) return {};
  LinearForm form;
  if (op == Op::Multiply || op == Op::Negate) {
    form.add(LinearForm::of(a), op == Op::Negate ? -1 : b->payload);
  } else {
    form = LinearForm::of(a).add(LinearForm::of(b), op == Op::Add ? 1 : -1);
  }
  return form.build(a.pool());
}

Value simplify_bitwise(Op op, Value a, Value b) {
  const Value ones = like(a, -1);
  if (op == Op::Xor) return b.equals(0) ? a : Value();
  const Value neutral = op == Op::And ? ones : like(a, 0);
  if (a == b || b == neutral) return a;
  return b == ~neutral ? b : Value();
}

Value simplify_equal(Value a, Value b) {
  if (a == b) return a.pool().boolean(true);
  if (proves_different(a, b)) return a.pool().boolean(false);
  if (!b.is(Op::Constant)) return {};
  if (a.dtype() == DType::Bool) return b.equals(1) ? a : ~a;
  if (a.is(Op::Select) && (a[1].is(Op::Constant) || a[2].is(Op::Constant))) {
    return select(a[0], eq(a[1], b), eq(a[2], b));
  }
  if (a.is(Op::Convert) && a[0].dtype() == DType::Bool) return b.equals(1) ? a[0] : ~a[0];
  return {};
}

Value simplify_overflow(Op arithmetic, Value a, Value b) {
  const Range range = exact_range(arithmetic, a->range, b->range);
  if (range.within(Range::of(DType::Int64))) return a.pool().boolean(false);
  return range.low == range.high ? a.pool().boolean(true) : Value();
}

/// For operands that are integers or bools. Of two that commute, a constant is `b`.
Value simplify_integer(Op op, Value a, Value b) {
  switch (op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Negate: return a.dtype() == DType::Int64 ? simplify_linear(op, a, b) : Value();
    case Op::Divide: return b.equals(1) ? a : Value();
    case Op::ShiftLeft:
    case Op::ShiftRight: return b.equals(0) ? a : Value();
    case Op::Minimum:
    case Op::Maximum:
      if (proves_at_most(a, b)) return op == Op::Minimum ? a : b;
      if (proves_at_most(b, a)) return op == Op::Minimum ? b : a;
      return {};
    case Op::And:
    case Op::Or:
    case Op::Xor: return simplify_bitwise(op, a, b);
    case Op::Not: return a.is(Op::Not) ? a[0] : Value();
    case Op::Equal: return simplify_equal(a, b);
    case Op::LessEqual: return ~(b < a);
    case Op::Less:
      if (proves_at_most(a, b, 1)) return a.pool().boolean(true);
      return proves_at_most(b, a) ? a.pool().boolean(false) : Value();
    case Op::AddOverflows: return simplify_overflow(Op::Add, a, b);
    case Op::SubtractOverflows: return simplify_overflow(Op::Subtract, a, b);
    case Op::MultiplyOverflows: return simplify_overflow(Op::Multiply, a, b);
    default: return {};
  }
}

Value simplify_select(Value condition, Value a, Value b) {
  if (condition.is(Op::Constant)) return condition.equals(1) ? a : b;
  if (a == b || b.is(Op::Undefined)) return a;
  if (a.is(Op::Undefined)) return b;
  if (condition.is(Op::Not)) return select(condition[0], b, a);
  if (a->type.is_array()) return {};
  if (a.dtype() == DType::Bool && a.is(Op::Constant)) return a.equals(1) ? condition | b : ~condition & b;
  if (a.dtype() == DType::Bool && b.is(Op::Constant)) return b.equals(1) ? ~condition | a : condition & a;
  return {};
}

Value simplify_stretch(Value subscript, Value extent, Value broadcast_extent) {
  if (extent == broadcast_extent || subscript.equals(0)) return subscript;
  if (extent.equals(1)) return like(subscript, 0);
  if (proves_at_most(like(extent, 2), extent)) return subscript;
  if (subscript.is(Op::Stretch) && subscript[1] == broadcast_extent) {
    return stretch(subscript[0], extent, subscript[2]);
  }
  return {};
}

/// An element or a view of a view is one of the array underneath.
Value compose_with_view(const Expr& access) {
  const Value view = access.operands.front();
  Rewriter place(
      [&](Value value) { return value.is(Op::Axis) ? access.operands[1 + value->payload] : Value(); });
  Values operands{view[0]};
  for (const Value subscript : subscripts_of(view)) operands.push_back(place(subscript));
  return view.pool().make(access.op, access.type, std::move(operands));
}

Value simplify_access(const Expr& access) {
  const Value array = access.operands.front();
  const std::span subscripts = subscripts_of(Value(&access));
  if (array.is(Op::View)) return compose_with_view(access);
  if (access.op == Op::Element) {
    if (!array.is(Op::Part)) return {};
    return array->payload == 0 ? real(element(array[0], subscripts)) : imag(element(array[0], subscripts));
  }
  for (int axis = 0; axis < array->type.rank; ++axis) {
    if (subscripts[axis] != array.pool().axis(axis)) return {};
  }
  return access.type == array->type ? array : Value();
}

Value simplify(const Expr& expr) {
  if (const Value constant = fold_constants(expr)) return constant;
  if (expr.operands.empty()) return {};
  const Value value(&expr);
  const Value a = value[0];
  switch (expr.op) {
    case Op::Select: return simplify_select(a, value[1], value[2]);
    case Op::Stretch: return simplify_stretch(a, value[1], value[2]);
    case Op::Element:
    case Op::View: return simplify_access(expr);
    case Op::Stride: return a.is(Op::Strided) ? a[2 + expr.payload] : Value();
    case Op::Speculate: return a.is(Op::Constant) ? a : Value();
    case Op::AnyLane:
    case Op::Slice: return a->type.lanes == 1 ? a : Value();
    case Op::Part: return a.is(Op::Complex) ? a[expr.payload] : Value();
    case Op::Complex: {
      const Value b = value[1];
      const bool rejoined =
          a.is(Op::Part) && b.is(Op::Part) && a[0] == b[0] && a->payload == 0 && b->payload == 1;
      return rejoined ? a[0] : Value();
    }
    case Op::Convert: {
      // There and back through a type that loses nothing.
      const bool returns = a.is(Op::Convert) && a[0].dtype() == expr.type.dtype;
      const bool lossless =
          is_float(a.dtype()) == is_float(expr.type.dtype) && size_of(a.dtype()) >= size_of(expr.type.dtype);
      return returns && lossless ? a[0] : Value();
    }
    case Op::Less:
    case Op::LessEqual:
      if (is_float(a.dtype())) return compare_squares(expr.op, a, value[1]);
      break;
    default: break;
  }
  return is_inexact(a.dtype()) || a->type.is_array() ? Value()
                                                     : simplify_integer(expr.op, a, expr.operands.back());
}

}  // namespace

Value Pool::make(Op op, Type type, Values operands, std::int64_t payload) {
  if (op < Op::Lanes && !operands.empty()) {
    type.lanes = 1;
    for (const Value operand : operands) type.lanes = std::max(type.lanes, operand->type.lanes);
  }
  if (info(op).commutes) {
    const auto rank = [](Value value) { return std::pair(value.is(Op::Constant), value->id); };
    if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
    payload = 0;  // Only `LinearForm` may mark a sum as canonical.
  }
  Expr wanted{.op = op, .type = type, .operands = std::move(operands), .payload = payload};
  if (const Value simpler = simplify(wanted)) return simpler;
  return intern(op, type, std::move(wanted.operands), payload);
}

}  // namespace plait::ir
