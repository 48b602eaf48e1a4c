// The order of the passes.
#pragma once

#include <memory>
#include <span>

#include "cpu/executable.h"
#include "driver/restarts.h"
#include "frontend/translate.h"
#include "graph/host.h"
#include "graph/program.h"
#include "ir/remark.h"
#include "shaders/passes.h"

namespace plait::driver {

/// The graph of one call. Throws `Unsupported`. The only step that needs the host.
frontend::Translated capture(graph::Host& host, const graph::Form& function,
                             std::span<const graph::Form> arguments, frontend::Unit unit, const Log& log);

/// Whether running it compiled may save more than it costs to leave the interpreter and come back.
bool is_worth_a_call(const frontend::Translated& translated);

/// Whether a function in the graph form may write to an array that is passed to it.
bool writes_parameters(const ir::Function& function);

/// Optimises a function in the graph form, and compiles it for this processor. A call that ends in one of the
/// `restarts` leaves in its undo log all that it overwrote.
std::unique_ptr<cpu::Executable> compile_for_cpu(ir::Function function, std::span<const graph::Exit> exits,
                                                 Restarts restarts, ir::Remarks& remarks, const Log& log);

/// Optimises a function in the graph form, and gives its array work to a device. What is left of it is the
/// host's part, for `compile_host`.
shaders::Offloaded offload(ir::Function& function, const shaders::Target& target,
                           std::span<const graph::Exit> exits, Restarts restarts, ir::Remarks& remarks,
                           const Log& log);
std::unique_ptr<cpu::Executable> compile_host(ir::Function function, const Log& log);

}  // namespace plait::driver
