// What `for` and unpacking can go over.
#pragma once

#include <functional>
#include <optional>

#include "library/routine.h"

namespace plait::library {

/// An iterable as a length and a way to make any item, which is read from memory only then.
struct Sequence {
  Value length;
  std::function<Object(Value position)> item;
  /// Whether the items were written out one by one, as in a tuple, and so may each be of another type.
  bool is_listed = false;
};

/// Takes no union. The sequence holds a reference to the builder.
Sequence iterate(Builder& b, const Object& iterable);

/// All the items, as for `*iterable`. Refuses unless their number is a small constant.
Objects items_of(Builder& b, const Object& iterable);

/// Exactly `count` items, as for `x, y = iterable`.
Objects unpack(Builder& b, const Object& iterable, int count);

}  // namespace plait::library
