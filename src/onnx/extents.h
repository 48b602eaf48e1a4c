#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "ir/facts.h"
#include "onnx/plan.h"

namespace plait::onnx {

/// The shapes of the tensors that will stand for a function's arrays. The graph itself keeps arrays and their
/// extents apart.
///
/// A view that is passed to a variable becomes a copy. The graph does not say where the view ends, so the
/// copy goes on to the end of the array underneath.
class Extents {
 public:
  explicit Extents(const Plan& plan);

  /// Of a variable, or of the copy of a view. Requires: `is_passable(array)`.
  [[nodiscard]] Values of(Value array) const { return *find(array); }
  [[nodiscard]] bool is_passable(Value array) const { return find(array).has_value(); }
  /// Whether a variable is given a view that no copy can stand for, such as one of overlapping windows.
  [[nodiscard]] bool is_irregular(Value variable) const { return irregular_.contains(variable); }
  /// Whether some path leaves a variable undefined. Its tensor is then a filler, which has not these extents.
  [[nodiscard]] bool may_be_absent(Value array) const;
  /// The array off whose shape an int is read, so that it need not be passed or stored; or nothing.
  [[nodiscard]] Value measured_from(Value variable) const {
    return measured_.contains(variable) ? measured_.at(variable) : Value();
  }

 private:
  struct Arrival {
    Values values;
    ir::Facts facts;
  };

  [[nodiscard]] std::optional<Values> find(Value array) const;
  [[nodiscard]] bool repeats(Value array) const;
  void survey(const ir::Block& block, ir::Facts facts);
  void survey_loop(const ir::Loop& loop, const ir::Facts& facts);
  /// Finds an expression for each extent of the variables that holds at each arrival.
  void join(const Values& variables, const std::vector<Arrival>& arrivals);
  Value unknown(Value variable, int axis);
  void show(const Values& variables);
  [[nodiscard]] bool holds(Value extent, const Values& variables, std::size_t position, int axis,
                           const Arrival& arrival) const;

  const Plan& plan_;
  ir::Pool& pool_;
  ir::ValueMap<Values> extents_;
  ir::ValueMap<Value> measured_;
  std::map<std::pair<int, int>, Value> unknowns_;  ///< By the id of a variable, and the axis.
  ir::ValueSet irregular_;
  ir::ValueSet sometimes_absent_;
  ir::ValueSet repeating_;  ///< Those whose one element along an axis may stand for many.
  ir::ValueSet visible_;
  std::map<ir::Label, std::vector<Arrival>> arrivals_;
  std::set<std::tuple<int, int, int>> refuted_;  ///< The ids of a variable and a guess, and the axis.
  bool is_settled_ = false;
};

}  // namespace plait::onnx
