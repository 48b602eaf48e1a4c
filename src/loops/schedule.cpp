#include "loops/schedule.h"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.h"
#include "loops/lanes.h"
#include "loops/vector_plan.h"
#include "support/restore.h"

namespace plait::loops {
namespace {

using namespace ir;
using States = Scheduler::States;

/// How many values each lane of a pairwise sum adds in a row: as many as in NumPy.
constexpr int kPairwiseRun = 16;
/// The least work that is worth a test for whether any lane needs it.
constexpr int kMinSkippedCost = 12;

Values flatten(const States& states) {
  Values flat;
  for (const Values& state : states) flat = concatenate(std::move(flat), state);
  return flat;
}

States regroup(std::span<const Value> flat, States shape) {
  auto next = flat.begin();
  for (Values& state : shape) {
    for (Value& part : state) part = *next++;
  }
  return shape;
}

int lanes_of(const Sweep& sweep) {
  int lanes = 1;
  for (const Value value : sweep.expressions()) lanes = std::max(lanes, value->type.lanes);
  return lanes;
}

bool needs_compensation(const Sweep& sweep) {
  return std::ranges::any_of(
      sweep.folds, [](const auto& fold) { return fold.accumulator.reduction == Reduction::PairwiseSum; });
}

/// Whether a read may see what an earlier trip of a loop that is still to be opened has written.
bool carries_through_memory(const Sweep& sweep) {
  if (std::ranges::none_of(sweep.serial, [&](Value index) { return contains(sweep.indices, index); })) {
    return false;
  }
  Values values;
  for (const Sweep::Effect& effect : sweep.effects) values.push_back(effect.value);
  return std::ranges::any_of(reads_in(values), [&](Value read) {
    return std::ranges::any_of(sweep.effects,
                               [&](const Sweep::Effect& effect) { return effect.place[0] == read[0]; });
  });
}

/// A condition without which a point would store back what it read and add nothing to any fold.
Value governing_mask(const Sweep& point) {
  Values candidates;
  for (const Value value : point.expressions()) {
    if (value.is(Op::Select) && value[0]->reads) candidates.push_back(value[0]);
  }
  const auto found = std::ranges::find_if(candidates, [&](Value mask) {
    Rewriter unselected;
    unselected.replace(mask, mask.pool().boolean(false));
    const Sweep idle = point.rewritten(unselected);
    const auto adds_nothing = [&](const Sweep::Fold& fold) {
      return fold.value == fold.accumulator.identity(mask.pool())[0];
    };
    return std::ranges::all_of(idle.effects,
                               [](const Sweep::Effect& effect) { return effect.value == effect.place; }) &&
           std::ranges::all_of(idle.folds, adds_nothing);
  });
  if (found == candidates.end()) return {};
  // A branch that the data decides costs as much as a good deal of arithmetic.
  return cost_of(point.expressions()) - cost_of({&*found, 1}) >= kMinSkippedCost ? *found : Value();
}

}  // namespace

Scheduler::Share Scheduler::bounds_of(Value index) const {
  return index == share_.index ? share_ : Share{index, pool_.integer(0), index[0]};
}

States Scheduler::identities(const Sweep& sweep, int lanes) const {
  States states;
  for (const Sweep::Fold& fold : sweep.folds) {
    for (Value& part : states.emplace_back(fold.accumulator.identity(pool_))) {
      part = repeat_in_lanes(part, lanes);
    }
  }
  return states;
}

States Scheduler::carry(Value trips, const States& initial,
                        const std::function<States(Value, const States&)>& step) {
  const auto flat_step = [&](Value counter, const Values& state) {
    return flatten(step(counter, regroup(state, initial)));
  };
  return regroup(writer_.repeat(trips, flatten(initial), flat_step), initial);
}

States Scheduler::only_if(Value condition, const std::function<States()>& then, const States& otherwise) {
  return regroup(writer_.either(
                     condition, [&] { return flatten(then()); }, [&] { return flatten(otherwise); }),
                 otherwise);
}

States Scheduler::run(const Sweep& sweep) {
  // What is hoisted out of an empty loop might be out of bounds.
  Value has_points = pool_.boolean(true);
  for (const Value index : sweep.indices) {
    has_points = has_points & (bounds_of(index).begin < bounds_of(index).end);
  }
  const States none = identities(sweep, lanes_of(sweep));
  return only_if(has_points, [&] { return descend(sweep, none); }, none);
}

States Scheduler::descend(const Sweep& unsettled, const States& states) {
  if (unsettled.indices.empty()) return run_point(unsettled, states, 1);
  const Sweep sweep = carries_through_memory(unsettled) ? unsettled : settle(unsettled);
  if (sweep.indices.size() == 1) return run_in_pieces(sweep, states);
  const Share loop = bounds_of(sweep.indices.front());
  return carry(loop.end - loop.begin, states, [&](Value counter, const States& state) {
    return descend(sweep.at(loop.index, loop.begin + counter), state);
  });
}

/// The innermost loop goes in pieces: from cut to cut, and short enough to be summed without compensation.
States Scheduler::run_in_pieces(const Sweep& sweep, const States& states) {
  const Share loop = bounds_of(sweep.indices.front());
  const VectorPlan plan = plan_vectors(sweep, vector_bytes_);
  const std::vector<Cut> all_cuts = plan.is_vectorized() ? cuts(sweep, loop.index) : std::vector<Cut>();
  // The points left over must reduce in the same order as those in vectors: which is which depends on the
  // threads.
  const Restore nested(vector_bytes_, plan.is_vectorized() ? 0 : vector_bytes_);

  const auto add_piece = [&](States totals, Value begin, Value end) {
    Rewriter decide;
    for (const Cut& cut : all_cuts) {
      decide.replace(cut.condition, substitute(cut.condition, loop.index, begin));
    }
    Sweep piece = sweep.rewritten(decide);
    for (Sweep::Fold& fold : piece.folds) fold.accumulator = fold.accumulator.for_short_runs();
    const States parts = run_piece(piece, plan.widths, begin, end);
    for (std::size_t k = 0; k < totals.size(); ++k) {
      const Accumulator& accumulator = sweep.folds[k].accumulator;
      totals[k] = accumulator.combine(totals[k], accumulator.single(parts[k].front(), parts[k].back()));
    }
    return totals;
  };
  if (all_cuts.empty() && !needs_compensation(sweep)) return add_piece(states, loop.begin, loop.end);

  const auto unfinished = [&](const Values& state) { return state.back() < loop.end; };
  const auto step = [&](const Values& state) {
    const Value begin = state.back();
    Value end =
        needs_compensation(sweep) ? min(loop.end, begin + kPairwiseRun * plan.widths.front()) : loop.end;
    for (const Cut& cut : all_cuts) end = select(begin < cut.point, min(end, cut.point), end);
    return concatenate(flatten(add_piece(regroup(state, states), begin, end)), {&end, 1});
  };
  return regroup(writer_.repeat_while(concatenate(flatten(states), {&loop.begin, 1}), unfinished, step),
                 states);
}

States Scheduler::run_piece(const Sweep& sweep, const std::vector<int>& widths, Value begin, Value end) {
  const Value index = sweep.indices.front();
  States totals = identities(sweep, lanes_of(sweep));
  for (const int width : widths) {
    const Value trips = (end - begin) >> std::countr_zero(static_cast<unsigned>(width));
    const auto step = [&](Value counter, const States& states) {
      return run_point(sweep.at(index, begin + counter * width + lane_numbers(pool_, width)), states, width);
    };
    if (width == 1 || sweep.folds.empty()) {
      totals = carry(trips, totals, step);
    } else {
      const auto add_vectors = [&] {
        States sums = carry(trips, identities(sweep, width), step);
        for (std::size_t k = 0; k < sums.size(); ++k) {
          const Accumulator& accumulator = sweep.folds[k].accumulator;
          sums[k] = accumulator.combine(totals[k], combine_lanes(accumulator, sums[k]));
        }
        return sums;
      };
      totals = only_if(trips > 0, add_vectors, totals);
    }
    begin = begin + trips * width;
  }
  return totals;
}

States Scheduler::run_point(const Sweep& point, const States& states, int lanes) {
  const auto run_all = [&](const Sweep& unsettled) {
    const Sweep settled = settle(unsettled);
    for (const auto& [place, value] : settled.effects) store(writer_, place, value);
    States next;
    for (const auto& [accumulator, value, position] : settled.folds) {
      next.push_back(accumulator.extend(states[next.size()], accumulator.single(value, position)));
    }
    return next;
  };
  const Value mask = lanes > 1 ? governing_mask(point) : Value();
  if (!mask) return run_all(point);
  // Masks tend to come in runs, so a vector with nothing selected is worth skipping.
  Rewriter known;
  known.replace(mask, evaluate(mask));
  return only_if(
      any_lane(known(mask)), [&] { return run_all(point.rewritten(known, /*keep_places=*/true)); }, states);
}

ValueMap<Value> Scheduler::run_reductions(const Values& expressions) {
  Values ready;
  walk(expressions, [&](Value value) {
    if (value.is(Op::Reduce) && value->indices.empty()) ready.push_back(value);
    return value->reads && !value.is(Op::Reduce);
  });
  ValueMap<Value> totals;
  for (const Value first : ready) {
    if (totals.contains(first)) continue;
    Sweep together{.indices = concatenate({}, reduced_indices(first))};
    Values members;
    for (const Value other : ready) {
      if (other->type.lanes != first->type.lanes ||
          extents_of(reduced_indices(other)) != extents_of(together.indices)) {
        continue;
      }
      members.push_back(other);
      const auto aligned = [&](Value value) {
        return substitute(value, reduced_indices(other), together.indices);
      };
      together.folds.push_back({Accumulator::of(other), aligned(other[0]), aligned(other[1])});
    }
    // Within lanes there is no second level of vectors.
    const Restore scalar(vector_bytes_, first->type.lanes > 1 ? 0 : vector_bytes_);
    const States states = run(together);
    for (std::size_t k = 0; k < members.size(); ++k) {
      totals[members[k]] = together.folds[k].accumulator.result(states[k]);
    }
  }
  return totals;
}

Rewriter Scheduler::reader(const Values& expressions) {
  const auto keep = [totals = run_reductions(expressions)](Value value) {
    if (value.is(Op::Reduce)) return value->indices.empty() ? totals.at(value) : value;
    return value->reads ? Value() : value;
  };
  const auto finish = [this](Value value) {
    return value.is(Op::Fetch) && value->indices.empty() ? load(writer_, value) : value;
  };
  return Rewriter(keep, finish);
}

Value Scheduler::evaluate(Value value) { return reader({value})(value); }

Sweep Scheduler::settle(const Sweep& sweep) {
  Rewriter read = reader(sweep.expressions());
  return sweep.rewritten(read, /*keep_places=*/true);
}

}  // namespace plait::loops
