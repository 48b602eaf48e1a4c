#include "graph/update_in_place.h"

#include <algorithm>
#include <set>

#include "graph/timeline.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"

namespace plait::graph {
namespace {

using namespace ir;

int mentions(const Statement& statement, Value array) {
  const auto has_it = [&](Value use) { return contains(arrays_in({&use, 1}), array); };
  return static_cast<int>(std::ranges::count_if(uses_of(statement), has_it));
}

/// Whether a statement could leave the array's memory under another name.
bool passes_on(const Statement& statement, Value array) {
  const bool uses_elements = statement.as<Generate>() != nullptr || statement.as<Assign>() != nullptr ||
                             statement.as<Evaluate>() != nullptr || statement.as<Check>() != nullptr;
  return !uses_elements && mentions(statement, array) > 0;
}

/// Whether a new array is `old` but for the points that a mask selects, with no need for a copy of all of it.
bool amends(const Generate& update, Value old) {
  const Value value = update.value;
  if (!value || !value.is(Op::Select) || update.result->type != old->type) return false;
  const Value same = element(old, update.indices);
  const auto is_cheap = [&](Value read) {
    return read[0] != old || read == same || read->indices.size() < same->indices.size();
  };
  return (value[1] == same || value[2] == same) && std::ranges::all_of(reads_in({&value, 1}), is_cheap);
}

/// One array variable of a loop.
class Carried {
 public:
  Carried(const Timeline& timeline, int position, std::size_t slot)
      : timeline_(timeline),
        position_(position),
        loop_(*timeline[position].as<Loop>()),
        slot_(slot),
        old_(loop_.state[slot]) {}

  void try_in_place() {
    Statement* statement = update_within(loop_.body);
    const Generate* first = statement != nullptr ? private_first_value() : nullptr;
    if (first == nullptr) return;
    const Generate update = *statement->as<Generate>();
    const bool is_alike =
        extents_of(update.indices) == extents_of(first->indices) && update.order == first->order;
    if (!is_alike || !replaces_old(statement, update.result)) return;

    statement->node = Assign{in_order(update.indices, update.order), {old_, update.indices, update.value}};
    Rewriter rename;
    rename.replace(Values{old_, update.result}, Values(2, first->result));
    for (int later = position_; later < timeline_.size(); ++later) rewrite_uses(timeline_[later], rename);
  }

 private:
  /// What makes the array that the loop starts with, if only the loop's variable can reach that from then on.
  [[nodiscard]] const Generate* private_first_value() const {
    const Value first = loop_.initial[slot_];
    int uses = 0;
    for (int later = position_; later < timeline_.size(); ++later) uses += mentions(timeline_[later], first);
    for (int earlier = position_ - 1; uses == 1 && earlier >= 0; --earlier) {
      if (const auto* maker = timeline_[earlier].as<Generate>(); maker != nullptr && maker->result == first) {
        return timeline_.repeats(earlier, position_) ? nullptr : maker;
      }
      if (passes_on(timeline_[earlier], first)) break;
    }
    return nullptr;
  }

  /// The first statement that amends the array, of those that run at most once a trip.
  Statement* update_within(Block& block) const {
    for (Statement& statement : block) {
      if (const auto* update = statement.as<Generate>(); update != nullptr && amends(*update, old_)) {
        return &statement;
      }
      if (statement.as<Loop>() != nullptr) continue;
      for (Block* inner : blocks_of(statement)) {
        if (Statement* found = update_within(*inner)) return found;
      }
    }
    return nullptr;
  }

  /// Whether the old array is dead after its update, and the two reach the next trip only as this variable.
  [[nodiscard]] bool replaces_old(const Statement* update, Value fresh) const {
    std::set<Label> inner_labels;
    bool is_updated = false;
    bool is_private = true;
    for_each_statement(loop_.body, [&](const Statement& statement) {
      if (const auto* scope = statement.as<Scope>()) inner_labels.insert(scope->label);
      if (const auto* inner = statement.as<Loop>()) inner_labels.insert(inner->label);
      const Value current = is_updated ? fresh : old_;
      const auto* jump = statement.as<Jump>();
      if (jump != nullptr && jump->label == loop_.label) {
        is_private &= jump->values[slot_] == current && mentions(statement, current) == 1;
      } else if (jump != nullptr ? inner_labels.contains(jump->label) : statement.as<Leave>() == nullptr) {
        is_private &= !passes_on(statement, current);
      }
      is_private &= !is_updated || mentions(statement, old_) == 0;
      is_updated |= &statement == update;
    });
    return is_private;
  }

  const Timeline& timeline_;
  int position_;
  Loop& loop_;
  std::size_t slot_;
  Value old_;
};

}  // namespace

void update_in_place(Function& function) {
  const Timeline timeline(function);
  for (int position = 0; position < timeline.size(); ++position) {
    const auto* loop = timeline[position].as<Loop>();
    for (std::size_t slot = 0; loop != nullptr && slot < loop->state.size(); ++slot) {
      if (loop->state[slot]->type.rank > 0) Carried(timeline, position, slot).try_in_place();
    }
  }
}

}  // namespace plait::graph
