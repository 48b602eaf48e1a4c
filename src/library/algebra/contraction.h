// Sums of products of arrays: what `einsum`, `tensordot` and their kin have in common.
//
// The factors are first given the same axes. A factor has an extent of 1 along those that are not its own.
#pragma once

#include <optional>

#include "library/numpy/arrays.h"

namespace plait::library {

/// A view of some rank that has the array's axis `k` at `positions[k]`. Where a position is repeated, it goes
/// along a diagonal; the caller has checked that those extents are equal.
Object aligned(Builder& b, const Object& array, const Axes& positions, int rank);

/// The product of the factors in `dtype`, summed over some axes; a scalar if no axis is left. That is one
/// loop nest that fuses, unless it amounts to a product of large matrices.
///
/// `layout` has all the axes, and the result's lie as they do there. Without it, they lie as is cheapest.
Object contract(Builder& b, const Objects& factors, const Axes& summed, DType dtype,
                const std::optional<AxisOrder>& layout);

/// The same, two factors at a time, in an order that keeps the work small. It relies on the distributive law,
/// and so is only for where the caller has asked for that.
Object contract_in_pairs(Builder& b, const Objects& factors, const Axes& summed, DType dtype);

}  // namespace plait::library
