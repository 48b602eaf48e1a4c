#include "ir/arithmetic.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "support/error.h"

namespace plait::ir {
namespace {

Value make(Op op, DType dtype, Values operands, std::int64_t payload = 0) {
  Pool& pool = operands.front().pool();
  return pool.make(op, {dtype}, std::move(operands), payload);
}

bool gives_bool(Op op) { return op >= Op::Equal && op <= Op::MultiplyOverflows; }

Value float_to_integer(Value a, DType dtype) {
  if (dtype == DType::UInt64) {
    const Value high = make(Op::Convert, DType::Int64, {a - 0x1p63}) ^ lowest(DType::Int64);
    return cast(select(a >= 0x1p63, high, make(Op::Convert, DType::Int64, {a})), dtype);
  }
  const bool wide = dtype == DType::Int64 || dtype == DType::UInt32;
  return cast(make(Op::Convert, wide ? DType::Int64 : DType::Int32, {a}), dtype);
}

}  // namespace

Value apply(Op op, Value operand) { return make(op, operand.dtype(), {operand}); }

Value apply(Op op, Operands operands) {
  const auto [a, b] = operands;
  if (a.dtype() != b.dtype() || is_complex(a.dtype())) {
    internal_error(cat(info(op).name, " of ", name_of(a.dtype()), " and ", name_of(b.dtype())));
  }
  return make(op, gives_bool(op) ? DType::Bool : a.dtype(), {a, b});
}

Value add(Operands operands) {
  const auto [a, b] = operands;
  if (is_complex(a.dtype())) return complex(real(a) + real(b), imag(a) + imag(b));
  return apply(a.dtype() == DType::Bool ? Op::Or : Op::Add, operands);
}

Value subtract(Operands operands) {
  const auto [a, b] = operands;
  if (is_complex(a.dtype())) return complex(real(a) - real(b), imag(a) - imag(b));
  return apply(Op::Subtract, operands);
}

Value multiply(Operands operands) {
  const auto [a, b] = operands;
  if (is_complex(a.dtype())) {
    return complex(real(a) * real(b) - imag(a) * imag(b), real(a) * imag(b) + imag(a) * real(b));
  }
  return apply(a.dtype() == DType::Bool ? Op::And : Op::Multiply, operands);
}

Value equal(Operands operands) {
  const auto [a, b] = operands;
  if (is_complex(a.dtype())) return eq(real(a), real(b)) & eq(imag(a), imag(b));
  return apply(Op::Equal, operands);
}

Value operator-(Value a) {
  return is_complex(a.dtype()) ? complex(-real(a), -imag(a)) : apply(Op::Negate, a);
}

Value precedes(Value a, Value b, bool or_equal) {
  if (!is_complex(a.dtype())) return or_equal ? a <= b : a < b;
  const Value by_real = (real(a) < real(b)) & ~is_nan(imag(a)) & ~is_nan(imag(b));
  return by_real | (eq(real(a), real(b)) & precedes(imag(a), imag(b), or_equal));
}

Value is_nan(Value a) { return ne(a, a); }

Value minimum(Operands operands) {
  const auto [a, b] = operands;
  if (is_inexact(a.dtype())) return select(precedes(a, b) | is_nan(a), a, b);
  return apply(a.dtype() == DType::Bool ? Op::And : Op::Minimum, operands);
}

Value maximum(Operands operands) {
  const auto [a, b] = operands;
  if (is_inexact(a.dtype())) return select(precedes(b, a) | is_nan(a), a, b);
  return apply(a.dtype() == DType::Bool ? Op::Or : Op::Maximum, operands);
}

Value choose(Value condition, Operands operands) {
  const auto [a, b] = operands;
  expect(condition.dtype() == DType::Bool && a.dtype() == b.dtype(), "ill-typed select");
  return a.pool().make(Op::Select, a->type, {condition, a, b});
}

Value complex(Value real, Value imaginary) {
  return make(Op::Complex, complex_of(real.dtype()), {real, imaginary});
}

Value real(Value z) { return is_complex(z.dtype()) ? make(Op::Part, real_of(z.dtype()), {z}, 0) : z; }

Value imag(Value z) {
  return is_complex(z.dtype()) ? make(Op::Part, real_of(z.dtype()), {z}, 1) : like(z, 0);
}

Value cast(Value a, DType dtype) {
  if (a.dtype() == dtype) return a;
  if (dtype == DType::Bool) return ne(a, 0);
  if (is_complex(dtype)) return complex(cast(real(a), real_of(dtype)), cast(imag(a), real_of(dtype)));
  if (is_complex(a.dtype())) return cast(real(a), dtype);
  if (is_float(a.dtype()) && is_integer(dtype)) return float_to_integer(a, dtype);
  return make(Op::Convert, dtype, {a});
}

Value bitcast(Value a, DType dtype) { return a.dtype() == dtype ? a : make(Op::Bitcast, dtype, {a}); }

Value call(MathFunction function, Values arguments) {
  const DType dtype = arguments.front().dtype();
  return make(Op::Call, dtype, std::move(arguments), static_cast<std::int64_t>(function));
}

Value product(Pool& pool, std::span<const Value> factors) {
  Value result = pool.integer(1);
  for (const Value factor : factors) result = result * factor;
  return result;
}

Value element(Value array, std::span<const Value> subscripts) {
  expect(std::ssize(subscripts) == array->type.rank, "an element needs one subscript an axis");
  Values operands{array};
  operands.insert(operands.end(), subscripts.begin(), subscripts.end());
  return make(Op::Element, array.dtype(), std::move(operands));
}

Value strided(Value array, DType dtype, Value offset, const Values& strides) {
  Values operands{array, offset};
  operands.insert(operands.end(), strides.begin(), strides.end());
  return array.pool().make(Op::Strided, {dtype, static_cast<int>(strides.size())}, std::move(operands));
}

Value speculate(Value condition) { return make(Op::Speculate, DType::Bool, {condition}); }

Value stride(Value array, int axis) { return make(Op::Stride, DType::Int64, {array}, axis); }

Value stretch(Value subscript, Value extent, Value broadcast_extent) {
  return make(Op::Stretch, DType::Int64, {subscript, extent, broadcast_extent});
}

Value reduce(Reduction reduction, std::span<const Value> indices, Value value, Value position) {
  Values operands{value, position ? position : value.pool().integer(0)};
  operands.insert(operands.end(), indices.begin(), indices.end());
  return make(Op::Reduce, position ? DType::Int64 : value.dtype(), std::move(operands),
              static_cast<std::int64_t>(reduction));
}

Values dense_strides(Pool& pool, const Values& shape, const std::vector<int>& order, DType dtype) {
  Values strides(shape.size());
  Value step = pool.integer(size_of(dtype));
  for (const int axis : order | std::views::reverse) {
    strides[axis] = step;
    step = step * shape[axis];
  }
  return strides;
}

Values extents_of(std::span<const Value> indices) {
  Values extents(indices.size());
  std::ranges::transform(indices, extents.begin(), [](Value index) { return index[0]; });
  return extents;
}

}  // namespace plait::ir
