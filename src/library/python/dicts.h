// Dicts and sets.
//
// A dict whose keys are constant strings has a field for each. Any other keeps its entries in a hash table
// that is written in Python, `Entries` of plait/_containers.py. No dict may have keys of both sorts.
#pragma once

#include <string_view>

#include "library/python/iteration.h"

namespace plait::library {

/// The name of the field that holds a dict's `Entries`.
inline constexpr std::string_view kEntriesField{"\0entries", 8};

/// Of two equal keys the first keeps its place, and the last gives the value.
Object new_dict(Builder& b, const Keywords& entries);
/// `dict(mapping)`, for a dict or an iterable of pairs.
Object dict_of(Builder& b, const Object& mapping);
/// A dict of the pairs in several iterables.
Object dict_of_all(Builder& b, const Objects& parts);
/// The pairs that a dict now has. Any other iterable, as it is.
Object pairs_of(Builder& b, const Object& mapping);
/// The same, for a dict with strings for keys: a tuple whose `name` is "entries", or where the keys vary, a
/// union of such.
Object entries_of(Builder& b, const Object& dict);
/// For the `Facade` that `keys`, `values` or `items` gives.
Sequence iterate_dict(Builder& b, const Object& view);

Object set_of(Builder& b, const Object& iterable);
/// The items of a set, for a consumer to which their order is nothing. Any other iterable, as it is.
Object in_any_order(Builder& b, const Object& iterable);

}  // namespace plait::library
