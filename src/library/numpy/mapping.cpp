#include "library/numpy/mapping.h"

#include <utility>

#include "library/numpy/broadcast.h"

namespace plait::library {

Mapping::Mapping(Builder& b, Objects operands, const std::optional<Object>& out)
    : b_(b), operands_(std::move(operands)) {
  for (Object& operand : operands_) {
    if (operand.is(Kind::Array) && operand.rank() == 0) operand = Object::scalar(b.evaluate(operand.at({})));
  }
  if (!out) {
    shape_ = broadcast_shape(b, operands_);
    return;
  }
  shape_ = out->shape();
  for (const Object& operand : operands_) require_broadcastable(b, operand, shape_);
}

Values Mapping::elements_at(const Values& subscripts) const {
  Values elements;
  for (const Object& operand : operands_) elements.push_back(broadcast_at(b_, operand, shape_, subscripts));
  return elements;
}

AxisOrder Mapping::kept_order() const { return keep_order(operands_, static_cast<int>(shape_.size())); }

Object Mapping::compute(const Formula& formula, const std::optional<AxisOrder>& order) const {
  return b_.compute(shape_, order ? *order : kept_order(),
                    [&](const Values& at) { return formula(elements_at(at)); });
}

Object Mapping::generate(const Formula& formula) const {
  return b_.generate(shape_, kept_order(), [&](const Values& at) { return formula(elements_at(at)); });
}

void Mapping::assign(const Object& out, const Formula& formula, bool masked) const {
  b_.assign(out, [&](const Values& at) {
    const Values elements = elements_at(at);
    const Value result = cast(formula(elements), out.dtype());
    return masked ? select(elements.back(), result, out.at(at)) : result;
  });
}

Value Mapping::any(const Formula& condition) const {
  const auto [indices, subscripts] = b_.domain(shape_);
  Value holds = condition(elements_at(subscripts));
  if (holds->reads) return b_.evaluate(reduce(ir::Reduction::Or, ir::in_order(indices, kept_order()), holds));
  for (const Value extent : shape_) holds = holds & (extent > 0);
  return holds;
}

std::optional<Object> as_output(Builder& b, const Object& out) {
  if (out.is(Kind::None)) return std::nullopt;
  if (out.is(Kind::Tuple) || out.is(Kind::Ellipsis)) refuse("out= is compiled as an array");
  if (!out.is(Kind::Array)) b.raise("TypeError", "return arrays must be of ArrayType");
  require_writeable(b, out, "output array");
  return out;
}

}  // namespace plait::library
