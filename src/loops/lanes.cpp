#include "loops/lanes.h"

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/rewrite.h"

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
    return part.is(Op::Add) || part.is(Op::Multiply) ? Value() : slice(part, lane, 0, 1);
  })(offset);
}

/// 1 or -1 if the lanes are adjacent elements in that direction, else 0.
int direction_of(Value place) {
  Wide step = 0;
  for (const auto& [atom, coefficient] : LinearForm::of(place[1]).terms) {
    if (atom->type.lanes > 1 && !atom.is(Op::Lanes)) return 0;
    if (atom.is(Op::Lanes)) step = coefficient;
  }
  const int size = size_of(place.dtype());
  return static_cast<int>(step == size) - static_cast<int>(step == -size);
}

}  // namespace

Value lane_numbers(Pool& pool, int lanes) {
  return lanes == 1 ? pool.integer(0) : pool.make(Op::Lanes, {.lanes = lanes}, {});
}

Value repeat_in_lanes(Value scalar, int lanes) {
  if (lanes == 1) return scalar;
  return scalar.pool().make(Op::Pack, {.dtype = scalar.dtype(), .lanes = lanes}, Values(lanes, scalar));
}

Value any_lane(Value mask) { return mask.pool().make(Op::AnyLane, {DType::Bool}, {mask}); }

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
  return writer.pool().make(Op::Pack, place->type, elements);
}

void store(Writer& writer, Value place, Value value) {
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

}  // namespace plait::loops
