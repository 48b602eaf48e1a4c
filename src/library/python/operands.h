// What arithmetic and comparison have in common: finding out whose operator applies.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "library/routine.h"

namespace plait::library {

inline bool is_python_number(const Object& object) {
  return object.is(Kind::Number) || object.is(Kind::BigInt);
}

/// The operands, if Python's own arithmetic applies to them and not NumPy's.
std::optional<std::pair<Object, Object>> as_python_numbers(const Object& left, const Object& right);

/// Calls `use` for each combination of the cases of two operands. A union whose cases NumPy would all convert
/// to the same float is converted first, so that `step * array` stays one operation whether `step` is
/// Python's or NumPy's.
Object with_operands(Builder& b, const Object& left, const Object& right,
                     const std::function<Object(const Object&, const Object&)>& use);

}  // namespace plait::library
