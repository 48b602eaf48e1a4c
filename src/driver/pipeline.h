// The order of the passes.
#pragma once

#include <span>
#include <vector>

#include "driver/restarts.h"
#include "frontend/translate.h"
#include "graph/host.h"
#include "graph/program.h"
#include "ir/remark.h"
#include "loops/kernels/kernel.h"
#include "loops/tasks/task.h"
#include "shaders/passes.h"
#include "support/log.h"

namespace plait::driver {

/// The graph of one call. Throws `Unsupported`. The only step that needs the host.
frontend::Translated capture(graph::Host& host, const graph::Form& function,
                             std::span<const graph::Form> arguments, frontend::Unit unit, const Log& log);

/// Whether running it compiled may save more than it costs to leave the interpreter and come back.
bool is_worth_a_call(const frontend::Translated& translated);

/// Whether a function in the graph form may write to an array that is passed to it.
bool writes_parameters(const ir::Function& function);

/// A function in the machine form, and what it launches.
struct Lowered {
  ir::Function entry;
  std::vector<loops::Kernel> kernels;
  std::vector<loops::Task> tasks;
  ir::Remarks remarks;
};

/// Optimises a function in the graph form for a processor.
Lowered lower_for_cpu(ir::Function function, std::span<const graph::Exit> exits, Restarts restarts,
                      const Log& log);
/// The last of those passes. A task goes through them only when it is first run.
Lowered lower_task(ir::Function function, const Log& log);

/// Optimises a function in the graph form, and gives its array work to a device. What is left of it is the
/// host's part, for `lower_host`.
shaders::Offloaded offload(ir::Function& function, const shaders::Target& target,
                           std::span<const graph::Exit> exits, Restarts restarts, ir::Remarks& remarks,
                           const Log& log);
Lowered lower_host(ir::Function function, const Log& log);

}  // namespace plait::driver
