// NumPy's rules for the shape and the memory order of an elementwise result.
//
// Operands are arrays or scalars. Extents that cannot be 1 are checked to be equal, and are the same value
// from then on; only where one may be 1 is broadcasting left to run time.
#pragma once

#include "library/routine.h"

namespace plait::library {

/// The shape that the operands broadcast to. Raises `exception` if there is none.
Values broadcast_shape(Builder& b, const Objects& operands, std::string_view exception = "ValueError");

/// Raises `ValueError` unless the operand broadcasts to exactly `shape`.
void require_broadcastable(Builder& b, const Object& operand, const Values& shape);

/// The element of an operand at `subscripts` of a shape that it broadcasts to.
Value broadcast_at(Builder& b, const Object& operand, const Values& shape, const Values& subscripts);

/// The operand's own subscripts for the same; linear, so they also serve for a view.
Values broadcast_subscripts(Builder& b, const Object& operand, const Values& shape, const Values& subscripts);

/// The layout of a result of some rank under `order="K"`: that of the operands, and C where they disagree.
AxisOrder keep_order(const Objects& operands, int rank);

/// Raises `ValueError` if the array is read-only.
void require_writeable(Builder& b, const Object& array, std::string_view role = "assignment destination");

}  // namespace plait::library
