// The part of an array that a nest writes, when that is all of it but a thin rim.
#pragma once

#include <optional>
#include <vector>

#include "ir/facts.h"
#include "ir/statement.h"

namespace plait::loops {

/// A box within an array, such as `u[1:-1, 1:-1]`.
class Window {
 public:
  /// What a write covers of an array of this shape, if it is such a box. `facts` hold at the nest.
  static std::optional<Window> of(const ir::Nest& nest, const ir::Write& write, const ir::Values& shape,
                                  const ir::Facts& facts);

  [[nodiscard]] bool is_whole() const { return extents_ == shape_; }
  /// Whether it lies within the array by the facts alone, and not just because the nest is reached.
  [[nodiscard]] bool is_within_bounds() const;
  /// The axes, in the order of the nest's loops.
  [[nodiscard]] const ir::AxisOrder& order() const { return order_; }

  /// Loops, and the point of the array that they are at.
  struct Region {
    ir::Values indices;
    ir::Values point;
  };
  [[nodiscard]] Region inside() const;
  /// Between them, these have each point outside the window once.
  [[nodiscard]] std::vector<Region> rim() const;

 private:
  // By axis.
  ir::Values shape_;
  ir::Values starts_;
  ir::Values extents_;
  ir::AxisOrder order_;
};

}  // namespace plait::loops
