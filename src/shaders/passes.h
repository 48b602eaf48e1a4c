// From a function for the host alone to one that has a device do its array work.
#pragma once

#include <vector>

#include "ir/remark.h"
#include "shaders/job.h"
#include "shaders/target.h"

namespace plait::shaders {

/// Rewrites the statements that a processor does best in order, or by the BLAS, as ones with many independent
/// points: products as sums, long scans in blocks, and `Nonzero` as a scan and a scatter.
///
/// Requires: the graph form, fused, since these must not be computed twice.
/// Declines: a running product of floats, whose blocks might overflow where it does not.
void expose_parallelism(ir::Function& function);

struct Offloaded {
  std::vector<Job> jobs;             ///< By their routines, from `kFirstJob` on.
  ir::ValueSet scratch;              ///< The arrays that are the jobs' own, and none of the program's.
  std::vector<ir::Remark> declined;  ///< The work that this device cannot do.
};

/// Makes jobs of nests, and of loops whose trips are independent. Each statement is kept, and runs if its job
/// does not. A number that goes from one job to another goes through the device's memory, so the host need
/// not wait for it.
///
/// Requires: the loops form, with writes saved and references not yet counted.
/// Declines: single elements and small arrays, within a loop that has no other work for the device.
Offloaded offload(ir::Function& function, const Target& target);

/// Has the host claim each array before it touches the elements, and tell the session of those that are new.
///
/// Requires: no read or write is moved afterwards.
/// Ensures:  a loop without jobs claims its arrays once, before it starts.
void claim_for_host(ir::Function& function, const ir::ValueSet& scratch);

}  // namespace plait::shaders
