// What `for` and unpacking can go over.
#pragma once

#include <functional>
#include <optional>

#include "library/routine.h"

namespace plait::library {

/// A longer loop over listed items picks them at run time.
inline constexpr int kMaxUnrolledTrips = 32;

/// An iterable as a length and a way to make any item, which is read from memory or computed only then.
struct Sequence {
  Value length;
  std::function<Object(Value position)> item;
  /// Whether the items were written out one by one, as in a tuple, and so may each be of another type.
  bool is_listed = false;
  /// Where the length may change on the way, as a list's may: whether there is now an item at a position.
  std::function<Value(Value position)> has;

  [[nodiscard]] Value reaches(Value position) const { return has ? has(position) : position < length; }
};

/// Whether `iterate` takes it. An iterator that drops items or joins others can only be folded.
bool is_sequential(const Object& iterable);
/// Takes no union. The sequence holds a reference to the builder.
Sequence iterate(Builder& b, const Object& iterable);
/// The numbers from zero up to `count`.
Sequence count_to(Value count);

using Step = Builder::Step;
/// Runs `state = step(state, item)` on each item in turn, unrolled or as loops. Takes unions.
Object fold(Builder& b, const Object& iterable, const Object& state, const Step& step);
Object fold(Builder& b, const Sequence& items, Object state, const Step& step);
/// The same, with no state.
template <class Iterable>
void for_each_item(Builder& b, const Iterable& iterable, const std::function<void(const Object&)>& use) {
  fold(b, iterable, Object::none(),
       [&](const Object& state, const Object& item) { return use(item), state; });
}

/// The early way out of a fold: ends the present path at a join around it.
[[noreturn]] void stop(Builder& b, Builder::Join& end, const Object& result);
void stop_if(Builder& b, Value condition, Builder::Join& end, const Object& result);

/// All the items, as for `*iterable`. Refuses unless their number is a small constant.
Objects items_of(Builder& b, const Object& iterable);

/// Exactly `count` items, as for `x, y = iterable`.
Objects unpack(Builder& b, const Object& iterable, int count);

/// Refuses an object that is about to be copied, if there is an iterator within: each copy would start
/// afresh.
void refuse_to_share(const Object& object);

/// `zip(*rows)`, for any number of rows.
Object zip_all(Builder& b, const Object& rows);

// The iterators that comprehensions are made of.

Object mapped(const Object& function, const Object& iterable);
/// Without the items that are `Unbound`.
Object sifted(const Object& iterable);
/// The items of the items.
Object chained(const Object& iterable);

}  // namespace plait::library
