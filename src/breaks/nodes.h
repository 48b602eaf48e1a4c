// Questions about nodes that the passes of this stage share.
#pragma once

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "breaks/passes.h"

namespace plait::breaks {

template <class Node>
const Node* as(const syntax::Tree& tree, NodeId node) {
  using Id = std::conditional_t<std::is_constructible_v<syntax::StmtNode, Node>, StmtId, ExprId>;
  const Id* id = std::get_if<Id>(&node);
  return id != nullptr ? tree[*id].template as<Node>() : nullptr;
}

template <class... Nodes>
bool is(const syntax::Tree& tree, NodeId node) {
  return ((as<Nodes>(tree, node) != nullptr) || ...);
}

/// The nodes directly below `node` that its own function evaluates, so not the body of a nested one.
std::vector<NodeId> own_children(const syntax::Tree& tree, NodeId node);

/// `node` and all below it that its own function evaluates. Each comes after its parent.
std::vector<NodeId> own_nodes(const syntax::Tree& tree, NodeId node);

/// The blocks of a statement that run in its own scope.
std::vector<const syntax::Block*> blocks_of(const syntax::Stmt& statement);

/// Whether compiling might save anything. Fetching a value or making a view is no work.
bool does_work(const syntax::Tree& tree, NodeId node);

}  // namespace plait::breaks
