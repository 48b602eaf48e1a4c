#include "loops/kernels/sweep.h"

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
  const auto needs_order = [&](const Sweep::Fold& fold) {
    return fold.accumulator.finds_position() || (keeps_order(fold.accumulator) && sweep.indices.size() > 1);
  };
  if (std::ranges::any_of(sweep.folds, needs_order)) return {};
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

/// Whether each index is only multiplied by something invariant, and added.
bool is_affine(Value value) {
  if (value->indices.empty() || value.is(Op::Index)) return true;
  const bool scales = value.is(Op::Multiply) && (value[0]->indices.empty() || value[1]->indices.empty());
  return (scales || value.is(Op::Add)) && is_affine(value[0]) && is_affine(value[1]);
}

/// The offsets and positions, if those are all that use the indices.
std::optional<Values> addresses_in(const Sweep& sweep) {
  Values addresses;
  Values computed;
  for (const auto& [place, value] : sweep.effects) computed.insert(computed.end(), {place, value});
  for (const Sweep::Fold& fold : sweep.folds) {
    computed.push_back(fold.value);
    addresses.push_back(fold.position);
  }
  bool only_addresses = true;
  walk(computed, [&](Value part) {
    only_addresses &= !part.is(Op::Index) && !part.is(Op::Reduce);
    const bool is_direct = part.is(Op::Fetch) && !part[1]->reads;
    if (is_direct) addresses.push_back(part[1]);
    return !is_direct && !part->indices.empty();
  });
  return only_addresses && std::ranges::all_of(addresses, is_affine) ? std::optional(addresses)
                                                                     : std::nullopt;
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

std::optional<Flattened> flatten_loops(const Sweep& sweep) {
  const auto addresses =
      sweep.indices.size() > 1 && sweep.serial.empty() ? addresses_in(sweep) : std::nullopt;
  if (!addresses) return std::nullopt;
  Pool& pool = sweep.indices.front().pool();
  const Values extents = extents_of(sweep.indices);
  Values point(extents.size(), pool.integer(0));

  Value gapless = pool.boolean(true);
  for (const Value address : *addresses) {
    const auto step_along = [&](std::size_t axis) {
      Values next = point;
      next[axis] = pool.integer(1);
      return substitute(address, sweep.indices, next) - substitute(address, sweep.indices, point);
    };
    for (std::size_t axis = 1; axis < extents.size(); ++axis) {
      const Value row = step_along(axis) * extents[axis];
      // An operand that is broadcast is not worth a test.
      if (step_along(axis).equals(0) != step_along(axis - 1).equals(0)) return std::nullopt;
      gapless = gapless & eq(step_along(axis - 1), row);
    }
  }
  if (gapless.equals(0)) return std::nullopt;

  point.back() = pool.index(product(pool, extents));
  Rewriter join;
  join.replace(sweep.indices, point);
  Flattened flat{sweep.rewritten(join), gapless};
  flat.sweep.indices = {point.back()};
  return flat;
}

}  // namespace plait::loops
