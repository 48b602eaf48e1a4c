#pragma once

#include "loops/kernels/sweep.h"

namespace plait::loops {

/// Has a kernel compiled for two facts that its schedule turns on: that rows of which it touches a few
/// adjacent elements are no longer than that, as in an (n, 3) array; and that a reduction at each point is
/// short.
///
/// Ensures:  the sweep means the same whether the guesses are right or not.
/// Declines: an extent that grows with a loop's counter, which would need both versions.
Sweep speculate_on_shapes(const Sweep& sweep);

}  // namespace plait::loops
