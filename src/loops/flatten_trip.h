// The statements of a loop, as expressions of its indices.
#pragma once

#include <optional>
#include <vector>

#include "loops/dependence.h"
#include "loops/precondition.h"

namespace plait::loops {

/// What one trip of a perfect nest of loops does, with its branches turned into choices between values.
struct FlatTrip {
  struct Read {
    Access access;
    bool is_conditional;  ///< Whether the loop would have skipped it in some trips.
  };
  struct Store {
    ir::Write write;
    bool is_conditional;  ///< If so, the other trips store back what is there.
  };

  ir::Values indices;  ///< One for each loop, outermost first.
  std::vector<Read> reads;
  std::vector<Store> stores;
  ir::Values next;    ///< The state of the outermost loop, in terms of itself.
  ir::Values checks;  ///< The bools that are true unless the trip raises, but for those that are ensured.
  bool checks_counters = false;  ///< Whether one of those does not depend on the data.
  std::vector<ir::Location> lines;
};

/// Runs a counted loop's body on expressions. A trip sees its own writes to the same subscripts; whether
/// anything else that it reads is written is for the caller to ask. Checks on the counters go into
/// `precondition`.
///
/// Declines: a jump out of the loop; an inner loop that is not all that its parent does, or whose trips vary;
///           and any statement but reads, writes, reductions, checks and branches.
std::optional<FlatTrip> flatten_trip(const ir::Loop& loop, Precondition& precondition);

}  // namespace plait::loops
