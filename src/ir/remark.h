// What the optimisations have done and left undone, for telling the user.
#pragma once

#include <string>
#include <vector>

#include "ir/statement.h"

namespace plait::ir {

struct Remark {
  std::vector<Location> locations;  ///< Where the array is made or the first loop is, and then what hinders.
  std::string reason;               ///< In the user's terms.
};

/// The work of a statement at one line has become a part of one at another.
struct Fusion {
  Location from;
  Location into;
};

struct Remarks {
  std::vector<Fusion> fusions;
  std::vector<Remark> not_fused;
};

}  // namespace plait::ir
