// Control flow for routines that no single formula describes.
#pragma once

#include <functional>
#include <string_view>

#include "library/routine.h"

namespace plait::library {

/// A recurrence of a constant number of steps, up to this many, is written out.
inline constexpr int kMaxWrittenSteps = 32;

/// Gives the next state of the element at some subscripts.
using Recurrence = std::function<Value(Value trip, Value state, const Values& subscripts)>;

/// Takes each element of `start` through `trips` steps, in order. If they are written out, the result fuses.
Object fold(Builder& b, Value trips, const Object& start, const Recurrence& step);

/// Runs `body` for each number below `trips`, in order.
void for_each_trip(Builder& b, Value trips, const std::function<void(Value)>& body);
/// The same for each point of a shape, in C order.
void for_each_point(Builder& b, const Values& shape, const std::function<void(const Values&)>& body);

/// Writes one element.
void store(Builder& b, const Object& array, const Values& subscripts, Value value);

/// Refuses, at run time if need be, where the condition does not hold. A function that writes to its inputs
/// cannot be started afresh, so there it is a refusal unless the condition is a constant.
void refuse_unless(Builder& b, Value condition, std::string_view reason);

}  // namespace plait::library
