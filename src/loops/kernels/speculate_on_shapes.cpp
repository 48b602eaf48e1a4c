#include "loops/kernels/speculate_on_shapes.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "loops/kernels/vector_plan.h"

namespace plait::loops {
namespace {

using namespace ir;

void guess_row_lengths(const Sweep& sweep, Rewriter& guess) {
  const Value index = sweep.indices.back();
  const Values accesses = reads_in(sweep.expressions());
  ValueMap<int> row_bytes;
  for (const Value access : accesses) {
    const auto count = static_cast<int>(adjacent_from(access, accesses).size());
    if (count == 1) continue;
    const auto offset_at = [&](int point) { return substitute(access[1], index, like(index, point)); };
    const Value step = offset_at(1) - offset_at(0);
    if (step.is(Op::Stride)) row_bytes[step] = std::max(row_bytes[step], count * size_of(access.dtype()));
  }
  for (const auto& [step, bytes] : row_bytes) {
    guess.replace(step, select(speculate(eq(step, bytes)), bytes, step));
  }
}

bool follows_a_counter(Value extent) {
  bool found = false;
  walk({&extent, 1}, [&](Value part) { return !(found |= part.is(Op::Counter)); });
  return found;
}

void guess_short_reductions(const Sweep& sweep, Rewriter& guess) {
  for (const Value total : innermost_reductions(sweep.expressions(), sweep.indices.back())) {
    const Value index = reduced_indices(total).front();
    const Value extent = index[0];
    if (reduced_indices(total).size() > 1 || is_short_reduction(total) || follows_a_counter(extent)) continue;
    const Value bounded = select(speculate(extent <= kShortReduction), min(extent, kShortReduction), extent);
    guess.replace(index, index.pool().index(bounded));
  }
}

}  // namespace

Sweep speculate_on_shapes(const Sweep& sweep) {
  if (sweep.indices.empty()) return sweep;
  Rewriter guess;
  guess_row_lengths(sweep, guess);
  guess_short_reductions(sweep, guess);
  return sweep.rewritten(guess);
}

}  // namespace plait::loops
