#include "loops/kernels/strides.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"

namespace plait::loops {
namespace {

using namespace ir;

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

Values adjacent_from(Value first, const Values& accesses) {
  Values run{first};
  while (std::ssize(run) < kSmallExtent && !is_complex(first.dtype())) {
    const Value next =
        first.pool().make(Op::Fetch, first->type, {first[0], run.back()[1] + size_of(first.dtype())});
    if (!contains(accesses, next)) break;
    run.push_back(next);
  }
  return run;
}

std::vector<Values> interleaved_sets(const Values& accesses, const std::function<Wide(Value)>& step_of) {
  std::vector<Values> sets;
  for (const Value first : accesses) {
    const Wide step = step_of(first);
    const int size = size_of(first.dtype());
    if (step <= size || step > Wide{kSmallExtent} * size || step % size != 0) continue;
    Values run = adjacent_from(first, accesses);
    if (std::ssize(run) < step / size) continue;
    run.resize(static_cast<std::size_t>(step / size));
    const auto overlaps = [&](const Values& set) {
      return std::ranges::find_first_of(set, run) != set.end();
    };
    if (std::ranges::none_of(sets, overlaps)) sets.push_back(run);
  }
  return sets;
}

Strides strides_along(const Values& accesses, Value index) {
  const auto step_of = [&](Value access) { return step_along(access[1], index).value_or(0); };
  Values interleaved;
  for (const Values& set : interleaved_sets(accesses, step_of)) interleaved = concatenate(interleaved, set);
  Strides found;
  for (const Value access : accesses) {
    const auto step = step_along(access[1], index);
    if (step == 0) continue;
    const int size = size_of(access.dtype());
    ++(step == size || step == -size || contains(interleaved, access) ? found.consecutive : found.scattered);
  }
  return found;
}

}  // namespace plait::loops
