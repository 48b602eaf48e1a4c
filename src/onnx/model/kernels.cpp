// Operators as ONNX Runtime's CPU provider can run them: the dtypes that it has no kernel for borrow
// another's, and the forms that its optimiser gets wrong are avoided.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "onnx/model/operators.h"

namespace plait::onnx {
namespace {

using enum DType;

struct Kernels {
  std::string_view op;
  std::vector<DType> missing;
  bool orders = false;  ///< Whether it matters which of two integers is the greater.
};

const Kernels* kernels_of(std::string_view op) {
  static const std::vector<DType> narrow{Bool, Int8, Int16, UInt8, UInt16, UInt32, UInt64};
  static const std::vector<DType> unordered{Bool, Int16, UInt16, UInt32, UInt64};
  static const std::vector<Kernels> table{
      {"Acos", {Float64}},
      {"Acosh", {Float64}},
      {"ArgMax", unordered, true},
      {"ArgMin", unordered, true},
      {"Asin", {Float64}},
      {"Asinh", {Float64}},
      {"Atan", {Float64}},
      {"Atanh", {Float64}},
      {"Cosh", {Float64}},
      {"CumSum", narrow},

      {"Erf", {Float64}},
      {"MatMul", narrow},
      {"Max", {Int16, UInt16}, true},
      {"Min", {Int16, UInt16}, true},
      {"Neg", {UInt8, UInt16, UInt32, UInt64}},
      {"ReduceMax", unordered, true},
      {"ReduceMin", unordered, true},
      {"Sinh", {Float64}},
      {"Tan", {Float64}},
      {"TopK", unordered, true},
      {"Where", {Int16, UInt16, UInt64}},
  };
  const auto found = std::ranges::find(table, op, &Kernels::op);
  return found != table.end() ? &*found : nullptr;
}

bool compares(std::string_view op) {
  return op == "Equal" || op == "IsNaN" || op.starts_with("Less") || op.starts_with("Greater");
}

Tensor negation(Builder& b, Tensor x) {
  const Node* earlier = made_by(x, "Not");
  return earlier != nullptr ? earlier->inputs[0] : b.add("Not", x->type, {x});
}

Tensor choose_bools(Builder& b, Tensor condition, Tensor x, Tensor y) {
  if (integer_in(x) == 1 && integer_in(y) == 0) return condition;
  if (integer_in(x) == 0 && integer_in(y) == 1) return negation(b, condition);
  if (integer_in(x) == 1) return apply(b, "Or", {condition, y});
  if (integer_in(y) == 0) return apply(b, "And", {condition, x});
  if (integer_in(x) == 0) return apply(b, "And", {negation(b, condition), y});
  if (integer_in(y) == 1) return apply(b, "Or", {negation(b, condition), x});
  return apply(b, "Or", {apply(b, "And", {condition, x}), apply(b, "And", {negation(b, condition), y})});
}

/// The element of a constant float that has only one.
std::optional<double> real_in(Tensor x) {
  const DType dtype = x->type.dtype;
  if (!x->literal || !is_float(dtype) || std::ssize(x->literal->bytes) != size_of(dtype)) return std::nullopt;
  const auto load = [&](auto number) {
    return std::memcpy(&number, x->literal->bytes.data(), sizeof(number)), number;
  };
  return dtype == Float32 ? load(0.0F) : load(0.0);
}

/// ONNX Runtime removes arithmetic with a constant that does nothing once it is rounded to float32, as in
/// `p + 1e-300`. Gives an equal form of that, or null.
Tensor protected_from_removal(Builder& b, std::string_view op, Tensor x, Tensor constant) {
  const auto real = real_in(constant);
  if (!real) return nullptr;
  const auto negated = [&](Tensor y) { return apply(b, "Neg", {y}); };
  if (static_cast<float>(*real) == 0 && op == "Add") return apply(b, "Sum", {x, constant});
  if (static_cast<float>(*real) == 0 && op == "Sub") return apply(b, "Sum", {x, negated(constant)});
  const bool scales = (op == "Mul" || op == "Div") && static_cast<float>(*real) == 1 && *real != 1;
  return scales ? negated(apply(b, op, {x, negated(constant)})) : nullptr;
}

/// ONNX Runtime merges a constant factor into a `MatMul` before or after it, and then rejects one that is
/// infinite. Gives an equal form that stands apart from both, or null.
Tensor protected_from_merging(Builder& b, std::string_view op, Tensor x, Tensor constant) {
  const auto real = real_in(constant);
  if (!real || !((op == "Mul" && std::isinf(*real)) || (op == "Div" && std::isinf(1 / *real))))
    return nullptr;
  const Type type{x->type.dtype, std::max(x->type.rank, constant->type.rank)};
  return apply(b, "Neg", {b.add(op, type, {apply(b, "Neg", {x}), constant})});
}

int broadcast_rank(const Tensors& operands) {
  return std::ranges::max(operands, {}, [](Tensor operand) { return operand->type.rank; })->type.rank;
}

}  // namespace

bool has_kernel(std::string_view op, DType dtype) {
  const Kernels* kernels = kernels_of(op);
  return kernels == nullptr || std::ranges::count(kernels->missing, dtype) == 0;
}

Tensor with_kernel(Builder& b, std::string_view op, const Tensors& operands, bool gives_element,
                   const std::function<Tensor(const Tensors&)>& build) {
  const DType dtype = operands.front()->type.dtype;
  if (has_kernel(op, dtype)) return build(operands);
  const DType wide = dtype == Bool && has_kernel(op, UInt8) ? UInt8 : (size_of(dtype) < 4 ? Int32 : Int64);
  // With its top bit flipped, a uint64 is in the same order as an int64.
  const auto reorder = [&](Tensor x) {
    const bool flips = dtype == UInt64 && kernels_of(op)->orders;
    return flips ? apply(b, "BitwiseXor", {x, b.integer(-kLargestInteger - 1)}) : x;
  };
  Tensors widened;
  for (const Tensor operand : operands) widened.push_back(reorder(cast(b, operand, wide)));
  const Tensor result = build(widened);
  return gives_element ? cast(b, reorder(result), dtype) : result;
}

Tensor cast(Builder& b, Tensor x, DType dtype) {
  if (x->type.dtype == dtype) return x;
  // There and back through an integer that loses nothing.
  if (const Node* earlier = made_by(x, "Cast");
      earlier != nullptr && earlier->inputs[0]->type.dtype == dtype && is_integer(dtype) &&
      is_integer(x->type.dtype) && size_of(dtype) <= size_of(x->type.dtype)) {
    return earlier->inputs[0];
  }
  return b.add("Cast", {dtype, x->type.rank}, {x}, {{"to", dtype}});
}

Tensor apply(Builder& b, std::string_view op, const Tensors& operands, const Attributes& attributes) {
  if (op == "Not") return negation(b, operands.front());
  if (operands.size() == 2) {
    const bool is_reversed = (op == "Add" || op == "Mul") && operands[0]->literal;
    for (const auto protect : {protected_from_removal, protected_from_merging}) {
      if (const Tensor kept = protect(b, op, operands[is_reversed ? 1 : 0], operands[is_reversed ? 0 : 1]))
        return kept;
    }
  }
  return with_kernel(b, op, operands, !compares(op), [&](const Tensors& wide) {
    return b.add(op, {compares(op) ? Bool : wide.front()->type.dtype, broadcast_rank(wide)}, wide,
                 attributes);
  });
}

Tensor matmul(Builder& b, Tensor x, Tensor y) {
  // ONNX Runtime gets the product wrong if it merges a `Transpose` of the matrix into one with a vector.
  if (y->type.rank == 1 && x->type.rank > 1 && x->producer != nullptr) {
    return squeeze(b, matmul(b, x, unsqueeze(b, y, {1})), {x->type.rank - 1});
  }
  const int vectors = (x->type.rank == 1 ? 1 : 0) + (y->type.rank == 1 ? 1 : 0);
  return with_kernel(b, "MatMul", {x, y}, true, [&](const Tensors& wide) {
    return b.add("MatMul", {wide[0]->type.dtype, std::max(broadcast_rank(wide), 2) - vectors}, wide);
  });
}

Tensor where(Builder& b, Tensor condition, Tensor x, Tensor y) {
  if (x->type.dtype == Bool) return choose_bools(b, condition, x, y);
  if (const Node* negated = made_by(condition, "Not")) {
    // ONNX Runtime would exchange floats too, and it keeps the sign of a zero only in the second.
    if (!is_float(x->type.dtype)) return where(b, negated->inputs[0], y, x);
    condition = apply(b, "Xor", {negated->inputs[0], b.boolean(true)});
  }
  return with_kernel(b, "Where", {x, y}, true, [&](const Tensors& wide) {
    const Tensors inputs{condition, wide[0], wide[1]};
    return b.add("Where", {wide[0]->type.dtype, broadcast_rank(inputs)}, inputs);
  });
}

}  // namespace plait::onnx
