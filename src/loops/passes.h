// From the graph form to the loops form, and the optimisations of that form.
#pragma once

#include "ir/remark.h"
#include "ir/statement.h"

namespace plait::loops {

/// Turns each array statement into an allocation and a nest.
///
/// Requires: the graph form.
/// Ensures:  the loops form. An assignment that could read what it has itself written, as in
///           `a[1:] = a[:-1]`, runs in the direction in which it does not. If there is none, it first copies
///           the smaller of what it reads and what it computes. It always does without `may_run_in_order`.
void build_loops(ir::Function& function, bool may_run_in_order);

/// Merges nests of equal extents that touch the same arrays, so that memory is passed over once and values go
/// from one to the next in registers. An array that is then never read is left for dead code removal.
///
/// Requires: the loops form, before references are counted.
/// Ensures:  every read sees the value that it saw before. A write that the caller could see goes past a
/// check
///           only with a copy left behind, which runs if the check is going to fail.
/// Declines: nests with a dependence between different points; and to move such a write past a check that
///           cannot be tested beforehand.
void merge_loops(ir::Function& function, std::vector<ir::Fusion>& fusions);

/// Says why `merge_loops` has left apart each two adjacent nests that touch the same array.
std::vector<ir::Remark> explain_separate_loops(const ir::Function& function);

/// Turns Python loops whose trips are independent into nests, which are vectorised and threaded. The loop is
/// kept beside its nest, for when a check would fail or there are few trips.
///
/// Requires: the loops form, without dead code.
/// Ensures:  an error leaves the same writes. Floats are added in another order only under `fast_math`.
/// Declines: see `flatten_trip`; also a loop that carries anything but sums.
void raise_loops(ir::Function& function, std::vector<ir::Fusion>& fusions);

/// Moves a Python loop into the one nest that is its body, as in a sweep down many columns at once. Each row
/// then goes through all the trips while it is in cache, and the threads meet once and not at every trip.
///
/// Requires: the loops form, merged and without dead code.
/// Declines: a loop that carries variables or can raise; one whose trips pass values between points of the
/// nest;
///           and a nest whose extents change from trip to trip.
void interchange_loops(ir::Function& function);

/// Keeps in a variable what a trip stores and the next one loads, as in `x[i] = a * x[i - 1] + b[i]`. The
/// recurrence then waits for the arithmetic alone, and not for memory too.
///
/// Requires: the loops form.
/// Declines: a loop with another write that may be to the same array.
void carry_stores(ir::Function& function);

/// Adds the reference counting that frees each array after its last use. A view borrows from the array
/// underneath, so only allocations, reshapes and what jumps carry are counted. An exit releases nothing: the
/// heap of the call does.
void count_references(ir::Function& function);

}  // namespace plait::loops
