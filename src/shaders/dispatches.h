#pragma once

#include <vector>

#include "ir/rewrite.h"
#include "shaders/job.h"

namespace plait::shaders {

/// A call of a job in the host's function.
struct Dispatch {
  std::size_t job;
  ir::Values slots;  ///< What is passed in each. An array is in the first of its two.
};

/// The calls that may be made when `example` replaces the parameters, with what is then passed to them.
///
/// Requires: `offload` has run.
std::vector<Dispatch> find_dispatches(const ir::Function& function, ir::Rewriter& example);

}  // namespace plait::shaders
