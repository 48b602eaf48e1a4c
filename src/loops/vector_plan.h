// Which loop of a sweep runs in the lanes of vectors, and how wide.
#pragma once

#include <optional>
#include <vector>

#include "loops/sweep.h"

namespace plait::loops {

struct VectorPlan {
  /// Lane counts for the innermost loop, widest first, each taking what the one before left over. The last
  /// is 1.
  std::vector<int> widths{1};

  [[nodiscard]] bool is_vectorized() const { return widths.size() > 1; }
};

/// Vectorises the innermost loop, unless its points depend on each other, it would only gather and scatter,
/// or a reduction within it has the better strides.
VectorPlan plan_vectors(const Sweep& sweep, int vector_bytes);

/// By how many bytes an offset grows with each step of `index`, if that is a constant. Choices that `cuts`
/// finds count as constant.
std::optional<ir::Wide> step_along(ir::Value offset, ir::Value index);

/// A comparison within an offset whose outcome changes only once along a loop, such as the wrap-around of
/// `roll`. Between cuts, accesses are consecutive.
struct Cut {
  ir::Value condition;
  ir::Value point;  ///< The first index with the other outcome.
};

std::vector<Cut> cuts(const Sweep& sweep, ir::Value index);

}  // namespace plait::loops
