// The only code that sees isl.
#pragma once

#include <vector>

#include "dependence/system.h"

namespace plait::dependence {

/// Looks for integers that make each of the modest forms natural. There is one list of forms a variable.
/// Gives up after a fixed number of operations, so the outcome does not depend on the machine or its load.
Outcome solve_exactly(const std::vector<std::vector<Linear>>& bounds);

}  // namespace plait::dependence
