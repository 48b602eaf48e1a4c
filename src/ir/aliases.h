#pragma once

#include <set>

#include "ir/statement.h"

namespace plait::ir {

/// Which arrays of a function may share memory. Describes the function as it was when this was made; an array
/// variable that has been added since is taken to be a new allocation.
class Aliases {
 public:
  explicit Aliases(const Function& function);

  /// For two arrays that exist at the same time.
  [[nodiscard]] bool may_overlap(Value a, Value b) const;
  [[nodiscard]] bool may_overlap_any(Value array, const Values& others) const;
  /// Whether its memory may be the caller's.
  [[nodiscard]] bool may_be_parameter(Value array) const;
  /// Whether the caller could see a write to the array even if the function then raised.
  [[nodiscard]] bool may_be_visible(Value array) const;

 private:
  struct Root {
    int position = 0;        ///< Of its definition, in program order.
    bool allocated = false;  ///< As against passed in, or passed on by a jump or a reshape.
    std::set<int> origins;   ///< The positions of the allocations and parameters that it may be.
  };

  void survey(const Block& block);
  void define(Value variable, bool allocated);
  void pass(const Values& values, const Values& variables);
  /// A variable that stands for every array in a place.
  Value contents_of(int place);

  ValueMap<Root> roots_;
  ValueMap<Values> flows_;  ///< From an array to the variables that it is passed to.
  std::unordered_map<Label, const Values*> labels_;
  std::unordered_map<Label, const Procedure*> procedures_;
  std::unordered_map<int, Value> places_;
  std::set<int> stored_;  ///< The origins of what is put in any table.
  Pool& pool_;
  int last_parameter_ = 0;
};

}  // namespace plait::ir
