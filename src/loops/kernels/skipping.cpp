#include "loops/kernels/skipping.h"

#include <algorithm>

#include "loops/kernels/strides.h"
#include "loops/kernels/vector_plan.h"

namespace plait::loops {
namespace {

using namespace ir;

/// The least work that is worth a test for whether any lane needs it: a branch that the data decides costs as
/// much as a good deal of arithmetic.
constexpr int kMinSkippedCost = 12;
/// A mask that costs no more than this may be evaluated twice.
constexpr int kMaxRetestedCost = 6;

}  // namespace

Value governing_mask(const Sweep& sweep) {
  const Value index = sweep.indices.back();
  Values candidates;
  for (const Value value : sweep.expressions()) {
    if (value.is(Op::Select) && value[0]->reads && depends_on(value[0], index)) {
      candidates.push_back(value[0]);
    }
  }
  const auto found = std::ranges::find_if(candidates, [&](Value mask) {
    Rewriter unselected;
    unselected.replace(mask, mask.pool().boolean(false));
    const Sweep idle = sweep.rewritten(unselected);
    const auto adds_nothing = [&](const Sweep::Fold& fold) {
      return fold.value == fold.accumulator.identity(mask.pool())[0];
    };
    return std::ranges::all_of(idle.effects,
                               [](const Sweep::Effect& effect) { return effect.value == effect.place; }) &&
           std::ranges::all_of(idle.folds, adds_nothing);
  });
  return found == candidates.end() ? Value() : *found;
}

Skipping plan_skipping(const Sweep& sweep, int lanes) {
  const Value index = sweep.indices.back();
  const bool is_long = index[0]->range.high > kMaxLanes;
  const Value mask =
      lanes > 1 || (is_long && !contains(sweep.serial, index)) ? governing_mask(sweep) : Value();
  if (!mask) return {};
  const int test = cost_of({&mask, 1});
  const bool is_cheap = test <= kMaxRetestedCost && mask->type.lanes == 1 &&
                        strides_along(reads_in({&mask, 1}), index).scattered == 0;
  // One point at a time, the alternative is a branch that is often mispredicted.
  if (lanes == 1) return is_cheap ? Skipping{mask, kMaxLanes, true} : Skipping();
  const bool is_costly = cost_of(sweep.expressions()) - test >= kMinSkippedCost;
  const bool in_groups = is_cheap && lanes < kMaxLanes && (is_costly || !sweep.effects.empty());
  return {mask, in_groups ? kMaxLanes : 0, is_costly};
}

}  // namespace plait::loops
