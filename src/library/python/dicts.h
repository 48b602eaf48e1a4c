// Dicts whose keys are constant strings.
#pragma once

#include "library/python/iteration.h"

namespace plait::library {

/// Of two equal keys the first keeps its place, and the last gives the value.
Object new_dict(Builder& b, const Keywords& entries);
/// The entries of a dict or of an iterable of pairs, as for `**mapping`.
Keywords entries_of(Builder& b, const Object& mapping);
/// The text of a key.
const std::string& key_name(const Object& key);
/// For the `Facade` that `keys`, `values` or `items` gives.
Sequence iterate_dict(Builder& b, const Object& view);

}  // namespace plait::library
