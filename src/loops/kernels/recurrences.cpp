#include "loops/kernels/recurrences.h"

#include <algorithm>
#include <utility>

#include "ir/arithmetic.h"
#include "loops/kernels/vector_plan.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Enough rows to hide the latency of a division, and few enough for their addresses to stay in registers.
constexpr int kRowsAbreast = 8;

}  // namespace

std::vector<Handover> handovers_in(const Sweep& sweep) {
  const Value index = sweep.indices.front();
  if (!contains(sweep.serial, index) || !sweep.folds.empty()) return {};
  Values values;
  for (const Sweep::Effect& effect : sweep.effects) values.push_back(effect.value);
  std::vector<Handover> found;
  for (const Value read : reads_in(values)) {
    const auto writes_array = [&](const Sweep::Effect& effect) { return effect.place[0] == read[0]; };
    if (read[1]->reads || std::ranges::count_if(sweep.effects, writes_array) != 1) continue;
    const auto effect = std::ranges::find_if(sweep.effects, writes_array);
    if (substitute(read, index, index + 1) == effect->place) {
      found.push_back({read, static_cast<std::size_t>(effect - sweep.effects.begin())});
    }
  }
  return found;
}

std::optional<Abreast> plan_abreast(const Sweep& sweep, int vector_bytes) {
  if (vector_bytes == 0 || sweep.indices.size() != 2 || !sweep.folds.empty()) return std::nullopt;
  Value row = sweep.indices[0];
  Value along = sweep.indices[1];
  if (contains(sweep.serial, row)) std::swap(row, along);
  if (contains(sweep.serial, row) || !contains(sweep.serial, along) || is_small(row) || is_small(along) ||
      !innermost_reductions(sweep.expressions(), row).empty()) {
    return std::nullopt;
  }
  // One row after another is as good for the cache, so there must be latency to hide.
  if (along == sweep.indices.back() && handovers_in(sweep.at(row, like(row, 0))).empty()) return std::nullopt;
  const Values accesses = reads_in(sweep.expressions());
  if (strides_along(accesses, along).scattered >= strides_along(accesses, row).scattered) return std::nullopt;
  return Abreast{row, along, kRowsAbreast};
}

}  // namespace plait::loops
