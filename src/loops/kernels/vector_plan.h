// Which loop of a sweep to vectorise, and how widely.
#pragma once

#include <span>
#include <vector>

#include "loops/kernels/strides.h"
#include "loops/kernels/sweep.h"

namespace plait::loops {

/// Up to this many terms, gathering them costs less than to start and finish a loop of vectors over them.
inline constexpr int kShortReduction = 12;
/// LLVM takes a longer vector of bools apart, lane by lane, at every trip of a loop that carries it.
inline constexpr int kMaxLanes = 32;

struct VectorPlan {
  /// Lane counts for the innermost loop, widest first, each taking what the one before left over. The last
  /// takes all the rest, and its spare lanes repeat the last point.
  std::vector<int> widths{1};

  [[nodiscard]] bool is_vectorized() const { return widths.front() > 1; }
};

/// For the innermost loop. It stays scalar if its points must be in order, its accesses are mostly scattered,
/// or a long reduction within it has the better strides.
VectorPlan plan_vectors(const Sweep& sweep, int vector_bytes);

/// Whether it calls mathematical routines, and all of them take whole vectors.
bool calls_vector_math(const Sweep& sweep);

/// The reductions that are done anew at each step of `index`, and that hold no other such.
ir::Values innermost_reductions(std::span<const ir::Value> expressions, ir::Value index);

/// Whether a `Reduce` is known to have at most `kShortReduction` terms.
bool is_short_reduction(ir::Value total);

}  // namespace plait::loops
