// Between the IR's scalar operations and ONNX's operators, in both directions.
#pragma once

#include <optional>
#include <string_view>

#include "onnx/plan.h"

namespace plait::onnx {

/// An elementwise operator on some expressions.
struct Operation {
  std::string_view op;
  Values operands;
  Attributes attributes;
};

/// One operator that gives this value. It may stand for a whole formula of the library's, such as the maximum
/// in which a NaN wins.
std::optional<Operation> as_operation(Value value);

/// An equal expression that is nearer to ONNX's operators, or nothing.
Value expand_operation(Value value);
/// The same for an `Op::Call`.
Value expand_call(Value call);

/// Whether a float has its sign bit set. ONNX cannot see that of a NaN.
Value is_negative(Value x);

}  // namespace plait::onnx
