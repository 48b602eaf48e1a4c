#include "breaks/nodes.h"

namespace plait::breaks {

using namespace syntax;  // NOLINT(google-build-using-namespace): this names much of the grammar.

std::vector<NodeId> own_children(const Tree& tree, NodeId node) {
  std::vector<NodeId> below = children(tree, node);
  if (const auto* lambda = as<Lambda>(tree, node)) std::erase(below, NodeId(lambda->body));
  if (is<FunctionDef, ClassDef>(tree, node)) {
    std::erase_if(below, [](NodeId child) { return std::holds_alternative<StmtId>(child); });
  }
  return below;
}

std::vector<NodeId> own_nodes(const Tree& tree, NodeId node) {
  std::vector<NodeId> nodes{node};
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    std::ranges::copy(own_children(tree, nodes[k]), std::back_inserter(nodes));
  }
  return nodes;
}

std::vector<const Block*> blocks_of(const Stmt& statement) {
  if (const auto* branch = statement.as<If>()) return {&branch->body, &branch->orelse};
  if (const auto* loop = statement.as<For>()) return {&loop->body, &loop->orelse};
  if (const auto* loop = statement.as<While>()) return {&loop->body, &loop->orelse};
  if (const auto* with = statement.as<With>()) return {&with->body};
  std::vector<const Block*> blocks;
  if (const auto* attempt = statement.as<Try>()) {
    blocks = {&attempt->body, &attempt->orelse, &attempt->finalbody};
    for (const ExceptHandler& handler : attempt->handlers) blocks.push_back(&handler.body);
  }
  if (const auto* match = statement.as<Match>()) {
    for (const MatchCase& alternative : match->cases) blocks.push_back(&alternative.body);
  }
  return blocks;
}

bool does_work(const Tree& tree, NodeId node) {
  return !is<Raise>(tree, node) && std::ranges::any_of(own_nodes(tree, node), [&](NodeId inner) {
    return is<BinOp, Compare, Call, AugAssign, For, While, ListComp, SetComp, DictComp>(tree, inner);
  });
}

}  // namespace plait::breaks
