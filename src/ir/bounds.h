// Bounds on the integers of a whole function. Unlike an expression's own range, they follow values through
// jumps and round loops, and may rest on a premise about the parameters.
#pragma once

#include <span>
#include <vector>

#include "ir/statement.h"

namespace plait::ir {

class Bounds {
 public:
  /// For the calls in which every int64 parameter lies in [-limit, limit].
  Bounds(const Function& function, Wide limit);

  /// Whether a bool is true wherever it is evaluated, in those calls. False means "not known".
  [[nodiscard]] bool proves(Value condition);
  /// A bool that says whether the parameters on which the conditions depend are within the limit.
  [[nodiscard]] Value premise_of(std::span<const Value> conditions) const;

 private:
  /// After `t` trips of any loops, a value is no further than `t * drift` from `base`. No call lasts long
  /// enough for a counter that goes by small steps to overflow.
  struct Bound {
    Range base;
    Wide drift = 0;

    [[nodiscard]] Range range() const;
    [[nodiscard]] Bound joined(const Bound& other) const;
  };
  struct Flow {
    Value value;
    Value variable;
    bool ends_a_trip;
  };

  void find_flows(const Block& body);
  /// Widens a variable's bound by what flows into it, and tells whether that changed it.
  bool follow(const Flow& flow);
  Bound bound_of(Value value);
  Bound derive(Value value);
  Range range_from_operands(Value value);

  const Function& function_;
  std::vector<Flow> flows_;  ///< In program order.
  ValueMap<Bound> variables_;
  ValueMap<int> widenings_;
  ValueMap<Bound> derived_;  ///< From the present bounds of the variables.
  Pool scratch_;
};

}  // namespace plait::ir
