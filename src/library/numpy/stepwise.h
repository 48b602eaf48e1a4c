// For what is no formula of a subscript: loops that go one element at a time, and numbers that sum an array
// up.
#pragma once

#include <functional>

#include "library/algebra/control.h"

namespace plait::library {

/// As `for_each_trip`, with a number that each trip hands to the next. Gives the last.
Value carry_through(Builder& b, Value trips, Value initial,
                    const std::function<Value(Value trip, Value carried)>& body);
/// Runs `body` if the condition holds.
void only_if(Builder& b, Value condition, const std::function<void()>& body);

/// `reduction` of a term for each point of a shape. It is the reduction's identity if there is none.
Value reduce_points(Builder& b, ir::Reduction reduction, const Values& shape, const AxisOrder& order,
                    const Builder::Formula& term);
/// The same with a term for each number in [0, count).
Value reduce_range(Builder& b, ir::Reduction reduction, Value count, const std::function<Value(Value)>& term);
/// The same with a term for each element of an array or a scalar.
Value reduce_elements(Builder& b, ir::Reduction reduction, const Object& operand,
                      const std::function<Value(Value)>& term = std::identity());

}  // namespace plait::library
