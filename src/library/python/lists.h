// Lists, and the tuples whose length is not known when compiling.
#pragma once

#include "graph/memory.h"
#include "library/python/iteration.h"

namespace plait::library {

using graph::Field;

Object new_list(Builder& b, const Objects& items);
/// `list(iterable)`. Takes unions.
Object list_of(Builder& b, const Object& iterable);
/// `tuple(iterable)`. Takes unions.
Object tuple_of(Builder& b, const Object& iterable);
/// A new list, or with `name` "tuple" a tuple of unknown length.
Object list_from(Builder& b, const Sequence& items, std::string name = "list");

Value length_of(Builder& b, const Object& list);
Sequence iterate_list(Builder& b, const Object& list);
/// The items, if their number is a constant and listing them costs little.
std::optional<Objects> known_items(Builder& b, const Object& list);
/// Replaces all the items of a list by those of another.
void replace_items(Builder& b, const Object& list, const Sequence& items);

/// Calls `use` with each list among the objects, at any depth, as NumPy's routines take it: a `List` if its
/// items are known or it is empty, and otherwise a `MutableList` with the dtype that its numbers promote to.
Object with_snapshots(Builder& b, const Objects& objects, const std::function<Object(const Objects&)>& use);
/// The object with a new list in place of each `List` that a routine has given.
Object with_new_lists(Builder& b, Object object);

}  // namespace plait::library
