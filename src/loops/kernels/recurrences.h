// Serial loops whose trips each build on the one before, as in a running sum or a tridiagonal solver.
#pragma once

#include <optional>
#include <vector>

#include "loops/kernels/sweep.h"

namespace plait::loops {

/// A read of what one of the effects wrote at the trip before, which can stay in a register.
struct Handover {
  ir::Value read;
  std::size_t effect;
};

/// For a sweep of one loop. Gives none if it has folds.
std::vector<Handover> handovers_in(const Sweep& sweep);

/// Rows that each have a serial loop along their own memory. A few go from end to end together, one in each
/// lane, so that they stay in cache and hide each other's latency.
struct Abreast {
  ir::Value row;
  ir::Value along;
  int lanes;
};

/// For a sweep of two loops in either order, if just one is serial and that one has the better strides.
std::optional<Abreast> plan_abreast(const Sweep& sweep, int vector_bytes);

}  // namespace plait::loops
