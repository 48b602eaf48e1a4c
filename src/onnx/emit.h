#pragma once

#include "onnx/model/builder.h"
#include "onnx/plan.h"

namespace plait::onnx {

/// Writes the nodes of a function into an empty model.
///
/// Requires: the passes have run.
/// Ensures:  what has no ONNX form is a `kUnsupported` node. Many nodes are dead.
void emit(const Plan& plan, Model& model, const Folder& fold);

}  // namespace plait::onnx
