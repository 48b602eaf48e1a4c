#pragma once

#include "ir/statement.h"

namespace plait::onnx {

/// Whether a list only ever gets items at its end, so that its rows are exactly its items.
bool only_appends(const ir::Block& body, ir::Value table);

}  // namespace plait::onnx
