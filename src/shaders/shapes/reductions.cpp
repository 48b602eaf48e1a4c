// The shapes whose workgroups reduce together.
#include <algorithm>

#include "ir/arithmetic.h"
#include "loops/kernels/schedule.h"
#include "loops/kernels/strides.h"
#include "shaders/shapes/grid.h"
#include "shaders/shapes/shapes.h"

namespace plait::shaders {
namespace {

using namespace ir;
using loops::Scheduler;
using loops::Sweep;
using States = Scheduler::States;
using Folds = std::vector<Sweep::Fold>;

/// Enough to fill any GPU, and few enough for one workgroup to combine.
constexpr int kMostPartials = 1024;
/// The points that an invocation should have before another workgroup is called on.
constexpr int kLeastShare = 8;
/// With fewer points than these, a map would leave much of a GPU idle.
constexpr int kFewRows = 8192;

States identities(Pool& pool, const Folds& folds) {
  States states;
  for (const Sweep::Fold& fold : folds) states.push_back(fold.accumulator.identity(pool));
  return states;
}

/// The work of one workgroup on the states of some folds, whose parts are kept in one list.
class Workgroup {
 public:
  Workgroup(Writer& writer, const Target& target, Invocation& invocation)
      : writer_(writer), pool_(writer.pool()), target_(target), in_(invocation) {}

  /// Runs every point whose number is `first` and a multiple of `step`, and gives the states of the whole
  /// group.
  States reduce(const Sweep& sweep, Value first, Value step) {
    const Grid grid(pool_, parallel_indices(sweep));
    const Value turn = pool_.index(divide_up(grid.count() - first, step));
    Sweep share = grid.at(sweep, narrowed(first + turn * step));
    share.indices.insert(share.indices.begin(), turn);
    return combine_all(sweep.folds, loops::flatten(Scheduler(writer_, 0).run(share)));
  }

  /// Combines the states that `load` gives for the numbers below `count`, in order.
  Values combine_each(const Folds& folds, Value count, const std::function<Values(Value)>& load) {
    return writer_.repeat(
        count, loops::flatten(identities(pool_, folds)),
        [&](Value number, const Values& state) { return combine(folds, state, load(number)); });
  }

  /// First within each subgroup, and then across them. Every invocation gets the result.
  States combine_all(const Folds& folds, Values state) {
    const Value subgroups = target_.shuffles ? in_.subgroups : pool_.integer(in_.group_size);
    // A driver may choose smaller subgroups than it reports, so their size is found from their number.
    if (target_.shuffles) state = combine_lanes(folds, std::move(state), in_.group_size / subgroups);
    Values shared;
    for (const Value part : state) shared.push_back(in_.add_shared(part.dtype(), kMostSubgroups));
    const auto publish = [&] { store_state(shared, target_.shuffles ? in_.subgroup : in_.local, state); };
    writer_.when(target_.shuffles ? eq(in_.lane, 0) : pool_.boolean(true), publish);
    writer_.add(CallOut{{}, kBarrier});
    const Values all =
        combine_each(folds, subgroups, [&](Value number) { return load_state(shared, number); });
    return loops::regroup(all, identities(pool_, folds));
  }

  void store_state(const Values& arrays, Value position, const Values& state) {
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      writer_.add(Store{arrays[k], position * size_of(arrays[k].dtype()), state[k]});
    }
  }

  Values load_state(const Values& arrays, Value position) {
    Values state;
    for (const Value array : arrays) {
      state.push_back(
          writer_.add(Load{pool_.variable({array.dtype()}), array, position * size_of(array.dtype())})
              .result);
    }
    return state;
  }

 private:
  [[nodiscard]] Values combine(const Folds& folds, const Values& a, const Values& b) const {
    const States shape = identities(pool_, folds);
    States first = loops::regroup(a, shape);
    const States second = loops::regroup(b, shape);
    for (std::size_t k = 0; k < folds.size(); ++k)
      first[k] = folds[k].accumulator.combine(first[k], second[k]);
    return loops::flatten(first);
  }

  /// Only the first lane's result is right.
  Values combine_lanes(const Folds& folds, Values state, Value lanes) {
    state.push_back(lanes / 2);
    const auto halve = [&](Values own) {
      const Value distance = own.back();
      own.pop_back();
      Values other;
      for (const Value part : own) other.push_back(shuffled(part, distance));
      return concatenate(combine(folds, own, other), Values{narrowed(distance) / 2});
    };
    state = writer_.repeat_while(state, [](const Values& own) { return own.back() > 0; }, halve);
    state.pop_back();
    return state;
  }

  /// Word by word, since not every device shuffles other sizes.
  Value shuffled(Value value, Value distance) {
    const DType dtype = value.dtype();
    if (is_complex(dtype)) {
      const Value first = shuffled(real(value), distance);
      return complex(first, shuffled(imag(value), distance));
    }
    const auto word = [&](Value bits) {
      const Value result = pool_.variable({DType::UInt32});
      writer_.add(CallOut{{result}, kShuffleDown, {cast(bits, DType::UInt32), distance}});
      return result;
    };
    if (size_of(dtype) < 4) return cast(word(value), dtype);
    if (size_of(dtype) == 4) return bitcast(word(bitcast(value, DType::UInt32)), dtype);
    const Value bits = bitcast(value, DType::UInt64);
    const Value low = cast(word(bits), DType::UInt64);
    return bitcast(low | (cast(word(bits >> 32), DType::UInt64) << 32), dtype);
  }

  Writer& writer_;
  Pool& pool_;
  const Target& target_;
  Invocation& in_;
};

/// The reductions that wait for no index, and for no other reduction.
Values ready_reductions(std::span<const Value> expressions) {
  Values ready;
  walk(expressions, [&](Value value) {
    if (value.is(Op::Reduce) && value->indices.empty() && ready_reductions(value->operands).empty()) {
      ready.push_back(value);
    }
    return value->reads;
  });
  return ready;
}

/// Whether neighbouring terms of a reduction are nearer in memory than neighbouring points of the sweep are.
bool runs_along_memory(const Sweep& sweep, Value total) {
  const Values reads = reads_in({&total, 1});
  return sweep.indices.empty() || loops::strides_along(reads, reduced_indices(total).back()).scattered <
                                      loops::strides_along(reads, sweep.indices.back()).scattered;
}

}  // namespace

std::optional<Plan> plan_rows(Writer& writer, const Target& target, const Sweep& sweep) {
  if (!sweep.folds.empty() || !sweep.serial.empty()) return std::nullopt;
  Pool& pool = writer.pool();
  const Grid grid(pool, sweep.indices);
  const int size = group_size_for(target);
  Value suits = pool.boolean(false);
  Value too_many = grid.is_too_large() | (grid.count() > kMostInvocations / size);
  bool can_share = true;
  walk(sweep.expressions(), [&](Value value) {
    if (!value.is(Op::Reduce)) return value->reads;
    const Grid terms(pool, concatenate({}, reduced_indices(value)));
    suits = suits | ((terms.count() >= size) &
                     ((grid.count() < kFewRows) | pool.boolean(runs_along_memory(sweep, value))));
    too_many = too_many | terms.is_too_large();
    can_share &= !loops::keeps_order(Accumulator::of(value));
    return true;
  });
  if (suits.equals(0) || !can_share) return std::nullopt;

  Invocation invocation(pool, size, grid.count());
  Workgroup group(writer, target, invocation);
  Sweep point = grid.at(sweep, invocation.group);
  Block body = writer.capture([&] {
    for (Values ready; !(ready = ready_reductions(point.expressions())).empty();) {
      Rewriter known;
      for (const auto& [together, members] : loops::join_reductions(ready)) {
        const States states = group.reduce(together, invocation.local, pool.integer(size));
        for (std::size_t k = 0; k < members.size(); ++k) {
          known.replace(members[k], together.folds[k].accumulator.result(states[k]));
        }
      }
      point = point.rewritten(known);
    }
    writer.when(eq(invocation.local, 0), [&] { Scheduler(writer, 0).run(point); });
  });
  invocation.body = std::move(body);
  const Value trips = invocation.trips = trips_within(pool, sweep.expressions(), size);
  return Plan{"rows",
              suits & ~too_many,
              first_of({{trips > static_cast<double>(target.trips), Obstacle::TooManyTrips}}),
              {std::move(invocation)}};
}

std::optional<Plan> plan_totals(Writer& writer, const Target& target, const Sweep& sweep,
                                const Values& cells) {
  if (sweep.folds.empty() || !sweep.serial.empty()) return std::nullopt;
  Pool& pool = writer.pool();
  const Grid grid(pool, sweep.indices);
  const int size = group_size_for(target);
  const Value each = trips_within(pool, sweep.expressions()) + 2;
  // A point that holds a reduction of its own is work enough for an invocation.
  const Value groups =
      max(min(divide_up(grid.count(), each.real() == 2 ? size * kLeastShare : size), kMostPartials), 1);
  const Value trips =
      cast(divide_up(grid.count(), groups * size) + 1, DType::Float64) * each + 2 * kMostSubgroups;
  Plan plan{"totals", pool.boolean(true),
            first_of({{grid.is_too_large(), Obstacle::TooManyPoints},
                      {trips > static_cast<double>(target.trips), Obstacle::TooManyTrips}})};
  Values partials;
  for (const Value part : loops::flatten(identities(pool, sweep.folds))) {
    partials.push_back(
        plan.scratch.emplace_back(Allocate{pool.variable({part.dtype(), 1}), {groups}, {0}}).result);
  }

  Invocation first(pool, size, groups);
  first.trips = trips;
  first.body = writer.capture([&] {
    Workgroup group(writer, target, first);
    const Values state = loops::flatten(group.reduce(sweep, first.global(), groups * size));
    writer.when(eq(first.local, 0), [&] { group.store_state(partials, first.group, state); });
  });
  Invocation second(pool, size, pool.integer(1));
  second.trips = pool.real(2 * kMostSubgroups);
  second.body = writer.capture([&] {
    Workgroup group(writer, target, second);
    const auto load = [&](Value turn) { return group.load_state(partials, second.local + turn * size); };
    const States states = group.combine_all(
        sweep.folds, group.combine_each(sweep.folds, divide_up(groups - second.local, size), load));
    writer.when(eq(second.local, 0), [&] {
      for (std::size_t k = 0; k < cells.size(); ++k) {
        writer.add(Store{cells[k], pool.integer(0), sweep.folds[k].accumulator.result(states[k])});
      }
    });
  });
  plan.steps = {std::move(first), std::move(second)};
  return plan;
}

}  // namespace plait::shaders
