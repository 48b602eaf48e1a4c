#include "loops/kernels/lanes.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/rewrite.h"
#include "loops/kernels/strides.h"

namespace plait::loops {
namespace {

using namespace ir;

Value slice(Value vector, int first, int step, int lanes) {
  return vector.pool().make(Op::Slice, {.dtype = vector.dtype(), .lanes = lanes},
                            {vector, vector.pool().integer(first), vector.pool().integer(step)});
}

Value reversed(Value vector) { return slice(vector, vector->type.lanes - 1, -1, vector->type.lanes); }

/// One lane of an offset. Arithmetic on lane numbers is done again in scalars, which is cheaper than
/// extracting.
Value lane_of(Value offset, int lane) {
  return Rewriter([&](Value part) {
    if (part->type.lanes == 1) return part;
    if (part.is(Op::Lanes)) return like(part, lane);
    if (part.is(Op::Pack) && part[0]->type.lanes == 1) return part[lane];
    return part.is(Op::Add) || part.is(Op::Multiply) ? Value() : slice(part, lane, 0, 1);
  })(offset);
}

/// The bytes from each lane to the next, or zero if that is no constant.
Wide step_of(Value place) {
  Wide step = 0;
  for (const auto& [atom, coefficient] : LinearForm::of(place[1]).terms) {
    if (atom->type.lanes > 1 && !atom.is(Op::Lanes)) return 0;
    if (atom.is(Op::Lanes)) step = coefficient;
  }
  return step;
}

/// 1 or -1 if the lanes are adjacent elements in that direction, else 0.
int direction_of(Value place) {
  const Wide step = step_of(place);
  const int size = size_of(place.dtype());
  return static_cast<int>(step == size) - static_cast<int>(step == -size);
}

void store_one(Writer& writer, Value place, Value value) {
  const int lanes = place->type.lanes;
  const int direction = lanes == 1 ? 1 : direction_of(place);
  if (direction != 0) {
    writer.add(Store{place[0], lane_of(place[1], direction > 0 ? 0 : lanes - 1),
                     direction > 0 ? value : reversed(value), lanes});
    return;
  }
  for (int lane = 0; lane < lanes; ++lane) {
    writer.add(Store{place[0], lane_of(place[1], lane), slice(value, lane, 0, 1)});
  }
}

}  // namespace

Value lane_numbers(Pool& pool, int lanes) {
  return lanes == 1 ? pool.integer(0) : pool.make(Op::Lanes, {.lanes = lanes}, {});
}

Value pack(const Values& values) {
  const Value first = values.front();
  const int lanes = first->type.lanes * static_cast<int>(values.size());
  return first.pool().make(Op::Pack, {.dtype = first.dtype(), .lanes = lanes}, values);
}

Value repeat_in_lanes(Value scalar, int lanes) { return lanes == 1 ? scalar : pack(Values(lanes, scalar)); }

Value any_lane(Value mask) { return mask.pool().make(Op::AnyLane, {DType::Bool}, {mask}); }

Value bits_of_runs(Value mask, int width) {
  const Value bit = 1 << cast(lane_numbers(mask.pool(), mask->type.lanes) / width, DType::UInt32);
  return cast(combine_lanes({Reduction::Or, DType::UInt32}, {select(mask, bit, 0)}).front(), DType::Int64);
}

Values combine_lanes(const Accumulator& accumulator, Values state) {
  for (int half = state.front()->type.lanes / 2; half > 0; half /= 2) {
    Values high;
    for (Value& part : state) {
      high.push_back(slice(part, half, 1, half));
      part = slice(part, 0, 1, half);
    }
    state = accumulator.combine(state, high);
  }
  return state;
}

Sweep padded(const Sweep& sweep, Value index, Value first, Value end, int lanes) {
  Values steps;
  for (int lane = 0; lane < lanes; ++lane) steps.push_back(min(first + lane, end - 1));
  Sweep vector = sweep.at(index, pack(steps));
  const Value is_within = lane_numbers(index.pool(), lanes) < end - first;
  for (Sweep::Fold& fold : vector.folds) {
    fold.value = select(is_within, fold.value, fold.accumulator.identity(index.pool()).front());
  }
  return vector;
}

Value load(Writer& writer, Value place) {
  const auto load_at = [&](int lane, int lanes) {
    const Value result = writer.pool().variable({.dtype = place.dtype(), .lanes = lanes});
    return writer.add(Load{result, place[0], lane_of(place[1], lane)}).result;
  };
  const int lanes = place->type.lanes;
  const int direction = lanes == 1 ? 1 : direction_of(place);
  if (direction != 0) return direction > 0 ? load_at(0, lanes) : reversed(load_at(lanes - 1, lanes));
  Values elements;
  for (int lane = 0; lane < lanes; ++lane) elements.push_back(load_at(lane, 1));
  return pack(elements);
}

ValueMap<Value> load_interleaved(Writer& writer, const Values& expressions) {
  Values places;
  walk(expressions, [&](Value value) {
    const bool is_ready = value.is(Op::Fetch) && value->indices.empty() && !value[1]->reads;
    if (is_ready && value->type.lanes > 1) places.push_back(value);
    return value->reads && !value.is(Op::Reduce);
  });
  ValueMap<Value> loaded;
  for (const Values& set : interleaved_sets(places, step_of)) {
    const Value first = set.front();
    const auto count = static_cast<int>(set.size());
    const Value all = writer.pool().variable({.dtype = first.dtype(), .lanes = count * first->type.lanes});
    writer.add(Load{all, first[0], lane_of(first[1], 0)});
    for (int k = 0; k < count; ++k) loaded[set[k]] = slice(all, k, count, first->type.lanes);
  }
  return loaded;
}

void store(Writer& writer, const std::vector<Sweep::Effect>& effects) {
  Values places;
  for (const Sweep::Effect& effect : effects) places.push_back(effect.place);
  Values done;
  for (const Values& set : interleaved_sets(places, step_of)) {
    const Value array = set.front()[0];
    if (std::ranges::count_if(places, [&](Value place) { return place[0] == array; }) != std::ssize(set))
      continue;
    Values values;
    for (const Value place : set) {
      const Value value = std::ranges::find(effects, place, &Sweep::Effect::place)->value;
      values.push_back(repeat_in_lanes(value, place->type.lanes / value->type.lanes));
    }
    const Value all = pack(values);
    writer.add(Store{array, lane_of(set.front()[1], 0), all, all->type.lanes});
    done = concatenate(done, set);
  }
  for (const auto& [place, value] : effects) {
    if (!contains(done, place)) store_one(writer, place, value);
  }
}

}  // namespace plait::loops
