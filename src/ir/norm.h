// The Euclidean norm, as in `hypot` and the `abs` of a complex number.
#pragma once

#include "ir/value.h"

namespace plait::ir {

/// Of floats of one dtype, without overflow or underflow on the way. Infinite if any is, even beside a NaN.
Value euclidean_norm(const Values& sides);

/// If `a op b` compares the norm of two numbers with a constant, as `abs(z) > 2` does, a comparison of their
/// squares that always has the same outcome. `op` is `Less` or `LessEqual`.
Value compare_squares(Op op, Value a, Value b);

}  // namespace plait::ir
