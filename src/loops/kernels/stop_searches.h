#pragma once

#include "ir/accumulator.h"
#include "ir/statement.h"

namespace plait::loops {

/// Whether one value can settle the result for good.
bool is_search(const ir::Accumulator& accumulator);

/// Lets `any` and `all` stop once their answer is known. The nest runs over stretches that double in length,
/// so it does about twice the necessary work at most, and a long stretch is still vectorised and threaded.
///
/// Requires: the loops form, before references are counted. No nest is moved or merged afterwards.
/// Declines: a nest that also writes or has a total of another sort, and one that is short in any case.
void stop_searches(ir::Function& function);

}  // namespace plait::loops
