// Int64 expressions as sums of multiples, and what can be proved about them.
//
// Sums are kept in one canonical form, so `(n - 1) - 1` and `n - 2` are the same value. That is how extents
// are seen to be equal, checks to be needless and slices to be disjoint.
#pragma once

#include <optional>
#include <vector>

#include "ir/value.h"

namespace plait::ir {

struct LinearForm {
  struct Term {
    Value atom;
    Wide coefficient;
  };
  std::vector<Term> terms;  ///< Oldest atom first; no coefficient is zero.
  Wide constant = 0;

  static LinearForm of(Value value);

  /// Adds `factor * other`.
  LinearForm& add(const LinearForm& other, Wide factor = 1);
  [[nodiscard]] Wide coefficient(Value atom) const;
  [[nodiscard]] Range range() const;
  /// The canonical expression, or nothing if the form is too large to be worth keeping as one.
  [[nodiscard]] Value build(Pool& pool) const;
};

/// Whether `value` is a sum or a multiple that `LinearForm::of` looks inside.
bool is_linear(Value value);

/// `a - b` in unlimited precision, for int64 expressions. A sum that may have wrapped counts as an atom.
std::optional<LinearForm> difference(Value a, Value b);

/// Whether `a + gap <= b` for every value that the leaves can take. False means "not known".
bool proves_at_most(Value a, Value b, int gap = 0);

inline bool proves_different(Value a, Value b) { return proves_at_most(a, b, 1) || proves_at_most(b, a, 1); }

/// The indices along which two points may have the same subscripts, all of which are within bounds.
Values colliding_indices(std::span<const Value> subscripts, Values indices);

}  // namespace plait::ir
