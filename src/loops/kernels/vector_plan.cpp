#include "loops/kernels/vector_plan.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "loops/kernels/skipping.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Below this cost a reduction is bound by the latency of its accumulator, so it gets several.
constexpr int kLatencyBoundCost = 16;
constexpr int kAccumulators = 4;
/// About the cost of assembling a vector from single elements.
constexpr int kGatherCost = 4;
/// Above this cost, two vectors at once would be long to compile and short of registers.
constexpr int kMaxWidenedCost = 40;
/// A padded vector is gathered and scattered, which is long to compile for more lanes than these.
constexpr int kMaxPaddedLanes = 8;
/// A term that costs no more than this does little but read.
constexpr int kPlainTermCost = 3;

/// The size of the widest number that varies along the loop, addresses aside.
int widest_element(const Values& expressions, Value index) {
  int widest = 1;
  walk(expressions, [&](Value value) {
    if (!depends_on(value, index)) return false;
    widest = std::max(widest, size_of(real_of(value.dtype())));
    return !value.is(Op::Fetch);
  });
  return widest;
}

/// For a loop with no reduction within it.
VectorPlan plan_along(const Sweep& sweep, int lanes) {
  const Value index = sweep.indices.back();
  const Values expressions = sweep.expressions();
  const int cost = cost_of(expressions);
  const auto [consecutive, scattered] = strides_along(reads_in(expressions), index);
  if (scattered * kGatherCost > cost + consecutive) return {};
  if (!sweep.folds.empty() && scattered == 0 && cost <= kLatencyBoundCost && lanes < kMaxLanes) {
    return {{std::min(kAccumulators * lanes, kMaxLanes), lanes, 1}};
  }
  // Each test of a mask is a branch, and what follows it waits for memory, so it should cover a whole line.
  const bool skips = scattered == 0 && cost <= kMaxWidenedCost && plan_skipping(sweep, lanes).vectors;
  return {{skips ? std::min(2 * lanes, kMaxLanes) : lanes, 1}};
}

/// For a loop with reductions within it, whose lanes would each do a reduction of their own.
VectorPlan plan_across(const Sweep& sweep, const Values& reductions, int lanes) {
  const Value index = sweep.indices.back();
  int scattered = 0;
  int scattered_within = 0;
  Values terms;
  for (const Value total : reductions) {
    const Value innermost = reduced_indices(total).back();
    Values accesses = reads_in({&total, 1});
    std::erase_if(accesses, [&](Value access) { return !depends_on(access, innermost); });
    scattered += strides_along(accesses, index).scattered;
    scattered_within += strides_along(accesses, innermost).scattered;
    terms.push_back(total[0]);
  }
  if (scattered >= scattered_within && !std::ranges::all_of(reductions, is_short_reduction)) return {};
  const int cost = cost_of(terms);
  if (scattered > 0 || cost > kLatencyBoundCost || lanes >= kMaxLanes) return {{lanes, 1}};
  VectorPlan plan{{std::min(kAccumulators * lanes, kMaxLanes), lanes, 1}};
  // Down the columns of a narrow matrix each vector is a pass over all the rows, so the fewer the better.
  const bool goes_down = cost <= kPlainTermCost && !is_short_reduction(reductions.front());
  if (goes_down && plan.widths.front() > 2 * lanes) plan.widths.insert(plan.widths.begin() + 1, 2 * lanes);
  return plan;
}

}  // namespace

Values innermost_reductions(std::span<const Value> expressions, Value index) {
  Values found;
  walk(expressions, [&](Value value) {
    if (!value.is(Op::Reduce)) return value->reads;
    if (!depends_on(value, index)) return false;
    const Values inner = innermost_reductions(std::span(value->operands).first(1), index);
    found = concatenate(found, inner.empty() ? Values{value} : inner);
    return false;
  });
  return found;
}

bool is_short_reduction(Value total) {
  Wide terms = 1;
  for (const Value index : reduced_indices(total)) {
    terms = std::min<Wide>(terms * index[0]->range.high, kMaxExtent);
  }
  return terms <= kShortReduction;
}

bool calls_vector_math(const Sweep& sweep) {
  bool some = false;
  bool only = true;
  walk(sweep.expressions(), [&](Value value) {
    if (!value.is(Op::Call)) return true;
    const auto function = static_cast<MathFunction>(value->payload);
    some = true;
    only &= info(function).vectorized && (is_float(value.dtype()) || function == MathFunction::Exp);
    return only;
  });
  return some && only;
}

VectorPlan plan_vectors(const Sweep& sweep, int vector_bytes) {
  const Value index = sweep.indices.back();
  const bool is_in_order = contains(sweep.serial, index) && !sweep.reads_ahead;
  if (vector_bytes == 0 || is_in_order || is_small(index)) return {};
  const Values expressions = sweep.expressions();
  const int lanes = vector_bytes / widest_element(expressions, index);
  const Values reductions = innermost_reductions(expressions, index);
  VectorPlan plan = reductions.empty() ? plan_along(sweep, lanes) : plan_across(sweep, reductions, lanes);
  // A call takes as long for one point as for a vector, so the rest is padded. But a complex product has no
  // value to pad with: a factor of one makes NaN of an infinity.
  const auto is_real = [](const Sweep::Fold& fold) { return !is_complex(fold.value.dtype()); };
  if (plan.is_vectorized() && calls_vector_math(sweep) && std::ranges::all_of(sweep.folds, is_real)) {
    plan.widths.back() = std::min(lanes, kMaxPaddedLanes);
  }
  return plan;
}

}  // namespace plait::loops
