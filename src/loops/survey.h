// Small questions that the passes of this stage ask about statements and expressions.
#pragma once

#include <functional>
#include <span>

#include "ir/statement.h"

namespace plait::loops {

bool mentions(std::span<const ir::Value> values, const ir::Values& variables);
/// Leaves out the statement's blocks. A view mentions its array.
bool mentions(const ir::Statement& statement, const ir::Values& variables);

/// The counters and the variables that a statement and those within it define.
ir::ValueSet defined_within(const ir::Statement& statement);

/// The extents of the arrays that are passed in or allocated.
///
/// Requires: the function is an entry, and not a task.
ir::ValueMap<ir::Values> known_shapes(const ir::Function& function);

/// Whether the extents, arrays and broadcasts within expressions are the same at every point, as a kernel is
/// compiled for them to be.
bool is_rectangular(const ir::Values& expressions, const std::function<bool(ir::Value)>& is_invariant);

}  // namespace plait::loops
