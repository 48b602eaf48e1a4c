#pragma once

#include <memory>

#include "ir/value.h"

namespace plait::ir {

/// What is known at one point of a program because of the checks and branches that lead there.
/// Cheap to copy: copies share what they have in common.
class Facts {
 public:
  /// Records that a bool expression holds from here on.
  void assume(Value condition);

  /// An expression that equals `value` here. Extents that were checked to be equal become the same value,
  /// and a condition that is known becomes a constant.
  [[nodiscard]] Value simplify(Value value) const;

 private:
  struct Fact {
    Value known;
    Value replacement;
    std::shared_ptr<const Fact> previous;
    int count;
  };

  void record(Value known, Value replacement);

  std::shared_ptr<const Fact> latest_;
};

}  // namespace plait::ir
