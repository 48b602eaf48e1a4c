#pragma once

#include <span>

#include "graph/host.h"
#include "graph/program.h"

namespace plait::frontend {

/// Builds the graph of one call by running the function's syntax tree on objects whose types are known.
///
/// `arguments` has a form for each parameter. Throws `Unsupported`, naming the line, for what is not
/// compiled.
graph::Program translate(graph::Host& host, const graph::Form& function,
                         std::span<const graph::Form> arguments);

}  // namespace plait::frontend
