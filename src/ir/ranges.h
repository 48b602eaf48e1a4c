#pragma once

#include "ir/value.h"

namespace plait::ir {

/// A loop would need years to count this far.
inline constexpr Wide kMaxTrips = Wide{1} << 56;

/// Bounds an integer expression from the bounds of its operands.
Range infer_range(const Expr& expr);

/// The bounds of `a op b` in unlimited precision, for `Add`, `Subtract` or `Multiply` on 64-bit bounds.
Range exact_range(Op op, Range a, Range b);

}  // namespace plait::ir
