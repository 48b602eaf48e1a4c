#pragma once

#include "ir/statement.h"

namespace plait::loops {

/// Lets an array that each trip of a loop computes from itself go back and forth between its own memory and
/// a spare, in place of a copy at each trip. That copy is either of the new values, as for
/// `u[1:-1] = u[2:] + u[:-2]`, or of the old ones, as in `old = u.copy(); u[1:-1] = old[2:] + old[:-2]`.
///
/// Requires: the loops form, merged and without dead code, before references are counted.
/// Ensures:  the array is in its own memory whenever the loop is left, by an error too.
/// Declines: an array that is neither a parameter nor allocated; one that the loop may also reach by another
///           name, or uses for more than its elements; and a loop with many ways out. Also one
///           that is read only point by point, since `band_rows` can then keep its rows in cache for all the
///           trips.
void alternate_buffers(ir::Function& function);

}  // namespace plait::loops
