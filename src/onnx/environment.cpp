#include "onnx/environment.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "onnx/model/operators.h"

namespace plait::onnx {

Type tensor_type(ir::Type type) {
  return {real_of(type.dtype), std::max(type.rank, 0) + (is_complex(type.dtype) ? 1 : 0)};
}

Type Environment::type_of(Value variable) const {
  const auto column = plan.columns.find(variable);
  if (column == plan.columns.end()) return tensor_type(variable->type);
  Type type = tensor_type(column->second.item);
  type.is_sequence = column->second.is_sequence;
  return type;
}

void Environment::assume(Value condition) {
  path.facts.assume(condition);
  ir::walk({&condition, 1}, [&](Value part) {
    if (part.is(ir::Op::Equal) && part[0].dtype() == DType::Int64) path.equal.emplace_back(part[0], part[1]);
    return part.is(ir::Op::And);
  });
}

bool Environment::same(Value x, Value y) const {
  // No array is as long as the limit to which the library clamps an extent.
  for (Value* extent : {&x, &y}) {
    if (extent->is(ir::Op::Minimum) && (*extent)[1].equals(ir::kMaxExtent)) *extent = (*extent)[0];
  }
  if (x == y) return true;
  Values known{x, path.facts.simplify(x)};
  for (std::size_t k = 0; k < known.size(); ++k) {
    for (const auto& [first, second] : path.equal) {
      const Value other = known[k] == first ? second : (known[k] == second ? first : Value());
      if (other && !contains(known, other)) known.push_back(other);
    }
  }
  return contains(known, y) || contains(known, path.facts.simplify(y));
}

void Environment::define(Value variable, Tensor tensor) {
  if (!variable->type.is_array()) {
    numbers[variable] = tensor;
    return;
  }
  if (extents.is_irregular(variable)) {
    tensor = b.unsupported(tensor->type,
                           "a variable holds one of several arrays, and one of those is a view "
                           "that repeats or reinterprets elements");
  }
  path.contents[variable] = tensor;
  for (int axis = 0; axis < variable->type.rank; ++axis) {
    const Value extent = extents.of(variable)[axis];
    if (extents.measured_from(extent) == variable) numbers[extent] = extent_of(b, tensor, axis);
    if (extent.is(ir::Op::Select) && made_by(tensor, "Expand") == nullptr &&
        !extents.may_be_absent(variable)) {
      path.broadcast.try_emplace(extent, tensor, axis);
    }
  }
}

}  // namespace plait::onnx
