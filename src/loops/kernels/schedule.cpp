#include "loops/kernels/schedule.h"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.h"
#include "loops/kernels/lanes.h"
#include "loops/kernels/stop_searches.h"
#include "loops/kernels/vector_plan.h"
#include "support/restore.h"

namespace plait::loops {
namespace {

using namespace ir;
using States = Scheduler::States;

/// How many points a search visits before it first looks at what it has found: some whole vectors.
constexpr int kFirstSearched = 256;

/// How many values each lane of a pairwise sum adds in a row: as many as in NumPy.
constexpr int kPairwiseRun = 16;
static_assert(kShortReduction <= kPairwiseRun);

int lanes_of(const Sweep& sweep) {
  int lanes = 1;
  for (const Value value : sweep.expressions()) lanes = std::max(lanes, value->type.lanes);
  return lanes;
}

bool needs_compensation(const Sweep& sweep) {
  return std::ranges::any_of(
      sweep.folds, [](const auto& fold) { return fold.accumulator.reduction == Reduction::PairwiseSum; });
}

bool only_searches(const Sweep& sweep) {
  return sweep.effects.empty() && lanes_of(sweep) == 1 &&
         std::ranges::all_of(sweep.folds, is_search, &Sweep::Fold::accumulator);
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

}  // namespace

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

std::vector<JointReductions> join_reductions(const Values& reductions) {
  std::vector<JointReductions> sets;
  for (const Value total : reductions) {
    const std::span indices = reduced_indices(total);
    auto set = std::ranges::find_if(sets, [&](const JointReductions& known) {
      return known.members.front()->type.lanes == total->type.lanes &&
             extents_of(known.sweep.indices) == extents_of(indices);
    });
    if (set == sets.end()) set = sets.insert(set, {{.indices = concatenate({}, indices)}});
    const auto aligned = [&](Value value) { return substitute(value, indices, set->sweep.indices); };
    const Accumulator accumulator = Accumulator::of(total);
    set->sweep.folds.push_back({is_short_reduction(total) ? accumulator.for_short_runs() : accumulator,
                                aligned(total[0]), aligned(total[1])});
    if (keeps_order(accumulator)) set->sweep.serial = set->sweep.indices;
    set->members.push_back(total);
  }
  return sets;
}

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
  if (unsettled.indices.empty()) return run_point(unsettled, states);
  const Sweep sweep = carries_through_memory(unsettled) ? unsettled : settle(unsettled);
  if (sweep.indices.size() == 1) {
    if (handovers_in(sweep).empty()) return run_in_pieces(sweep, states);
    run_recurrence(sweep);
    return states;
  }
  if (const auto plan = plan_abreast(sweep, vector_bytes_)) {
    run_abreast(sweep, *plan);
    return states;
  }
  const Share loop = bounds_of(sweep.indices.front());
  return carry(loop.end - loop.begin, states, [&](Value counter, const States& state) {
    return descend(sweep.at(loop.index, loop.begin + counter), state);
  });
}

void Scheduler::run_abreast(const Sweep& sweep, const Abreast& plan) {
  const Share rows = bounds_of(plan.row);
  const Restore scalar(vector_bytes_, 0);
  const Value groups = (rows.end - rows.begin + (plan.lanes - 1)) / plan.lanes;
  writer_.repeat(groups, {}, [&](Value group, const Values& /*none*/) {
    run_recurrence(padded(sweep, plan.row, rows.begin + group * plan.lanes, rows.end, plan.lanes));
    return Values();
  });
}

/// What one trip writes and the next reads stays in a register.
void Scheduler::run_recurrence(const Sweep& sweep) {
  const Value index = sweep.indices.front();
  const std::vector<Handover> handovers = handovers_in(sweep);
  Values first;
  for (const Handover& handover : handovers) {
    first.push_back(evaluate(substitute(handover.read, index, pool_.integer(0))));
  }
  writer_.repeat(index[0], first, [&](Value counter, const Values& handed) {
    Rewriter hand;
    for (std::size_t k = 0; k < handed.size(); ++k) hand.replace(handovers[k].read, handed[k]);
    const Sweep point = settle(sweep.rewritten(hand, /*keep_places=*/true).at(index, counter));
    store(writer_, point.effects);
    Values next;
    for (const Handover& handover : handovers) next.push_back(point.effects[handover.effect].value);
    return next;
  });
}

/// The innermost loop goes in pieces: from cut to cut, and short enough to be summed without compensation.
/// Those of a search double in length, until its answer is known.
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
  const bool searches = only_searches(sweep) && !(loop.index[0] <= kFirstSearched).equals(1);
  if (all_cuts.empty() && !needs_compensation(sweep) && !searches)
    return add_piece(states, loop.begin, loop.end);

  const auto unfinished = [&](const Values& state) {
    Value is_open = pool_.boolean(!searches);
    for (std::size_t k = 0; searches && k < sweep.folds.size(); ++k) {
      is_open = is_open | eq(state[k], sweep.folds[k].accumulator.identity(pool_)[0]);
    }
    return is_open & (state.back() < loop.end);
  };
  const auto step = [&](const Values& state) {
    const Value begin = state.back();
    Value end =
        needs_compensation(sweep) ? min(loop.end, begin + kPairwiseRun * plan.widths.front()) : loop.end;
    if (searches) end = min(end, begin + (begin - loop.begin) + kFirstSearched);
    for (const Cut& cut : all_cuts) end = select(begin < cut.point, min(end, cut.point), end);
    return concatenate(flatten(add_piece(regroup(state, states), begin, end)), {&end, 1});
  };
  return regroup(writer_.repeat_while(concatenate(flatten(states), {&loop.begin, 1}), unfinished, step),
                 states);
}

States Scheduler::run_piece(const Sweep& sweep, const std::vector<int>& widths, Value begin, Value end) {
  States totals = identities(sweep, lanes_of(sweep));
  for (std::size_t step = 0; step < widths.size(); ++step) {
    const int width = widths[step];
    const bool is_padded = width > 1 && step + 1 == widths.size();
    const Value points = end - begin + (is_padded ? width - 1 : 0);
    const Value trips = points >> std::countr_zero(static_cast<unsigned>(width));
    const bool may_skip = step == 0 && has_vectors_;
    const Run run{begin, trips, width, may_skip ? plan_skipping(sweep, width) : Skipping(),
                  is_padded ? end : Value()};
    if (width == 1 || sweep.folds.empty()) {
      totals = run_vectors(sweep, run, totals);
    } else {
      const auto add_vectors = [&] {
        States sums = run_vectors(sweep, run, identities(sweep, width));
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

States Scheduler::run_vectors(const Sweep& sweep, const Run& run, const States& initial) {
  if (run.skipping.group > 0) return run_groups(sweep, run, initial);
  const Value index = sweep.indices.front();
  return carry(run.trips, initial, [&](Value counter, const States& states) {
    const Value first = run.begin + counter * run.width;
    if (run.end) return run_point(padded(sweep, index, first, run.end, run.width), states);
    const Value points = first + lane_numbers(pool_, run.width);
    const Sweep point = sweep.at(index, points);
    if (!run.skipping.vectors) return run_point(point, states);
    const Value mask = substitute(run.skipping.mask, index, points);
    Rewriter known;
    known.replace(mask, evaluate(mask));
    const auto run_selected = [&] { return run_point(point.rewritten(known, /*keep_places=*/true), states); };
    return only_if(any_lane(known(mask)), run_selected, states);
  });
}

/// Each group of points is tested at once, which leaves a bit for each of its vectors that is to be run.
States Scheduler::run_groups(const Sweep& sweep, const Run& run, const States& initial) {
  const Value index = sweep.indices.front();
  const int vectors = run.skipping.group / run.width;
  return carry((run.trips + (vectors - 1)) / vectors, initial, [&](Value group, const States& states) {
    const Value first = run.begin + group * run.skipping.group;
    const Value count = min(run.trips - group * vectors, vectors);
    const auto all = [&] { return Values{(1 << count) - 1}; };
    const auto test = [&] {
      const Value mask =
          evaluate(substitute(run.skipping.mask, index, first + lane_numbers(pool_, run.skipping.group)));
      const auto some = [&] { return run.skipping.vectors ? Values{bits_of_runs(mask, run.width)} : all(); };
      return writer_.either(any_lane(mask), some, [&] { return Values{pool_.integer(0)}; });
    };
    const auto run_lowest = [&](const Values& state) {
      const Value bits = state.back();
      const Value skipped = apply(Op::CountBits, ~bits & (bits - 1)) & (vectors - 1);
      const Sweep point = sweep.at(index, first + skipped * run.width + lane_numbers(pool_, run.width));
      return concatenate(flatten(run_point(point, regroup(state, states))), Values{bits & (bits - 1)});
    };
    const Values start = concatenate(flatten(states), writer_.either(eq(count, vectors), test, all));
    const auto any_left = [](const Values& state) { return ne(state.back(), 0); };
    return regroup(writer_.repeat_while(start, any_left, run_lowest), states);
  });
}

States Scheduler::run_point(const Sweep& point, const States& states) {
  const Sweep settled = settle(point);
  store(writer_, settled.effects);
  States next;
  for (const auto& [accumulator, value, position] : settled.folds) {
    next.push_back(accumulator.extend(states[next.size()], accumulator.single(value, position)));
  }
  return next;
}

ValueMap<Value> Scheduler::run_reductions(const Values& expressions) {
  Values ready;
  walk(expressions, [&](Value value) {
    if (value.is(Op::Reduce) && value->indices.empty()) ready.push_back(value);
    return value->reads && !value.is(Op::Reduce);
  });
  ValueMap<Value> totals;
  for (const auto& [together, members] : join_reductions(ready)) {
    // Within lanes there is no second level of vectors.
    const Restore scalar(vector_bytes_, members.front()->type.lanes > 1 ? 0 : vector_bytes_);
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
  Rewriter read(keep, finish);
  for (const auto& [place, value] : load_interleaved(writer_, expressions)) read.replace(place, value);
  return read;
}

Value Scheduler::evaluate(Value value) { return reader({value})(value); }

Sweep Scheduler::settle(const Sweep& sweep) {
  Rewriter read = reader(sweep.expressions());
  return sweep.rewritten(read, /*keep_places=*/true);
}

}  // namespace plait::loops
