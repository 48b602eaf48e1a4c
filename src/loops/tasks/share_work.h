// The passes that make tasks.
#pragma once

#include "loops/tasks/task.h"

namespace plait::loops {

/// Makes a task of each outermost counted loop whose trips are independent. The loop is kept, and runs when
/// there is little work, or a check on its counters would fail. If a check on its data fails, the loop runs
/// after all, to raise the right error.
///
/// Requires: the loops form, with writes saved and references not yet counted.
/// Declines: see `IndependentTripFinder`.
void spread_loops(ir::Function& function, Tasks& tasks);

/// Merges the outermost loops of neighbouring nests in which each row depends only on itself, also across the
/// Python loops around them. A few rows at a time then go through all the nests while they are in cache, and
/// an array that is used only there shrinks to those rows. The nests are kept, for arrays that fit the cache.
///
/// Requires: as `spread_loops`.
/// Ensures:  nothing is written before every check among the nests is known to pass.
/// Declines: a nest with a total; and one whose rows are the columns of an array.
void band_rows(ir::Function& function, Tasks& tasks);

}  // namespace plait::loops
