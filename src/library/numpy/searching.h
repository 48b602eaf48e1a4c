// Binary search, for the routines that look values up in a table.
#pragma once

#include <cstdint>
#include <functional>

#include "library/routine.h"

namespace plait::library {

/// Whether a key goes before or after the items that it equals.
enum class Side : std::uint8_t { Left, Right };

/// Real numbers in ascending order, with any NaNs last.
struct SortedItems {
  Value count;
  std::function<Value(Value position)> item;

  static SortedItems of(const Object& vector);
};

/// For each of the keys, the number of items that go before it, when both are converted to `dtype`: an array
/// in C order, or a scalar for rank 0. It is in [0, count] even if the items are not in order.
Object search_sorted(Builder& b, const SortedItems& items, const Object& keys, DType dtype, Side side);

}  // namespace plait::library
