#include <algorithm>

#include "graph/passes.h"
#include "ir/traverse.h"

namespace plait::graph {
namespace {

using namespace ir;

/// The indices of an `Assign` by axis, if it writes each element of the generated array once.
std::optional<Values> covering_indices(const Assign& assign, const Generate& made) {
  Values by_axis;
  for (std::size_t axis = 0; axis < made.indices.size(); ++axis) {
    const Value extent = made.indices[axis][0];
    const Value subscript = assign.write.subscripts[axis];
    if (extent.equals(1) && subscript.equals(0)) {
      by_axis.push_back(extent.pool().index(extent));
    } else if (subscript.is(Op::Index) && subscript[0] == extent && !contains(by_axis, subscript)) {
      by_axis.push_back(subscript);
    } else {
      return std::nullopt;
    }
  }
  const bool repeats =
      std::ranges::any_of(assign.indices, [&](Value index) { return !contains(by_axis, index); });
  return repeats ? std::nullopt : std::optional(by_axis);
}

class Purifier {
 public:
  void purify(Block& block) {
    for (Statement& statement : block) {
      if (!latest_.empty()) rewrite_uses(statement, rename_);
      if (const auto* assign = statement.as<Assign>()) try_replacing(statement, *assign, block);
      if (const auto* generate = statement.as<Generate>()) untouched_[generate->result] = {generate, &block};

      for (const Value target : targets_of(statement)) untouched_.erase(root_of(target));
      const bool only_reads = !indices_of(statement).empty() || statement.as<Evaluate>() != nullptr;
      if (!only_reads) {
        for (const Value use : uses_of(statement)) {
          if (use->type.is_array()) untouched_.erase(root_of(use));
        }
      }
      for (Block* inner : blocks_of(statement)) purify(*inner);
    }
  }

 private:
  struct Candidate {
    const Generate* generate;
    const Block* block;
  };

  void try_replacing(Statement& statement, const Assign& assign, const Block& block) {
    const Value old = assign.write.array;
    const auto found = untouched_.find(old);
    if (found == untouched_.end() || found->second.block != &block) return;
    const Generate& made = *found->second.generate;
    const auto indices = covering_indices(assign, made);
    if (!indices) return;

    const Value fresh = old.pool().variable(old->type);
    statement.node = Generate{fresh, *indices, made.order, assign.write.value};
    latest_[old] = fresh;
    rename_ = renamer();
  }

  Rewriter renamer() {
    return Rewriter([this](Value value) {
      if (!value.is(Op::Variable)) return Value();
      while (latest_.contains(value)) value = latest_.at(value);
      return value;
    });
  }

  ValueMap<Candidate> untouched_;
  ValueMap<Value> latest_;
  Rewriter rename_ = renamer();
};

}  // namespace

void purify_updates(Function& function) { Purifier().purify(function.body); }

}  // namespace plait::graph
