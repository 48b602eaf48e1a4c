#pragma once

#include <vector>

#include "bytecode/paths.h"

namespace plait::bytecode {

struct Structure {
  Block body;
  std::vector<Meeting> meetings;  ///< Some are in statements that were given up, and are not in `body`.
};

/// Writes a function's segments as `if`, `while`, `for`, `break` and `continue`.
///
/// Ensures:  control goes where it did. Only a short segment that leaves the function is ever written twice.
/// Declines: a graph that would need a `goto`, which no Python source gives.
Structure structure(Segments segments, Draft& draft);

}  // namespace plait::bytecode
