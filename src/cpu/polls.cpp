#include "cpu/polls.h"

#include <algorithm>
#include <atomic>

#include "ir/traverse.h"
#include "loops/save_overwritten.h"

namespace plait::cpu {
namespace {

using namespace ir;

/// Time is counted in trips of innermost loops, each of which takes from a cycle to a microsecond.
constexpr Wide kTimeToAPoll = 1 << 14;
constexpr Wide kTooLong = kTimeToAPoll + 1;

std::atomic<bool> polls_are_wanted = true;

bool may_take_long(const Statement& statement) {
  if (const auto* call = statement.as<CallOut>()) {
    return call->routine != loops::kSaveView && call->routine != loops::kSaveOwner;
  }
  if (const auto* allocate = statement.as<Allocate>()) {
    return !std::ranges::all_of(allocate->shape, [](Value extent) { return extent.is(Op::Constant); }) ||
           allocate->zeroed;
  }
  return statement.as<Launch>() != nullptr || statement.as<Gemm>() != nullptr ||
         statement.as<Invoke>() != nullptr || statement.as<MoveRow>() != nullptr;
}

std::vector<std::size_t> alternating_arrays(const Loop& loop) {
  std::vector<std::size_t> positions;
  for_each_statement(loop.body, [&](const Statement& statement) {
    const auto* jump = statement.as<Jump>();
    if (jump == nullptr || jump->label != loop.label) return;
    for (std::size_t k = 0; k + 1 < loop.state.size(); ++k) {
      const bool trades = jump->values[k] == loop.state[k + 1] && jump->values[k + 1] == loop.state[k];
      if (trades && loop.state[k]->type.is_array()) positions.push_back(k);
    }
  });
  return positions;
}

class Planner {
 public:
  /// The longest that the block may take, up to `kTooLong`.
  Wide visit(const Block& block, bool is_outermost) {
    Wide time = 0;
    for (const Statement& statement : block) {
      if (const auto* loop = statement.as<Loop>()) {
        time += visit(*loop, is_outermost);
      } else if (statement.as<Procedure>() == nullptr) {
        time += may_take_long(statement) ? kTooLong : 0;
        for (const Block* inner : blocks_of(statement)) time += visit(*inner, is_outermost);
      }
    }
    return std::min(time, kTooLong);
  }

  std::map<Label, Polling> plan;

 private:
  Wide visit(const Loop& loop, bool is_outermost) {
    const Wide trip = 1 + visit(loop.body, false);
    const Wide time =
        loop.counter ? std::clamp<Wide>(loop.counter[0]->range.high, 0, kTooLong) * trip : kTooLong;
    if (time <= kTimeToAPoll) return time;
    Polling& polling = plan[loop.label];
    if (is_outermost) polling = {.is_outermost = true, .alternating = alternating_arrays(loop)};
    // Strips might never end with such arrays at home.
    if (loop.counter && polling.alternating.empty()) {
      polling.trips_to_a_poll = static_cast<std::int64_t>(std::max<Wide>(kTimeToAPoll / trip, 1));
    }
    return kTooLong;
  }
};

}  // namespace

std::map<Label, Polling> plan_polls(const Block& body) {
  Planner planner;
  if (is_polling()) planner.visit(body, true);
  return std::move(planner.plan);
}

void set_polling(bool is_wanted) { polls_are_wanted = is_wanted; }

bool is_polling() { return polls_are_wanted; }

}  // namespace plait::cpu
