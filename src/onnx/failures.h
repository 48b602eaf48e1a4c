// What becomes of the ways in which a function ends without returning. ONNX has no exceptions, so a model
// fails in a node whose name is the message.
#pragma once

#include <string>

#include "onnx/plan.h"

namespace plait::onnx {

/// Whether the last of the statements is a failure, and no path leaves them otherwise.
bool only_fails(const Plan& plan, ir::Block::const_iterator first, ir::Block::const_iterator end);
inline bool only_fails(const Plan& plan, const ir::Block& block) {
  return only_fails(plan, block.begin(), block.end());
}

/// Whether an exit is for a shape or a subscript that does not fit. Operators make such checks themselves,
/// and ours would be most of the nodes of a model. That of a `raise` or an `assert` never is, whatever it
/// says.
bool is_left_to_operators(const graph::Exit& exit);

/// A way out of the function that raises an exception of that class.
ir::Leave new_failure(Plan& plan, std::string exception, std::string message);

/// The exception and its message, with "?" for each part that is known only at run time.
std::string describe(const graph::Exit& exit);

}  // namespace plait::onnx
