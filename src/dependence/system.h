// Whether linear constraints have a solution in integers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dependence/linear.h"

namespace plait::dependence {

/// A value for each variable.
using Point = std::vector<std::int64_t>;

Integer value_at(const Linear& form, const Point& point);

struct Outcome {
  bool may_be_solvable = true;
  std::optional<Point> solution;  ///< Absent too if the search was given up.
};

/// A conjunction of constraints. One that is not modest is left out, which can only add solutions.
class System {
 public:
  /// Makes a variable that is not constrained yet.
  Variable add_variable();
  /// Requires `form >= 0`.
  void require_natural(Linear form);
  void require_zero(const Linear& form);

  /// Tries a few likely points, then divisibility and bounds, and only then asks isl, within a budget.
  [[nodiscard]] Outcome solve() const;

 private:
  [[nodiscard]] std::optional<Point> guess(Integer preferred) const;
  [[nodiscard]] bool is_always_negative(const Linear& form, int& steps) const;
  [[nodiscard]] bool is_refuted_by_bounds() const;

  /// By variable, the forms that must be natural and have it as their newest: its bounds, given older ones.
  std::vector<std::vector<Linear>> bounds_;
  bool contradictory_ = false;
};

}  // namespace plait::dependence
