// The shapes whose invocations work alone.
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/kernels/schedule.h"
#include "shaders/shapes/grid.h"
#include "shaders/shapes/shapes.h"

namespace plait::shaders {
namespace {

using namespace ir;
using loops::Scheduler;
using loops::Sweep;

/// Fewer invocations than these gain nothing over a processor.
constexpr int kFewInvocations = 32;

/// Does `visit` with the number of each point.
Invocation for_each_point(Writer& writer, const Target& target, Value count, Value trips,
                          const std::function<void(Value)>& visit) {
  const int size = group_size_for(target);
  Invocation invocation(writer.pool(), size, divide_up(count, size));
  invocation.trips = trips;
  const Value number = invocation.global();
  invocation.body = writer.capture([&] { writer.when(number < count, [&] { visit(number); }); });
  return invocation;
}

}  // namespace

std::optional<Plan> plan_map(Writer& writer, const Target& target, const Sweep& sweep) {
  if (!sweep.folds.empty()) return std::nullopt;
  Pool& pool = writer.pool();
  const Grid grid(pool, parallel_indices(sweep));
  const Value in_order = count_points(pool, sweep.serial);
  const Value trips = in_order * (trips_within(pool, sweep.expressions()) + 2);
  const Value obstacle = first_of({
      {grid.is_too_large(), Obstacle::TooManyPoints},
      {(in_order > kMostSerialTrips) & (grid.count() < kFewInvocations), Obstacle::Sequential},
      {trips > static_cast<double>(target.trips), Obstacle::TooManyTrips},
  });
  const Value mask = sweep.serial.empty() && !sweep.indices.empty() ? loops::governing_mask(sweep) : Value();
  const auto run = [&](Value number) {
    Scheduler scheduler(writer, 0);
    Rewriter selected;
    Value is_selected = pool.boolean(true);
    if (mask) {
      is_selected = scheduler.evaluate(substitute(mask, sweep.indices, grid.point(number)));
      selected.replace(mask, pool.boolean(true));
    }
    writer.when(is_selected, [&] { scheduler.run(grid.at(sweep.rewritten(selected), number)); });
  };
  return Plan{
      "map", pool.boolean(true), obstacle, {for_each_point(writer, target, grid.count(), trips, run)}};
}

Plan plan_scatter(Writer& writer, const Target& target, const Sweep& sweep, const Values& shape,
                  const Values& subscripts) {
  Pool& pool = writer.pool();
  const Grid grid(pool, sweep.indices);
  const AxisOrder order = c_order(shape.size());
  const Allocate winners{pool.variable({DType::UInt32, static_cast<int>(shape.size())}), shape, order, true};
  const Values strides = dense_strides(pool, shape, order, DType::UInt32);
  Value offset = pool.integer(0);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) offset = offset + subscripts[axis] * strides[axis];

  const auto offset_at = [&](Value number) {
    return Scheduler(writer, 0).evaluate(substitute(offset, sweep.indices, grid.point(number)));
  };
  const auto compete = [&](Value number) {
    writer.add(CallOut{{}, kRaiseTo, {winners.result, offset_at(number), number}});
  };
  const auto write = [&](Value number) {
    const Value winner =
        writer.add(Load{pool.variable({DType::UInt32}), winners.result, offset_at(number)}).result;
    writer.when(eq(winner, cast(number, DType::UInt32)),
                [&] { Scheduler(writer, 0).run(grid.at(sweep, number)); });
  };
  const Value trips = trips_within(pool, sweep.expressions()) * 2;
  return {"scatter",
          count_points(pool, sweep.serial) > kMostSerialTrips,
          first_of({{grid.is_too_large(), Obstacle::TooManyPoints},
                    {trips > static_cast<double>(target.trips), Obstacle::TooManyTrips}}),
          {for_each_point(writer, target, grid.count(), trips, compete),
           for_each_point(writer, target, grid.count(), trips, write)},
          {winners}};
}

Plan plan_trips(Writer& writer, const Target& target, const Values& counters, Block trip,
                std::vector<Invocation::Array> temporaries) {
  Values indices;
  for (const Value counter : counters) indices.push_back(writer.pool().index(counter[0]));
  const Grid grid(writer.pool(), indices);
  Invocation invocation = for_each_point(writer, target, grid.count(), {}, [&](Value number) {
    Rewriter bind;
    bind.replace(counters, grid.point(number));
    for_each_statement(trip, [&](Statement& statement) { rewrite_uses(statement, bind); });
    writer.add_all(std::move(trip));
  });
  invocation.arrays = std::move(temporaries);
  return {"trips",
          writer.pool().boolean(true),
          first_of({{grid.is_too_large(), Obstacle::TooManyPoints}}),
          {std::move(invocation)}};
}

}  // namespace plait::shaders
