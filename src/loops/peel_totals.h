#pragma once

#include "ir/statement.h"

namespace plait::loops {

/// Splits a total over a whole array, of which the nest before it has written all but the rim, into totals
/// over the inside and the rim. The first can then be merged with that nest, as a test for convergence with
/// its stencil.
///
/// Requires: the loops form, before nests are merged.
/// Declines: outside a loop, where the further kernels would cost more to compile than is saved; and a total
///           that finds a position, may stop early, or reads the array at another point than its own.
void peel_totals(ir::Function& function);

}  // namespace plait::loops
