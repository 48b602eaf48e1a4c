#pragma once

#include <span>

#include "graph/program.h"

namespace plait::driver {

/// The ways for a call to end after which its writes are undone, and the interpreter starts it afresh. An int
/// that overflows and a case that is refused always are.
struct Restarts {
  bool on_raise = false;  ///< Whether an exception is one too.

  [[nodiscard]] bool at(const graph::Exit& exit) const;
  /// Whether a statement of the loops form may itself end the call in such a way.
  [[nodiscard]] bool at(const ir::Statement& statement, std::span<const graph::Exit> exits) const;
};

}  // namespace plait::driver
