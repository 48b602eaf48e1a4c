// An array that a loop fills row by row is no part of its state, which would copy it on every trip. The rows
// are scan outputs, and are written all at once.
#pragma once

#include "onnx/environment.h"

namespace plait::onnx {

/// Those of the arrays of which each trip of a loop uses only one row, and another than any other trip.
///
/// Requires: the loop's body has not been emitted.
Values taken_row_by_row(const Environment& env, const ir::Loop& loop, Values arrays);

/// What each trip gave to a `ScatterND`.
struct Rows {
  Tensor coordinates;
  Tensor updates;

  [[nodiscard]] Tensor into(Builder& b, Tensor array) const;
};

}  // namespace plait::onnx
