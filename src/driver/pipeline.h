// The order of the passes.
#pragma once

#include <memory>
#include <span>

#include "cpu/executable.h"
#include "graph/host.h"
#include "graph/program.h"

namespace plait::driver {

/// The graph of one call. Throws `Unsupported`. The only step that needs the host.
graph::Program capture(graph::Host& host, const graph::Form& function, std::span<const graph::Form> arguments,
                       const Log& log);

/// Whether a function in the graph form may write to an array that is passed to it.
bool writes_parameters(const ir::Function& function);

/// An exit for a case that is not compiled, if the program has one. The interpreter must then start the call
/// afresh.
const graph::Exit* find_refusal(const graph::Program& program);

/// Optimises a function in the graph form, and compiles it for this processor.
std::unique_ptr<cpu::Executable> compile_for_cpu(ir::Function function, const Log& log);

}  // namespace plait::driver
