// ONNX's operators as functions that know the types of their results. Those that only rearrange cancel where
// they can, and those that compute use only kernels that ONNX Runtime has.
#pragma once

#include <string_view>

#include "onnx/model/builder.h"

namespace plait::onnx {

// Rearranging (rearranging.cpp).

/// Axes are ascending, and are those of the larger tensor.
Tensor unsqueeze(Builder& b, Tensor x, const Integers& axes);
Tensor squeeze(Builder& b, Tensor x, const Integers& axes);
Tensor transpose(Builder& b, Tensor x, const Integers& order);
/// An extent of zero means zero.
Tensor reshape(Builder& b, Tensor x, Tensor shape, int rank);
Tensor expand(Builder& b, Tensor x, Tensor shape, int rank);
Tensor concat(Builder& b, const Tensors& parts, int axis);
Tensor stack(Builder& b, Tensors parts, int axis);
Tensor gather(Builder& b, Tensor x, Tensor indices, int axis);

/// `ScatterND`.
Tensor scatter(Builder& b, Tensor x, Tensor coordinates, Tensor updates);

/// As Python's slices are. The bounds are of rank 0.
struct Cut {
  int axis;
  Tensor start;
  Tensor stop;
  std::int64_t step = 1;
};
Tensor slice(Builder& b, Tensor x, const std::vector<Cut>& cuts);

/// The extents of the axes from `first` up to `end`.
Tensor shape_of(Builder& b, Tensor x, int first, int end);
inline Tensor shape_of(Builder& b, Tensor x) { return shape_of(b, x, 0, x->type.rank); }
inline Tensor extent_of(Builder& b, Tensor x, int axis) {
  return squeeze(b, shape_of(b, x, axis, axis + 1), {0});
}
/// 0, 1, 2...
Tensor count_to(Builder& b, Tensor count);

// Computing (kernels.cpp).

Tensor cast(Builder& b, Tensor x, DType dtype);
/// An elementwise operator. A comparison gives bools, and any other the dtype of its operands.
Tensor apply(Builder& b, std::string_view op, const Tensors& operands, const Attributes& attributes = {});
Tensor matmul(Builder& b, Tensor x, Tensor y);
Tensor where(Builder& b, Tensor condition, Tensor x, Tensor y);

/// Calls `build` with the operands in a dtype for which the operator has a kernel, and in which it gives the
/// same answers. With `gives_element`, converts the result back.
Tensor with_kernel(Builder& b, std::string_view op, const Tensors& operands, bool gives_element,
                   const std::function<Tensor(const Tensors&)>& build);
bool has_kernel(std::string_view op, DType dtype);

}  // namespace plait::onnx
