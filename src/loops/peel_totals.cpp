#include "loops/peel_totals.h"

#include <algorithm>

#include "ir/accumulator.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "loops/dependence.h"
#include "loops/window.h"

namespace plait::loops {
namespace {

using namespace ir;

bool is_plain_total(const Nest& nest) {
  if (!nest.writes.empty() || nest.totals.size() != 1) return false;
  const Value total = nest.totals.front();
  return total.dtype() != DType::Bool && !Accumulator::of(total).finds_position();
}

class Peeler {
 public:
  explicit Peeler(Function& function) : writer_(function), aliases_(function) {}

  void peel_within(Block& block, Facts facts, bool in_loop) {
    const Nest* previous = nullptr;
    for (auto next = block.begin(); next != block.end();) {
      const auto statement = next++;
      if (const auto* check = statement->as<Check>()) facts.assume(check->condition);
      for (Block* inner : blocks_of(*statement)) {
        peel_within(*inner, facts, in_loop || statement->as<Loop>() != nullptr);
        previous = nullptr;
      }
      const auto* nest = statement->as<Nest>();
      if (nest == nullptr) continue;
      if (in_loop && previous != nullptr && peel(block, statement, *previous, facts)) {
        block.erase(statement);
        nest = nullptr;
      }
      previous = nest;
    }
  }

 private:
  /// Whether nests that do the work of the statement have been put before it.
  bool peel(Block& block, Block::iterator statement, const Nest& previous, const Facts& facts) {
    const Nest& nest = *statement->as<Nest>();
    if (!is_plain_total(nest) || previous.writes.size() != 1) return false;
    const Write& write = previous.writes.front();
    Values reads = reads_in(nest.totals);
    std::erase_if(reads, [&](Value read) { return !aliases_.may_overlap(read[0], write.array); });
    if (reads.size() != 1 || reads.front()[0] != write.array) return false;
    const Values by_axis = Access::of(reads.front()).subscripts;
    if (!std::ranges::is_permutation(by_axis, nest.indices)) return false;
    const auto window = Window::of(previous, write, extents_of(by_axis), facts);
    if (!window || window->is_whole() || !window->is_within_bounds()) return false;

    const Value total = nest.totals.front();
    const auto total_over = [&](const Window::Region& region) {
      const Value part =
          reduce(reduction_of(total), region.indices, substitute(total[0], by_axis, region.point));
      const Value result = writer_.pool().variable(total->type);
      writer_.add(Nest{.indices = region.indices, .totals = {part}, .results = {result}});
      return result;
    };
    writer_.location = statement->location;
    block.splice(statement, writer_.capture([&] {
      Values whole{total_over(window->inside())};
      for (const Window::Region& region : window->rim()) {
        whole = Accumulator::of(total).for_short_runs().combine(whole, {total_over(region)});
      }
      writer_.add(Evaluate{nest.results.front(), whole.front()});
    }));
    return true;
  }

  Writer writer_;
  Aliases aliases_;
};

}  // namespace

void peel_totals(Function& function) { Peeler(function).peel_within(function.body, {}, false); }

}  // namespace plait::loops
