#include "onnx/formulas/evaluator.h"
#include "onnx/formulas/idioms.h"
#include "onnx/model/control.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using ir::MathFunction;
using ir::Op;

/// Runs `step` on some uint64 tensors, which are broadcast together, until the last of them is all zero.
Tensors until_zero(Builder& b, const Tensors& operands, const std::function<Tensors(const Tensors&)>& step) {
  Tensor all = operands.front();
  for (const Tensor operand : operands) all = apply(b, "BitwiseOr", {all, operand});
  Tensors state{b.boolean(true)};
  for (const Tensor operand : operands) state.push_back(expand(b, operand, shape_of(b, all), all->type.rank));
  state = repeat(b, nullptr, state, [&](const Tensors& present) {
    Tensors next = step({present.begin() + 1, present.end()});
    const Tensor nonzero = cast(b, cast(b, next.back(), DType::Bool), DType::UInt8);
    next.insert(next.begin(),
                cast(b, b.add("ReduceMax", {DType::UInt8}, {nonzero}, {{"keepdims", 0}}), DType::Bool));
    return next;
  });
  return {state.begin() + 1, state.end()};
}

/// By squaring, since ONNX Runtime's `Pow` goes through floats.
Tensor integer_power(Builder& b, const Tensors& operands) {
  const Tensor one = cast(b, b.integer(1), DType::UInt64);
  return until_zero(b, {one, operands[0], operands[1]}, [&](const Tensors& state) -> Tensors {
    const Tensor is_odd = cast(b, apply(b, "BitwiseAnd", {state[2], one}), DType::Bool);
    return {apply(b, "Mul", {state[0], where(b, is_odd, state[1], one)}),
            apply(b, "Mul", {state[1], state[1]}),
            apply(b, "BitShift", {state[2], one}, {{"direction", "RIGHT"}})};
  })[0];
}

Tensor greatest_common_divisor(Builder& b, const Tensors& operands) {
  const Tensor one = cast(b, b.integer(1), DType::UInt64);
  return until_zero(b, operands, [&](const Tensors& state) -> Tensors {
    return {where(b, cast(b, state[1], DType::Bool), state[1], state[0]),
            apply(b, "Mod", {state[0], apply(b, "Max", {state[1], one})})};
  })[0];
}

}  // namespace

Field Evaluator::lower(Value value) {
  if (const auto operation = as_operation(value)) {
    return broadcast(operation->operands,
                     [&](const Tensors& in) { return apply(b_, operation->op, in, operation->attributes); });
  }
  if (const Value expanded = expand_operation(value)) return field(expanded);
  switch (value->op) {
    case Op::Constant: return {b_.number(value)};
    case Op::Undefined: return {b_.filler({value.dtype()})};
    case Op::Variable:
    case Op::Counter: return {env_.numbers.at(value)};
    case Op::Index: return counting(value, value[0]);
    case Op::Stretch: return counting(value[0], value[1]);
    case Op::Element: return read(value);
    case Op::Reduce: return reduce(value);
    case Op::Call: return lower_call(value);
    case Op::Select:
      return broadcast(value->operands, [&](const Tensors& in) { return where(b_, in[0], in[1], in[2]); });
    case Op::Convert:
      return broadcast(value->operands, [&](const Tensors& in) { return cast(b_, in[0], value.dtype()); });
    case Op::Part: {
      const Value z = value[0];
      if (z.is(Op::Select))
        return field(select(z[0], value->payload == 0 ? real(z[1]) : imag(z[1]),
                            value->payload == 0 ? real(z[2]) : imag(z[2])));
      if (const Value expanded = z.is(Op::Call) ? expand_call(z) : Value())
        return field(value->payload == 0 ? real(expanded) : imag(expanded));
      Field both = field(z);
      const int axis = both.find(env_.part);
      both.axes.erase(both.axes.begin() + axis);
      return {gather(b_, both.tensor, b_.integer(value->payload), axis), both.axes};
    }
    case Op::Stride: return unsupported(value, "the result depends on how an array is laid out in memory");
    case Op::SameOwner: return unsupported(value, "the result depends on whether two objects are the same");
    default: return unsupported(value, cat("the operation ", info(value->op).name, " has no ONNX form"));
  }
}

Field Evaluator::lower_complex(Value value) {
  const Field::Axis parts{env_.part, {env_.part[0]}};
  if (value.is(Op::Variable)) return {env_.numbers.at(value), {parts}};
  if (value.is(Op::Element)) return read(value);
  if (value.is(Op::Reduce)) return unsupported(value, "complex numbers are reduced otherwise than by a sum");
  if (value.is(Op::Call) && !expand_call(value)) return lower_call(value);

  const Value zero = env_.pool.real(0, real_of(value.dtype()));
  const std::vector<Field> halves{field(value.is(Op::Undefined) ? zero : real(value)),
                                  field(value.is(Op::Undefined) ? zero : imag(value))};
  Field both{nullptr, common_axes(halves)};
  const Values indices = both.indices();
  const Field first = arranged(halves[0], indices, indices);
  both = {stack(b_, {first.tensor, arranged(halves[1], indices, indices).tensor},
                static_cast<int>(indices.size())),
          first.axes};
  both.axes.push_back(parts);
  return both;
}

Field Evaluator::lower_call(Value value) {
  const auto function = static_cast<MathFunction>(value->payload);
  if (value.dtype() != DType::UInt64) {
    return unsupported(value, cat(info(function).name, " of ", name_of(value.dtype()), " has no ONNX form"));
  }
  return broadcast(value->operands, [&](const Tensors& in) {
    return function == MathFunction::Gcd ? greatest_common_divisor(b_, in) : integer_power(b_, in);
  });
}

Field Evaluator::counting(Value index, Value length) {
  return {count_to(b_, tensor(length)), {{index, {length}}}};
}

}  // namespace plait::onnx
