#pragma once

#include "graph/object.h"

namespace plait::onnx {

/// The inverse of `graph::all_parts`.
graph::Object with_parts(const graph::Form& form, const ir::Values& values);

}  // namespace plait::onnx
