#pragma once

#include "ir/rewrite.h"
#include "ir/statement.h"
#include "loops/kernels/sweep.h"

namespace plait::loops {

/// Spells out strides: an `Element` becomes a `Fetch` from the array underneath any views, and a view a
/// `Strided`.
///
/// What is known only at run time but decides how a loop can be vectorised is wrapped in `Speculate`: whether
/// a stride is that of consecutive elements, and whether an operand is being broadcast.
class Addresses {
 public:
  /// Requires: the loops form.
  explicit Addresses(const ir::Function& function);
  Addresses(const Addresses&) = delete;
  Addresses& operator=(const Addresses&) = delete;
  ~Addresses() = default;

  [[nodiscard]] ir::Rewriter& rewriter() { return rewrite_; }
  Sweep sweep(const ir::Nest& nest);
  /// The `Fetch` of the place that is written.
  ir::Value place(const ir::Write& write);
  /// Whether an `Element` moves to the next one in memory at each step of `index`, if every guess is right.
  bool may_be_consecutive(ir::Value read, ir::Value index);

 private:
  struct Layout {
    ir::Value root;
    ir::Value offset;
    ir::Values strides;
  };

  ir::Value spell(ir::Value value);
  Layout layout_of(ir::Value array);
  ir::Value offset_of(const Layout& layout, std::span<const ir::Value> subscripts, ir::DType dtype);

  const ir::Function& function_;
  ir::ValueMap<ir::Values> allocated_strides_;
  ir::Rewriter rewrite_;
};

}  // namespace plait::loops
