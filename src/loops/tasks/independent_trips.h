// Loops whose trips may run at once, whatever statements they hold.
#pragma once

#include <functional>
#include <optional>

#include "ir/aliases.h"
#include "ir/bounds.h"

namespace plait::loops {

struct IndependentTrips {
  /// To be tested before the loop. Unless it holds, the loop itself must run.
  ir::Value condition;
  /// A copy of the loop's, without the checks that the condition covers.
  ir::Block body;
};

/// Describes the function as it was at the first search.
class IndependentTripFinder {
 public:
  /// With `can_undo`, whoever runs the trips takes back their writes if one of them takes an exit.
  IndependentTripFinder(const ir::Function& function, bool can_undo)
      : function_(function), aliases_(function), can_undo_(can_undo) {}

  /// `is_worthwhile` gives a part of the condition, from a float64 guess at the work in units of
  /// `OpInfo::cost`.
  ///
  /// Requires: the loops form, with references not yet counted.
  /// Declines: a loop that carries variables, is left early, or uses tables, procedures, the host or the
  /// BLAS.
  ///           One that checks its data, unless nobody could tell that some of its trips have already run.
  std::optional<IndependentTrips> find(const ir::Statement& statement,
                                       const std::function<ir::Value(ir::Value work)>& is_worthwhile);

 private:
  const ir::Function& function_;
  ir::Aliases aliases_;
  std::optional<ir::Bounds> bounds_;
  bool can_undo_;
};

}  // namespace plait::loops
