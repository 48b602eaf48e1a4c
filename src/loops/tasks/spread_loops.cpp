#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/tasks/independent_trips.h"
#include "loops/tasks/share_work.h"

namespace plait::loops {
namespace {

using namespace ir;

/// In the units of `OpInfo::cost`: some tens of microseconds.
constexpr double kLeastWork = 200'000;
constexpr int kFewestTrips = 4;

SharedWork for_some_trips(const Statement& statement, Block body) {
  const Loop& loop = *statement.as<Loop>();
  const Share share(loop.counter.pool());
  const Value counter = loop.counter.pool().counter(share.count);
  Rewriter shift;
  shift.replace(loop.counter, share.first + counter);
  for_each_statement(body, [&](Statement& inner) { rewrite_uses(inner, shift); });
  const Value trips = loop.counter[0];
  return {{{Loop{loop.label, counter, {}, {}, std::move(body)}, statement.location}}, share, trips, trips};
}

void spread_within(Block& block, IndependentTripFinder& finder, Tasks& tasks) {
  for (Statement& statement : block) {
    const auto is_large = [&](Value work) {
      return (statement.as<Loop>()->counter[0] >= kFewestTrips) & (work >= kLeastWork);
    };
    if (auto trips = finder.find(statement, is_large)) {
      SharedWork work = for_some_trips(statement, std::move(trips->body));
      Block original;
      original.push_back(std::move(statement));
      statement = tasks.add(std::move(work), trips->condition, std::move(original));
      continue;
    }
    for (Block* inner : blocks_of(statement)) spread_within(*inner, finder, tasks);
  }
}

}  // namespace

void spread_loops(Function& function, Tasks& tasks) {
  IndependentTripFinder finder(function, /*can_undo=*/false);
  spread_within(function.body, finder, tasks);
}

}  // namespace plait::loops
