// The iterators that the builtins make, such as `zip` and `map`: what `iterate` and `fold` do with one.
#pragma once

#include "library/python/iteration.h"

namespace plait::library {

/// Refuses one that is not sequential.
Sequence iterate_iterator(Builder& b, const Object& iterator);
/// For one that is not sequential.
Object fold_iterator(Builder& b, const Object& iterator, const Object& start, const Step& step);

}  // namespace plait::library
