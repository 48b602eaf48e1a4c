#include <map>

#include "breaks/nodes.h"
#include "support/overloaded.h"

namespace plait::breaks {
namespace {

using namespace syntax;  // NOLINT(google-build-using-namespace): this names much of the grammar.
using Place = Hoist::Place;

/// The parts of an expression that it always evaluates, in order, before it does anything itself. Unpacking
/// with `*` or `**` is doing something, and so ends the list.
Exprs operands_of(const Tree& tree, ExprId id) {
  Exprs operands;
  bool is_open = true;
  const auto add = [&](ExprId operand, bool unpacks = false) {
    const auto* starred = tree[operand].as<Starred>();
    if (is_open) operands.push_back(starred != nullptr ? starred->value : operand);
    is_open &= starred == nullptr && !unpacks;
  };
  const Overloaded visitor{
      [&](const Call& call) {
        add(call.func);
        for (const ExprId argument : call.args) add(argument);
        for (const Keyword& keyword : call.keywords) add(keyword.value, !keyword.arg);
      },
      [&](const Dict& dict) {
        for (const auto& [key, value] : dict.items) {
          if (key) add(*key);
          add(value, !key);
        }
      },
      [&](const BoolOp& connective) { add(connective.values.front()); },
      [&](const IfExp& choice) { add(choice.test); },
      [&](const Compare& chain) { operands = {chain.left, chain.comparisons.front().right}; },
      [&](const NamedExpr& named) { add(named.value); },
      [&](const Lambda& /*lambda*/) {},
      [&](const TemplateStr& /*text*/) {},
      [&](const auto& other) {
        if constexpr (requires { other.generators; }) {
          add(other.generators.front().iter);
        } else {
          for (const NodeId child : children(tree, id)) add(std::get<ExprId>(child));
        }
      },
  };
  std::visit(visitor, tree[id].node);
  return operands;
}

/// The expression that a statement evaluates before all else, if another may take its place.
std::optional<ExprId> first_operand(const Stmt& statement) {
  const Overloaded visitor{
      [](const While& loop) { return loop.orelse.empty() ? std::optional(loop.test) : std::nullopt; },
      [](const For& loop) { return std::optional(loop.iter); },
      [](const Match& match) { return std::optional(match.subject); },
      [](const TypeAlias& /*alias*/) { return std::optional<ExprId>(); },
      [](const auto& other) -> std::optional<ExprId> {
        if constexpr (requires { other.test; }) return other.test;
        if constexpr (requires { other.value; }) return other.value;
        return std::nullopt;
      },
  };
  return std::visit(visitor, statement.node);
}

std::map<NodeId, NodeId> find_parents(const Function& function) {
  std::map<NodeId, NodeId> parents;
  std::vector<NodeId> pending{function.root};
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    for (const NodeId child : children(function.tree, node)) {
      parents.emplace(child, node);
      pending.push_back(child);
    }
  }
  return parents;
}

class Isolator {
 public:
  Isolator(const Function& function, const std::set<NodeId>& culprits, const Variables& variables)
      : tree_(function.tree), variables_(variables), culprits_(culprits) {
    const std::map<NodeId, NodeId> parents = find_parents(function);
    for (NodeId node : culprits) {
      while (tainted_.insert(node).second && parents.contains(node)) node = parents.at(node);
    }
  }

  void visit(const Block& block) {
    for (const StmtId statement : block) {
      if (tainted_.contains(statement) || leaves_its_block(statement)) visit(statement);
    }
  }

  std::vector<Isolation> isolations;

 private:
  void visit(StmtId id) {
    const Stmt& statement = tree_[id];
    const std::optional<ExprId> operand = first_operand(statement);
    const auto is_other_taint = [&](NodeId child) {
      return tainted_.contains(child) && (!operand || child != NodeId(*operand));
    };
    // Nothing can be placed before each test of a `while` without a `break`, and so it stays.
    const bool stays = culprits_.contains(id) || leaves_its_block(id) || statement.is<While>() ||
                       std::ranges::any_of(children(tree_, id), is_other_taint);
    current_ = {.statement = id, .stays = stays};
    if (operand) take_apart(statement, *operand);
    isolations.push_back(current_);
    if (!current_.stays) return;
    for (const Block* block : blocks_of(statement)) visit(*block);
  }

  void take_apart(const Stmt& statement, ExprId operand) {
    // An iterator cannot leave a region.
    if (statement.is<For>() && !tainted_.contains(operand)) return;
    rebound_.clear();
    for (const NodeId node : own_nodes(tree_, operand)) {
      if (const auto* named = as<NamedExpr>(tree_, node)) {
        rebound_.insert(tree_[named->target].as<Name>()->id);
      }
    }
    const auto* update = statement.as<AugAssign>();
    if (update == nullptr) {
      current_.stays |= stays(operand);
    } else if (needs_hoist(operand, current_.stays) && !is_stable(update->target)) {
      for (const ExprId part : operands_of(tree_, update->target)) {
        hoist(part, false);
        // It is used at once, so it cannot wait for the end of a region.
        if (is_global(part)) current_.hoists.back().place = Place::Region;
      }
      current_.hoists.push_back({update->target, current_.stays ? Place::Python : Place::Region});
    }
    split({operand}, current_.stays);
    const bool tests = statement.is<If>() || statement.is<While>() || statement.is<Assert>();
    if (tests) mark_test(operand);
  }

  /// Hoists operands, up to the last that must be parted from the node that they belong to.
  void split(const Exprs& operands, bool parent_stays, std::optional<ExprId> callee = std::nullopt) {
    const auto needed = [&](ExprId operand) { return needs_hoist(operand, parent_stays); };
    const auto last = std::find_if(operands.rbegin(), operands.rend(), needed);
    if (last == operands.rend()) return;
    for (const ExprId operand : std::span(operands.begin(), last.base() - 1)) {
      hoist(operand, operand == callee);
    }
    if (stays(*last) == parent_stays) return split_within(*last);
    hoist(*last, *last == callee);
  }

  void split_within(ExprId id) {
    const auto* call = tree_[id].as<Call>();
    split(operands_of(tree_, id), stays(id), call != nullptr ? std::optional(call->func) : std::nullopt);
    if (const auto* choice = tree_[id].as<IfExp>()) mark_test(choice->test);
  }

  void hoist(ExprId id, bool is_callee) {
    if (is_stable(id)) return;
    const auto* method = is_callee ? tree_[id].as<Attribute>() : nullptr;
    if (stays(id) || tainted_.contains(id)) {
      split_within(id);
    } else if (method != nullptr && !is_global(method->value)) {
      hoist(method->value, false);
    }
    const bool looks_up = (method != nullptr && !tainted_.contains(id)) || is_global(id);
    current_.hoists.push_back({id, looks_up ? Place::Lookup : (stays(id) ? Place::Python : Place::Region)});
  }

  void mark_test(ExprId test) {
    if (!current_.hoists.empty() && current_.hoists.back().value == test) {
      current_.hoists.back().is_test = true;
    }
  }

  /// Whether the operand, or a part of it, belongs on the other side of a break from its parent.
  [[nodiscard]] bool needs_hoist(ExprId id, bool parent_stays) const {
    if (!parent_stays) return tainted_.contains(id);
    if (!stays(id)) return tainted_.contains(id) || does_work(tree_, id);
    return std::ranges::any_of(operands_of(tree_, id),
                               [&](ExprId inner) { return needs_hoist(inner, true); });
  }

  /// Whether what an expression itself does, once it has its operands, is left to Python.
  [[nodiscard]] bool stays(ExprId id) const {
    if (culprits_.contains(id) || is<JoinedStr, FormattedValue>(tree_, id)) return true;
    if (!tainted_.contains(id)) return false;
    // A culprit in a part that may be skipped, or repeated, cannot be taken out.
    const Exprs operands = operands_of(tree_, id);
    return std::ranges::any_of(children(tree_, id), [&](NodeId child) {
      const auto* starred = as<Starred>(tree_, child);
      const ExprId part = starred != nullptr ? starred->value : std::get<ExprId>(child);
      return tainted_.contains(child) &&
             (!tainted_.contains(part) || std::ranges::count(operands, part) == 0);
    });
  }

  /// Whether an expression has the same value, and no effect, wherever in its statement it is evaluated.
  [[nodiscard]] bool is_stable(ExprId id) const {
    const auto* name = tree_[id].as<Name>();
    return (name != nullptr ? variables_.plain.contains(name->id) && !rebound_.contains(name->id)
                            : tree_[id].is<Constant>()) &&
           !culprits_.contains(id);
  }

  [[nodiscard]] bool is_global(ExprId id) const {
    const auto* name = tree_[id].as<Name>();
    return name != nullptr && !variables_.contains(name->id);
  }

  /// Whether a statement holds a `break` or a `continue` of a loop around it.
  [[nodiscard]] bool leaves_its_block(StmtId id) const {
    if (is<Break, Continue>(tree_, id)) return true;
    std::vector<const Block*> blocks = blocks_of(tree_[id]);
    if (is<For, While>(tree_, id)) blocks.erase(blocks.begin());
    return std::ranges::any_of(blocks, [&](const Block* block) {
      return std::ranges::any_of(*block, [&](StmtId inner) { return leaves_its_block(inner); });
    });
  }

  const Tree& tree_;
  const Variables& variables_;
  const std::set<NodeId>& culprits_;
  std::set<NodeId> tainted_;  ///< The culprits, and the nodes above them.
  Isolation current_;
  NameSet rebound_;  ///< What `:=` assigns in the current statement.
};

}  // namespace

NodeId widen_culprit(const Function& function, NodeId node, const Variables& variables) {
  const Tree& tree = function.tree;
  const std::map<NodeId, NodeId> parents = find_parents(function);
  const auto is_callee = [&](NodeId child) {
    const auto* call = as<Call>(tree, parents.at(child));
    return call != nullptr && NodeId(call->func) == child;
  };

  if (const auto* statement = std::get_if<StmtId>(&node)) {
    // All that such a statement does is to evaluate, so hoisting its value would only repeat it.
    const auto is_variable = [&](ExprId target) {
      const auto* name = tree[target].as<Name>();
      return name != nullptr && variables.contains(name->id);
    };
    const auto* assignment = tree[*statement].as<Assign>();
    const bool only_names = assignment != nullptr && std::ranges::all_of(assignment->targets, is_variable);
    const std::optional<ExprId> value = first_operand(tree[*statement]);
    return value && (only_names || is<Return, ExprStmt>(tree, node)) ? NodeId(*value) : node;
  }
  if (is<Name, Constant>(tree, node) && !is_callee(node)) node = parents.at(node);
  while (std::holds_alternative<ExprId>(node) && (is_callee(node) || is<Starred>(tree, node))) {
    node = parents.at(node);
  }
  return node;
}

std::vector<Isolation> isolate(const Function& function, const std::set<NodeId>& culprits,
                               const Variables& variables) {
  Isolator isolator(function, culprits, variables);
  isolator.visit(function.def().body);
  return std::move(isolator.isolations);
}

}  // namespace plait::breaks
