#pragma once

#include <optional>
#include <vector>

#include "loops/kernels/sweep.h"

namespace plait::loops {

/// Sweeps that, one after another, do what one sweep does. They are faster if `condition` holds at run time.
struct Streamed {
  std::vector<Sweep> steps;
  ir::Value condition;
};

/// Turns reductions down the columns of a large matrix, as in `a.min(axis=0)`, into updates of the results
/// row by row. Going down a strip of columns keeps the totals in registers, but meets a new page at every
/// row.
///
/// Ensures:  the elements of each column are combined in order.
/// Declines: a result that cannot hold its own running total, or whose array is also read; and terms that
/// cost
///           more to compute than to fetch.
std::optional<Streamed> stream_reductions(const Sweep& sweep);

}  // namespace plait::loops
