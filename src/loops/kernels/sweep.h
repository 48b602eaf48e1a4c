// A nest on its way to machine form: its accesses are addresses, and its short loops are unrolled.
#pragma once

#include <optional>
#include <vector>

#include "ir/accumulator.h"
#include "ir/rewrite.h"

namespace plait::loops {

struct Sweep {
  struct Effect {
    ir::Value place;  ///< A `Fetch` of what is written.
    ir::Value value;
  };
  /// One running reduction, and what each point adds to it.
  struct Fold {
    ir::Accumulator accumulator;
    ir::Value value;
    ir::Value position;

    static Fold of(ir::Value reduce) { return {ir::Accumulator::of(reduce), reduce[0], reduce[1]}; }
  };

  ir::Values indices;  ///< Outermost first.
  ir::Values serial;
  std::vector<Effect> effects;
  std::vector<Fold> folds;
  bool reads_ahead = false;  ///< Its serial loops may go in vectors: see `only_reads_ahead`.

  /// The places, values and positions.
  [[nodiscard]] ir::Values expressions() const;
  /// Rewrites the expressions, but not the loops. With `keep_places`, only the offsets of the places.
  [[nodiscard]] Sweep rewritten(ir::Rewriter& rewrite, bool keep_places = false) const;
  /// With an index replaced by a value, and its loop gone.
  [[nodiscard]] Sweep at(ir::Value index, ir::Value value) const;
  /// An estimate of the work at one point, reductions within it included, in the units of `OpInfo::cost`.
  [[nodiscard]] ir::Value work_per_point(ir::Pool& pool) const;
};

/// Whether values must be combined one after another, as NumPy does. A product of floats that is taken in
/// parts may overflow in one and vanish in another, and come to NaN where NumPy's is zero.
inline bool keeps_order(const ir::Accumulator& accumulator) {
  return accumulator.reduction == ir::Reduction::Product && is_inexact(accumulator.dtype);
}

/// Unrolls loops and reductions of a small constant extent, such as those over the coordinates in an (n, 3)
/// array. What their points have in common is then one expression, and the loop left innermost is a long one.
Sweep unroll_short_loops(Sweep sweep);

/// A sweep as a single loop, which does the same if `condition` holds at run time.
struct Flattened {
  Sweep sweep;
  ir::Value condition;
};

/// Joins all the loops, if the indices only address memory and the rows of every array may follow without a
/// gap. Short rows then cost nothing, in vectors or in threads.
std::optional<Flattened> flatten_loops(const Sweep& sweep);

}  // namespace plait::loops
