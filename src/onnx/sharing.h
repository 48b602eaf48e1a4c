#pragma once

#include <map>
#include <set>
#include <utility>

#include "ir/aliases.h"
#include "onnx/plan.h"

namespace plait::onnx {

/// Tensors are values, so an array that is passed to a variable or put in a table becomes a copy. This tells
/// which copies a write leaves out of date. A function that goes on to use one cannot be exported.
class Sharing {
 public:
  explicit Sharing(const Plan& plan);

  /// The variable whose tensor changes when this array is written.
  [[nodiscard]] Value owner_of(Value array) const;
  /// The statement that makes a variable a view with another shape, or null.
  [[nodiscard]] const ir::Reshape* reshaping_of(Value variable) const;
  /// Whether a write may reach the memory of an array or a column other than its owner.
  [[nodiscard]] bool spoils(const ir::Assign& write, Value other) const;
  /// For two arrays that exist at the same time.
  [[nodiscard]] bool may_share(Value a, Value b) const;

 private:
  struct Definition {
    int position = 0;
    const Values* siblings = nullptr;  ///< For what a label defines, all that it does.
    Values incoming;
    Value column;  ///< From which it is got.

    [[nodiscard]] bool is_new() const { return siblings == nullptr && !column; }
  };
  /// A write, and the first and last positions of each loop around it, outermost first.
  struct Site {
    int position;
    std::vector<std::pair<int, const int*>> loops;
  };
  using Pairs = std::set<std::pair<int, int>>;

  void survey(const ir::Block& block, const Site& around);
  void pass(const Values& values, const Values& variables);
  /// Every variable whose memory it may be, at any time.
  [[nodiscard]] ir::ValueSet origins_of(Value array) const;
  bool may_share(Value a, Value b, Pairs& asked) const;

  const Plan& plan_;
  ir::Aliases aliases_;
  ir::ValueMap<Definition> definitions_;
  ir::ValueMap<const ir::Reshape*> reshapings_;
  ir::ValueMap<std::vector<std::pair<int, Value>>>
      stored_;  ///< In each column, with the position of the put.
  std::map<const ir::Assign*, Site> writes_;
  std::map<ir::Label, const Values*> labels_;
  std::map<ir::Label, int> ends_;
  int clock_ = 0;
};

}  // namespace plait::onnx
