// What an optimisation has left undone, for telling the user.
#pragma once

#include <string>
#include <vector>

#include "ir/statement.h"

namespace plait::ir {

struct Remark {
  std::vector<Location> locations;  ///< Where the array is made or the first loop is, and then what hinders.
  std::string reason;               ///< In the user's terms.
};

}  // namespace plait::ir
