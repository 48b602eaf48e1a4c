#pragma once

#include <optional>

#include "ir/value.h"

namespace plait::onnx {

/// A subscript of the form `start + step * index`, where neither `start` nor `step` depends on an index.
struct Affine {
  ir::Value index;
  ir::Value start;
  ir::Value step;
  /// How many places it visits: the index's extent, or for an operand that is broadcast, perhaps 1.
  ir::Value count;

  static std::optional<Affine> of(ir::Value subscript);
};

/// The subscript that the program gave, if `subscript` is that with `extent` added where it is negative. ONNX
/// does the same by itself, and checks the bounds.
ir::Value without_wrapping(ir::Value subscript, ir::Value extent);

/// A bound of a slice as the program wrote it, if `bound` is that clamped to [0, extent], and else `bound`.
ir::Value without_clamping(ir::Value bound, ir::Value extent);

}  // namespace plait::onnx
