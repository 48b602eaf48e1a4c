#include "loops/vector_plan.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Below this cost a reduction is bound by the latency of its accumulator, so it gets several.
constexpr int kLatencyBoundCost = 16;
constexpr int kAccumulators = 4;
/// LLVM takes a longer vector of bools apart, lane by lane, at every trip of a loop that carries it.
constexpr int kMaxLanes = 32;
/// About the cost of assembling a vector from single elements.
constexpr int kGatherCost = 4;

/// The slope along `index`, and what is left, of a comparison that is linear in it.
std::optional<std::pair<Wide, LinearForm>> crossing(Value condition, Value index) {
  if (!condition.is(Op::Less) || condition->reads) return std::nullopt;
  auto rest = difference(condition[0], condition[1]);
  const Wide slope = rest ? rest->coefficient(index) : 0;
  if (!rest || (slope != 1 && slope != -1)) return std::nullopt;
  rest->add({{{index, 1}}}, -slope);
  const bool invariant =
      std::ranges::none_of(rest->terms, [&](const auto& term) { return depends_on(term.atom, index); });
  return invariant ? std::optional(std::pair(slope, *rest)) : std::nullopt;
}

bool is_piecewise_constant(Value atom, Value index) {
  bool constant = true;
  walk({&atom, 1}, [&](Value part) {
    constant &= part != index;
    return depends_on(part, index) && !crossing(part, index);
  });
  return constant;
}

struct Strides {
  int consecutive = 0;
  int scattered = 0;
};

Strides strides_along(const Values& accesses, Value index) {
  Strides found;
  for (const Value access : accesses) {
    const auto step = step_along(access[1], index);
    if (step == 0) continue;
    ++(step == size_of(access.dtype()) || step == -size_of(access.dtype()) ? found.consecutive
                                                                           : found.scattered);
  }
  return found;
}

Values reductions_along(const Values& expressions, Value index) {
  Values found;
  walk(expressions, [&](Value value) {
    if (value.is(Op::Reduce) && depends_on(value, index)) found.push_back(value);
    return value->reads && !value.is(Op::Reduce);
  });
  return found;
}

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

}  // namespace

std::optional<Wide> step_along(Value offset, Value index) {
  const LinearForm form = LinearForm::of(offset);
  for (const auto& term : form.terms) {
    if (term.atom != index && !is_piecewise_constant(term.atom, index)) return std::nullopt;
  }
  return form.coefficient(index);
}

std::vector<Cut> cuts(const Sweep& sweep, Value index) {
  Values offsets;
  for (const Value access : reads_in(sweep.expressions())) offsets.push_back(access[1]);
  std::vector<Cut> found;
  walk(offsets, [&](Value part) {
    const auto line = part->indices == Values{index} ? crossing(part, index) : std::nullopt;
    if (const Value rest = line ? line->second.build(index.pool()) : Value()) {
      found.push_back({part, line->first == 1 ? -rest : rest + 1});
    }
    return depends_on(part, index);
  });
  return found;
}

VectorPlan plan_vectors(const Sweep& sweep, int vector_bytes) {
  const Value index = sweep.indices.back();
  if (vector_bytes == 0 || (contains(sweep.serial, index) && !sweep.reads_ahead) || is_small(index))
    return {};
  const Values expressions = sweep.expressions();
  const int lanes = vector_bytes / widest_element(expressions, index);
  const Values reductions = reductions_along(expressions, index);

  int cost = cost_of(expressions);
  int scattered = 0;
  if (reductions.empty()) {
    const Strides strides = strides_along(reads_in(expressions), index);
    scattered = strides.scattered;
    if (scattered * kGatherCost > cost + strides.consecutive) return {};
  } else {
    int scattered_within = 0;
    for (const Value total : reductions) {
      const Value innermost = reduced_indices(total).back();
      Values accesses = reads_in({&total, 1});
      std::erase_if(accesses, [&](Value access) { return !depends_on(access, innermost); });
      scattered += strides_along(accesses, index).scattered;
      scattered_within += strides_along(accesses, innermost).scattered;
      cost -= info(Op::Reduce).cost;
    }
    if (scattered >= scattered_within) return {};
  }
  const bool accumulates = !sweep.folds.empty() || !reductions.empty();
  if (accumulates && scattered == 0 && cost <= kLatencyBoundCost && lanes < kMaxLanes) {
    return {{std::min(kAccumulators * lanes, kMaxLanes), lanes, 1}};
  }
  return {{lanes, 1}};
}

}  // namespace plait::loops
