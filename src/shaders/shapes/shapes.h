// The ways in which the points of a sweep are dealt out to invocations. Each gives nothing for a sweep that
// is not of its kind.
#pragma once

#include <optional>
#include <vector>

#include "loops/kernels/sweep.h"
#include "shaders/invocation.h"
#include "shaders/job.h"

namespace plait::shaders {

/// A job before it is emitted. Its values are the host's.
struct Plan {
  const char* shape;
  ir::Value suits;  ///< Whether it is to be preferred to the plans after it.
  ir::Value obstacle;
  std::vector<Invocation> steps;
  std::vector<ir::Allocate> scratch;
};

/// An invocation for each point of the parallel indices, which runs the serial ones and any reductions.
std::optional<Plan> plan_map(ir::Writer& writer, const Target& target, const loops::Sweep& sweep);

/// A workgroup for each point, which shares the reductions there. Suits long rows, or few.
std::optional<Plan> plan_rows(ir::Writer& writer, const Target& target, const loops::Sweep& sweep);

/// A workgroup for each tile of the last two indices, as in a matrix product. What a reduction computes from
/// only one of them is computed once for the tile, and shared.
std::optional<Plan> plan_tiles(ir::Writer& writer, const Target& target, const loops::Sweep& sweep);

/// Workgroups reduce some points each, and then one reduces their states. It leaves the result of each fold
/// in an array of rank 0 among the `cells`. The order depends on the number of points and on the device
/// alone.
std::optional<Plan> plan_totals(ir::Writer& writer, const Target& target, const loops::Sweep& sweep,
                                const ir::Values& cells);

/// For one write whose points may collide, and which reads nothing that it writes. The points first compete
/// for each element, and then the last of them writes. `subscripts` are the write's, in an array of that
/// `shape`.
Plan plan_scatter(ir::Writer& writer, const Target& target, const loops::Sweep& sweep,
                  const ir::Values& shape, const ir::Values& subscripts);

/// An invocation for each value of the counters of some nested loops. `trip` is in the machine form.
Plan plan_trips(ir::Writer& writer, const Target& target, const ir::Values& counters, ir::Block trip,
                std::vector<Invocation::Array> temporaries);

}  // namespace plait::shaders
