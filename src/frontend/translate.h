#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/host.h"
#include "graph/program.h"
#include "syntax/walk.h"

namespace plait::frontend {

/// Thrown where a program is valid, but uses something that is not compiled.
struct Unsupported {
  std::string reason;
  std::vector<ir::Location> traceback;  ///< Outermost call first. Empty if it is about the whole function.
  /// The innermost node of the outermost function that was being translated.
  std::optional<syntax::NodeId> culprit;
};

/// What the outermost function is.
enum class Unit : std::uint8_t {
  Function,
  /// Some statements of a function, and then a `return` of a tuple of variables. That gives `Unbound` and
  /// then their values, which may be `Unbound` too. Any other `return` gives a tuple of its one value.
  Region,
};

struct Translated {
  graph::Program program;
  std::vector<ir::Location> lines;  ///< Of the statements that went into it.
};

/// Builds the graph of one call by running the function's syntax tree on objects whose types are known.
///
/// `arguments` has a form for each parameter. Throws `Unsupported`.
Translated translate(graph::Host& host, const graph::Form& function, std::span<const graph::Form> arguments,
                     Unit unit);

}  // namespace plait::frontend
