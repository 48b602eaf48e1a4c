#pragma once

#include "ir/statement.h"

namespace plait::loops {

/// Fills only the rim of a new array whose inside is overwritten before it is read, as in
/// `v = u.copy(); v[1:-1, 1:-1] = …`.
///
/// Requires: the loops form, without dead code, before references are counted.
/// Declines: when control flow or a call comes between, or what the array is filled from may change.
void trim_fills(ir::Function& function);

}  // namespace plait::loops
