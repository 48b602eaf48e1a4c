#pragma once

#include "onnx/model/model.h"

namespace plait::onnx {

/// Removes what no output depends on: nodes, outputs of `If`, and what a `Loop` carries for nothing or never
/// changes.
///
/// Ensures: each output of a graph is made by a node of that graph, and is no other output, as ONNX asks.
/// Throws `Unsupported` if an output depends on something that is.
void prune(Model& model, ir::Location function);

}  // namespace plait::onnx
