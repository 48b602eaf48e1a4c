#include "shaders/shapes/grid.h"

#include <algorithm>
#include <ranges>

#include "ir/arithmetic.h"

namespace plait::shaders {
namespace {

using namespace ir;

/// Leaves room to round up to whole workgroups, and for the stride of a loop over all of them.
constexpr double kMostPoints = kMostInvocations - (1 << 20);

Values outermost_reductions(std::span<const Value> expressions) {
  Values found;
  walk(expressions, [&](Value value) {
    if (value.is(Op::Reduce)) found.push_back(value);
    return value->reads && !value.is(Op::Reduce);
  });
  return found;
}

}  // namespace

Grid::Grid(Pool& pool, Values indices)
    : indices_(std::move(indices)), is_too_large_(count_points(pool, indices_) > kMostPoints) {
  Values extents = extents_of(indices_);
  for (Value& extent : extents) extent = max(extent, 0);
  count_ = narrowed(select(is_too_large_, 0, product(pool, extents)));
}

Values Grid::point(Value number) const {
  Values point(indices_.size(), number);
  for (std::size_t axis = indices_.size(); axis-- > 1;) {
    const Value extent = max(narrowed(indices_[axis][0]), 1);
    point[axis - 1] = point[axis] / extent;
    point[axis] = point[axis] % extent;
  }
  return point;
}

loops::Sweep Grid::at(loops::Sweep sweep, Value number) const {
  const Values coordinates = point(number);
  for (std::size_t axis = 0; axis < indices_.size(); ++axis)
    sweep = sweep.at(indices_[axis], coordinates[axis]);
  return sweep;
}

Value narrowed(Value count) { return min(max(count, 0), kMostInvocations); }

Value divide_up(Value count, Value divisor) {
  return narrowed(count + divisor - 1) / max(narrowed(divisor), 1);
}
Value divide_up(Value count, int divisor) { return divide_up(count, like(count, divisor)); }

Values parallel_indices(const loops::Sweep& sweep) {
  Values indices = sweep.indices;
  std::erase_if(indices, [&](Value index) { return contains(sweep.serial, index); });
  return indices;
}

Value count_points(Pool& pool, std::span<const Value> indices) {
  Value points = pool.real(1);
  for (const Value index : indices) points = points * cast(max(index[0], 0), DType::Float64);
  return points;
}

Value trips_within(Pool& pool, std::span<const Value> expressions, int sharers) {
  Value trips = pool.real(0);
  for (const Value total : outermost_reductions(expressions)) {
    const std::span indices = reduced_indices(total);
    // A term takes a trip, and at most one more of the loops around it.
    Value each = pool.real(2);
    for (const Value inner : outermost_reductions(std::span(total->operands).first(2))) {
      if (std::ranges::any_of(indices, [&](Value index) { return depends_on(inner, index); })) {
        each = each + trips_within(pool, {&inner, 1});
      } else {
        trips = trips + trips_within(pool, {&inner, 1}, sharers);
      }
    }
    trips =
        trips + (count_points(pool, indices) / sharers + 1) * each + (sharers > 1 ? 2 * kMostSubgroups : 2);
  }
  return trips;
}

Value first_of(std::initializer_list<std::pair<Value, Obstacle>> obstacles) {
  Value found = obstacles.begin()->first.pool().integer(static_cast<int>(Obstacle::None));
  for (const auto& [condition, obstacle] : obstacles | std::views::reverse) {
    found = select(condition, static_cast<int>(obstacle), found);
  }
  return found;
}

}  // namespace plait::shaders
