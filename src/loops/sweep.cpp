#include "loops/sweep.h"

#include <algorithm>

#include "ir/arithmetic.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Limits on the copies that unrolling makes of one body, and on their cost together.
constexpr int kMaxCopies = 16;
constexpr int kMaxUnrolledCost = 600;

/// The innermost short loops that are worth unrolling, innermost first.
Values short_loops(const Sweep& sweep) {
  // A position is found only if the values come in order.
  if (std::ranges::any_of(sweep.folds,
                          [](const Sweep::Fold& fold) { return fold.accumulator.finds_position(); })) {
    return {};
  }
  const Wide limit = std::clamp(kMaxUnrolledCost / std::max(cost_of(sweep.expressions()), 1), 1, kMaxCopies);
  Values chosen;
  Wide copies = 1;
  for (auto index = sweep.indices.rbegin(); index != sweep.indices.rend(); ++index) {
    const Wide trips = (*index)[0].integer().value_or(0);
    if (trips == 0 || trips > kSmallExtent || copies * trips > limit || contains(sweep.serial, *index)) {
      continue;
    }
    copies *= trips;
    chosen.push_back(*index);
  }
  return chosen;
}

Sweep unroll(const Sweep& sweep, Value index) {
  Sweep all = sweep.at(index, like(index, 0));
  for (Wide trip = 1; !index[0].equals(trip); ++trip) {
    const Sweep next = sweep.at(index, like(index, trip));
    all.effects.insert(all.effects.end(), next.effects.begin(), next.effects.end());
    for (std::size_t k = 0; k < all.folds.size(); ++k) {
      Sweep::Fold& fold = all.folds[k];
      fold.value = fold.accumulator.for_short_runs().combine({fold.value}, {next.folds[k].value})[0];
    }
  }
  return all;
}

Value unroll_reduce(Value total) {
  const Sweep rest = unroll_short_loops(
      {.indices = concatenate({}, reduced_indices(total)), .folds = {Sweep::Fold::of(total)}});
  const auto& [accumulator, value, position] = rest.folds.front();
  if (!rest.indices.empty()) {
    return reduce(accumulator.reduction, rest.indices, value,
                  accumulator.finds_position() ? position : Value());
  }
  // Even so short a sum starts from zero, which turns -0.0 into 0.0.
  return accumulator.for_short_runs().reduction == Reduction::Sum ? value + 0 : value;
}

Value work_of(Pool& pool, std::span<const Value> expressions) {
  Value work = pool.integer(1);
  walk(expressions, [&](Value value) {
    if (!value.is(Op::Reduce)) return value->reads;
    work = work + product(pool, extents_of(reduced_indices(value))) *
                      work_of(pool, std::span(value->operands).first(1));
    return false;
  });
  return work + cost_of(expressions);
}

}  // namespace

Values Sweep::expressions() const {
  Values all;
  for (const auto& [place, value] : effects) all.insert(all.end(), {place, value});
  for (const Fold& fold : folds) all.insert(all.end(), {fold.value, fold.position});
  return all;
}

Sweep Sweep::rewritten(Rewriter& rewrite, bool keep_places) const {
  Sweep result = *this;
  for (auto& [place, value] : result.effects) {
    value = rewrite(value);
    place =
        keep_places ? place.pool().make(Op::Fetch, place->type, rewrite(place->operands)) : rewrite(place);
  }
  for (Fold& fold : result.folds) fold = {fold.accumulator, rewrite(fold.value), rewrite(fold.position)};
  return result;
}

Sweep Sweep::at(Value index, Value value) const {
  Rewriter bind([&](Value part) { return depends_on(part, index) ? Value() : part; });
  bind.replace(index, value);
  Sweep result = rewritten(bind);
  std::erase(result.indices, index);
  return result;
}

Value Sweep::work_per_point(Pool& pool) const { return work_of(pool, expressions()); }

Sweep unroll_short_loops(Sweep sweep) {
  Rewriter reductions([](Value value) {
    if (value.is(Op::Reduce)) return unroll_reduce(value);
    return value->reads ? Value() : value;
  });
  sweep = sweep.rewritten(reductions);
  for (const Value index : short_loops(sweep)) sweep = unroll(sweep, index);
  return sweep;
}

}  // namespace plait::loops
