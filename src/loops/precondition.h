// What must hold before a loop for the checks in it to pass at every trip.
#pragma once

#include <optional>

#include "ir/aliases.h"
#include "ir/linear.h"
#include "ir/rewrite.h"

namespace plait::loops {

/// A bool to be evaluated before a loop. A faster copy of the loop runs if it holds, and otherwise the loop
/// itself, with all its checks. So nothing here need be true of a correct program; it only pays if it is.
class Precondition {
 public:
  /// `inner` has the counters and the variables that the loop defines.
  Precondition(ir::Pool& pool, ir::ValueSet inner) : pool_(pool), inner_(std::move(inner)) {}

  [[nodiscard]] ir::Value condition() const { return condition_; }
  /// Whether it has one value before the loop and throughout it.
  [[nodiscard]] bool is_invariant(ir::Value value);

  /// Strengthens the precondition so that it implies `wanted` at every value of the counters and indices.
  /// False, with nothing changed, if that cannot be put in terms of invariants, or would never hold.
  bool ensure(ir::Value wanted);
  /// The same for two different arrays that exist before the loop, to have no element in common.
  bool ensure_apart(ir::Value a, ir::Value b, const ir::Function& function, const ir::Aliases& aliases);
  /// `value`, with the subscripts in it ensured not to be negative, and so not to count from the end.
  ir::Value without_wrapping(ir::Value value);

 private:
  enum class End : std::uint8_t { Low, High };

  /// An invariant bool that implies `wanted`, or nothing.
  ir::Value sufficient_for(ir::Value wanted);
  /// The same for `a + gap <= b`.
  ir::Value at_most(ir::Value a, ir::Value b, int gap = 0);
  ir::Value within(ir::Value value, ir::Wide limit);
  /// An invariant bound, or nothing. It is one only if `premises_` holds, which this adds to.
  ir::Value bound(ir::LinearForm form, End end);
  ir::Value bound(ir::Value value, End end) { return bound(ir::LinearForm::of(value), end); }
  ir::Value bound_of_atom(ir::Value atom, End end);

  ir::Pool& pool_;
  ir::ValueSet inner_;
  ir::ValueMap<bool> invariant_;
  ir::Value condition_ = pool_.boolean(true);
  ir::Value premises_;
  int budget_ = 0;
};

}  // namespace plait::loops
