#pragma once

#include "onnx/model/builder.h"
#include "onnx/plan.h"
#include "support/log.h"

namespace plait::onnx {

/// Has an empty model compute what the function does. Its outputs are those that this adds to the plan.
///
/// Requires: the graph form, with no parameters but the givens and their extents.
/// Throws `Unsupported`.
void export_model(Plan& plan, Model& model, const Folder& fold, const Log& log);

}  // namespace plait::onnx
