#include "onnx/affine.h"

#include "ir/arithmetic.h"
#include "ir/linear.h"

namespace plait::onnx {

using namespace ir;

std::optional<Affine> Affine::of(Value subscript) {
  if (subscript->indices.size() != 1) return std::nullopt;
  const Value index = subscript->indices.front();
  if (subscript == index) return Affine{index, like(index, 0), like(index, 1), index[0]};
  if (subscript.is(Op::Stretch) && subscript[0] == index) {
    return Affine{index, like(index, 0), like(index, 1), subscript[1]};
  }
  if (!subscript.is(Op::Add) && !subscript.is(Op::Multiply)) return std::nullopt;
  const std::size_t moving = subscript[0]->indices.empty() ? 1 : 0;
  const Value fixed = subscript[1 - moving];
  auto affine = fixed->indices.empty() ? of(subscript[moving]) : std::nullopt;
  if (!affine) return std::nullopt;
  if (subscript.is(Op::Add)) return Affine{index, affine->start + fixed, affine->step, affine->count};
  return Affine{index, affine->start * fixed, affine->step * fixed, affine->count};
}

Value without_wrapping(Value subscript, Value extent) {
  const LinearForm form = LinearForm::of(subscript);
  for (const auto& [atom, coefficient] : form.terms) {
    if (coefficient != 1 || !atom.is(Op::Select)) continue;
    const Value given = subscript - atom;
    if (atom == select(given < 0, extent, 0)) return given;
  }
  const Value from_end = subscript - extent;
  return !extent.is(Op::Constant) && from_end.integer().value_or(0) < 0 ? from_end : subscript;
}

Value without_clamping(Value bound, Value extent) {
  if (bound == extent) return like(bound, highest(DType::Int64));
  if (bound.is(Op::Minimum) && contains(bound->operands, extent)) {
    const Value given = bound[0] == extent ? bound[1] : bound[0];
    if (given->range.low >= 0) return given;
  }
  if (bound.is(Op::Maximum) && bound[1].equals(0) && (bound[0] - extent).integer().value_or(0) < 0) {
    return bound[0] - extent;
  }
  if (bound.is(Op::Select) && bound[0].is(Op::Less) && bound[0][1].equals(0)) {
    const Value given = bound[0][0];
    const Value from_end = max(min(max(given, -kMaxExtent - 1), -1) + extent, 0);
    if (bound == select(given < 0, from_end, min(max(given, 0), extent))) return given;
  }
  return bound;
}

}  // namespace plait::onnx
