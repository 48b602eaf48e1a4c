// When two accesses within loops may touch one element, and how many iterations apart.
//
// Every answer errs on the side of "may". For linear bounds and subscripts it is exact, unless isl runs out
// of its budget. No answer costs more for a longer loop. Any number of threads may ask at once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dependence/linear.h"
#include "dependence/system.h"

namespace plait::dependence {

/// The variables that bounds and subscripts are made of, and what is known of them.
class Space {
 public:
  /// An integer that is the same for both accesses.
  Variable add_symbol() { return add(false); }
  /// An integer of which each access has its own.
  Variable add_varying() { return add(true); }
  /// A loop, as the number of its iteration: a varying integer that counts from zero.
  Variable add_loop();

  /// Records `low <= variable` or `variable <= high`, wherever the variable exists. A bound is made of older
  /// variables, and that of a symbol only of symbols.
  void bound_below(Variable variable, const Linear& low) { assume(Linear::of(variable) - low); }
  void bound_above(Variable variable, const Linear& high) { assume(high - Linear::of(variable)); }
  /// Records `form >= 0`, as a bound on the newest variable in it.
  void assume(Linear form);

  /// Whether `form < 0` at some iteration of `loops`.
  [[nodiscard]] bool may_be_negative(const Linear& form, const std::vector<Variable>& loops) const;

 private:
  friend class Instances;

  struct Facts {
    bool varies = false;
    std::vector<Linear> natural;
  };

  Variable add(bool varies);

  std::vector<Facts> variables_;
};

/// A read or a write of an array.
struct Access {
  std::vector<Variable> loops;  ///< Around it, outermost first.
  /// One an axis. It may touch anything along an axis whose subscript is absent, or is past the end of these.
  std::vector<std::optional<Linear>> subscripts;
};

/// The sign of a distance.
enum class Direction : std::int8_t { Backward = -1, Forward = 1 };

/// The pairs of iterations at which two accesses to one array touch the same element.
///
/// The loops of the two are paired by depth, whether they are the same loops or are to be merged. The
/// distance at a depth is the second access's iteration number minus the first's.
class Conflict {
 public:
  /// Requires: each access is within at least `depth` loops.
  Conflict(const Space& space, const Access& first, const Access& second, std::size_t depth);

  [[nodiscard]] std::size_t depth() const { return distances_.size(); }
  [[nodiscard]] bool is_possible() const { return system_.solve().may_be_solvable; }

  /// At each depth, the distance if it is the same for all the pairs.
  [[nodiscard]] std::vector<std::optional<std::int64_t>> distances() const;
  /// Whether the distance at `level` may have this sign, whatever the others are.
  [[nodiscard]] bool may_point(Direction direction, std::size_t level) const;
  /// Whether it may be other than zero, whatever the others are.
  [[nodiscard]] bool may_cross(std::size_t level) const;

  /// Whether the first distance that is not zero may have this sign.
  [[nodiscard]] bool may_lead(Direction direction) const;
  /// Whether the first distance that is not zero may be the one at `level`.
  [[nodiscard]] bool may_be_carried_by(std::size_t level) const { return within(level).may_cross(level); }
  /// The pairs that are in the same iteration of the outer `levels` loops.
  [[nodiscard]] Conflict within(std::size_t levels) const;

 private:
  [[nodiscard]] bool may_be_natural(Linear form) const;

  System system_;
  std::vector<Linear> distances_;
  /// By level: whether the subscripts of some axis are plainly equal only at no distance.
  std::vector<bool> is_zero_;
};

}  // namespace plait::dependence
