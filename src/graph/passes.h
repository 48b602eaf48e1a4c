// The optimisations of the graph form. Each keeps every check in its place, so an error leaves exactly the
// writes that NumPy would have made.
#pragma once

#include "ir/remark.h"
#include "ir/statement.h"

namespace plait::graph {

/// Turns an update of a whole new array, as in `h = a * b; h ^= h >> 30`, into another new array, so that it
/// fuses.
///
/// Ensures:  later uses, views included, see the new array.
/// Declines: an array that was made in another block, has been written in part, or has been passed on.
void purify_updates(ir::Function& function);

/// Computes the elements of a new array where they are read, so that the array is never stored.
///
/// Requires: no dead code, since a dead reader would count as one.
/// Ensures:  every element is computed from the memory that it would have been computed from.
/// Declines: an array that is written or passed on; one whose inputs may be written before it is read; and
///           one whose elements would be computed more than once, unless that is cheaper than loading them.
void fuse_producers(ir::Function& function, std::vector<ir::Fusion>& fusions);

/// Says why `fuse_producers` has left each new array, but for those that are returned. Changes nothing.
ir::ValueMap<ir::Remark> explain_stored_arrays(ir::Function& function);

/// Turns `a[m] = f(a[m], b[m])` and `x[m].sum()` into loops over the whole mask, with no list of subscripts.
///
/// Requires: producers are fused, so that the selections are within the statement.
/// Declines: a statement that needs to know how many elements were selected before the present one. Also one
/// that
///           gathers or uses `numpy.nonzero`, since only the selected subscripts have been checked.
void predicate_masks(ir::Function& function);

}  // namespace plait::graph
