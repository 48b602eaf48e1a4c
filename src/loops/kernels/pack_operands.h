#pragma once

#include "ir/statement.h"

namespace plait::loops {

/// Transposes what a short reduction reads many times over, such as the points in
/// `((a[:, None] - b[None]) ** 2).sum(axis=-1)`. Vectors then run across the results, and none has to be
/// gathered or summed across its lanes. The extents at run time decide whether the copy pays.
///
/// Requires: the loops form, before references are counted.
/// Declines: a nest with a serial loop; and one whose reduction would still gather, from an operand that it
///           reads only once.
void pack_operands(ir::Function& function);

}  // namespace plait::loops
