// The same elements under other axes. Each function takes an array.
#pragma once

#include "library/numpy/arrays.h"

namespace plait::library {

/// A view whose axis `k` is the array's axis `axes[k]`.
Object permuted(Builder& b, const Object& array, const Axes& axes);
/// A view with the axes in reverse.
Object transposed(Builder& b, const Object& array);
/// A view with two axes exchanged.
Object swapped(Builder& b, const Object& array, int first, int second);
/// A view that has axes of one element at these positions, and the array's own at the others.
Object with_unit_axes(Builder& b, const Object& array, const Axes& positions);
/// The array itself if it has that rank or more; otherwise a view with axes of one element in front.
Object with_least_rank(Builder& b, const Object& array, int rank);
/// `array[:, ..., :, key]`, with the key applied to `axis`.
Object index_along(Builder& b, const Object& array, int axis, const Object& key);
/// A read-only view of a diagonal, which becomes the last axis. The arguments are those of `numpy.diagonal`.
Object diagonal(Builder& b, const Object& array, const Object& offset, const Object& axis1,
                const Object& axis2);

/// The elements in C order under a shape of the same size: a view if there is one, or else a copy.
Object reshaped(Builder& b, const Object& array, const Values& shape);
/// The same with one axis, to be read only. Unlike the above, it is never a union.
Object flattened(Builder& b, const Object& array);

/// What a method gives when its receiver may be a NumPy scalar: for that, a result of rank 0 is a scalar
/// again.
Object like_receiver(Builder& b, const Object& receiver, const Object& result);

}  // namespace plait::library
