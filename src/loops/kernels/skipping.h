// Passing over the points that a mask leaves out. Masks tend to come in runs, so whole vectors have none.
#pragma once

#include "loops/kernels/sweep.h"

namespace plait::loops {

struct Skipping {
  /// A condition without which a point would store back what it read and add nothing to any fold.
  ir::Value mask;
  int group = 0;         ///< If not zero, so many points are tested at once.
  bool vectors = false;  ///< Whether a vector is skipped by itself, and not only with its group.
};

/// For the innermost loop, in vectors of `lanes`.
Skipping plan_skipping(const Sweep& sweep, int lanes);

/// A mask that varies along the innermost loop, and without which a point does nothing; if there is one.
ir::Value governing_mask(const Sweep& sweep);

}  // namespace plait::loops
