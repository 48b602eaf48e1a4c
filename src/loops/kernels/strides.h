// How the accesses of a sweep move through memory as one of its loops runs.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "loops/kernels/sweep.h"

namespace plait::loops {

/// By how many bytes an offset grows with each step of `index`, if that is a constant. Choices that `cuts`
/// finds count as constant.
std::optional<ir::Wide> step_along(ir::Value offset, ir::Value index);

/// A condition in a subscript that changes once as the loop runs, such as the wrapping of `roll`. Between
/// cuts the subscripts are linear, so whole vectors can be loaded.
struct Cut {
  ir::Value condition;
  ir::Value point;  ///< The first index at which the condition differs from the one before.
};

std::vector<Cut> cuts(const Sweep& sweep, ir::Value index);

/// A `Fetch`, and those of the elements that follow it in memory: at most `kSmallExtent` in all.
ir::Values adjacent_from(ir::Value first, const ir::Values& accesses);

/// Sets of adjacent `Fetch`es that leave no gap between one step and the next, such as the coordinates in an
/// (n, 3) array. `step_of` gives the bytes that an access moves by, or zero.
std::vector<ir::Values> interleaved_sets(const ir::Values& accesses,
                                         const std::function<ir::Wide(ir::Value)>& step_of);

/// How many of the accesses that move with a loop could move as whole vectors, and how many could not.
struct Strides {
  int consecutive = 0;
  int scattered = 0;
};

Strides strides_along(const ir::Values& accesses, ir::Value index);

}  // namespace plait::loops
