// Merging objects where paths meet.
//
// A pattern is an object some of whose parts are absent: the holes, which differ from path to path. Objects
// of different types widen it to a union.
#pragma once

#include <functional>

#include "graph/object.h"

namespace plait::graph {

/// Tells whether a part that the pattern has can also stand for a part of the new object.
using SamePart = std::function<bool(Value kept, Value offered)>;

/// Widens the pattern until it also fits `object`. Throws `Refusal` if a union gets too many cases.
void widen(Object& pattern, const Object& object, const SamePart& same);

/// Makes holes of the parts for which `test` holds.
void punch(Object& pattern, const std::function<bool(Value)>& test);

/// Just the cases and the holes of a pattern, which still mean something once its values have been thrown
/// away.
Object outline_of(Object pattern);
/// Gives a pattern all the cases and holes of an outline.
void widen_to_outline(Object& pattern, const Object& outline);

/// A pattern with a new variable in each hole.
class Instance {
 public:
  Instance(ir::Pool& pool, Object pattern);

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] const Values& variables() const { return variables_; }
  /// What each variable must be for the instance to equal an object that the pattern fits.
  [[nodiscard]] Values arguments(const Object& object) const;

 private:
  void fill(Object& pattern);
  void match(const Object& instance, const Object& object, Value when, ir::ValueMap<Value>& arguments) const;

  ir::Pool& pool_;
  Object object_;
  Values variables_;
};

}  // namespace plait::graph
