// What passes need to know about any statement, whatever its kind.
#pragma once

#include <functional>
#include <vector>

#include "ir/rewrite.h"
#include "ir/statement.h"

namespace plait::ir {

/// The expressions that a statement itself holds, other than the variables that it defines.
Values uses_of(const Statement& statement);
/// The variables that a statement defines.
Values results_of(const Statement& statement);
/// The indices that a statement runs over.
Values indices_of(const Statement& statement);
/// The arrays that exist before a statement and that it writes to. An `Invoke` lists none, and may write to
/// any.
Values targets_of(const Statement& statement);
/// Whether a statement may either leave the function or go on.
bool may_raise(const Statement& statement);

std::vector<Block*> blocks_of(Statement& statement);
std::vector<const Block*> blocks_of(const Statement& statement);

/// Rewrites the uses of one statement, but not those of its blocks.
void rewrite_uses(Statement& statement, Rewriter& rewrite);

/// Likewise for the variables that it defines.
void rewrite_results(Statement& statement, Rewriter& rewrite);

/// Visits statements in program order, each before those inside it.
template <class BlockType, class Visit>
void for_each_statement(BlockType& block, const Visit& visit) {
  for (auto& statement : block) {
    visit(statement);
    for (auto* inner : blocks_of(statement)) for_each_statement(*inner, visit);
  }
}

/// Visits blocks, each after those inside it. The visitor may change the block.
void for_each_block(Block& block, const std::function<void(Block&)>& visit);

/// Whether control can reach the end of the block.
bool falls_through(const Block& block);

/// The variable (or undefined array) whose memory an array expression views.
Value root_of(Value array);

/// The array variables that expressions mention.
Values arrays_in(std::span<const Value> values);

}  // namespace plait::ir
