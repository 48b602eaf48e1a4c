#pragma once

#include "ir/statement.h"

namespace plait::ir {

/// Removes what no exit depends on: unused results, state that is carried for nothing, and writes to new
/// arrays that are never read.
///
/// Requires: the graph form, or the loops form before references are counted.
/// Ensures:  every check and every loop stays, since either may keep the function from returning.
void remove_dead_code(Function& function);

}  // namespace plait::ir
