#pragma once

#include "shaders/job_writer.h"

namespace plait::shaders {

/// The part of `offload` that concerns loops which are written by hand. A check that fails on the device
/// leaves the arrays as they were, so the loop itself then runs and raises.
void offload_loops(ir::Function& function, const Target& target, JobWriter& jobs,
                   std::vector<ir::Remark>& declined);

/// Whether a nest has a constant and small amount of work.
bool is_brief(const ir::Nest& nest);

}  // namespace plait::shaders
