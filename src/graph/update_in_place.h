#pragma once

#include "ir/statement.h"

namespace plait::graph {

/// Turns `x = np.where(m, y, x)`, where a loop carries `x`, into a masked write to one array. What the mask
/// leaves out then need not be copied, or even read.
///
/// Requires: producers are fused.
/// Ensures:  the loop's variable is dead.
/// Declines: an array that was not made for the loop alone, is passed on, or is read after its update.
void update_in_place(ir::Function& function);

}  // namespace plait::graph
