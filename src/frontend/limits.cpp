#include "frontend/limits.h"

#include <utility>
#include <vector>

#include "graph/host.h"
#include "library/limits.h"
#include "runtime/stack.h"
#include "support/text.h"
#include "syntax/walk.h"

namespace plait::frontend {
namespace {

constexpr int kMaxNodes = 50'000;
constexpr int kMaxNesting = 1'000;

}  // namespace

std::optional<std::string> excess_of(const syntax::Function& function) {
  std::vector<std::pair<syntax::NodeId, int>> pending{{function.root, 0}};
  for (int nodes = 0; !pending.empty(); ++nodes) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    if (nodes > kMaxNodes) return cat("it has more than ", kMaxNodes, " statements and expressions");
    if (depth > kMaxNesting) return cat("it is nested more than ", kMaxNesting, " deep");
    for (const syntax::NodeId child : children(function.tree, node)) pending.emplace_back(child, depth + 1);
  }
  return std::nullopt;
}

graph::Object make_tuple(graph::Objects items) {
  graph::Object tuple = graph::Object::tuple(std::move(items));
  int count = 0;
  for_each_object(tuple, [&](const graph::Object& /*item*/) { ++count; });
  if (count > kMaxNodes) throw graph::Refusal{cat("a tuple has more than ", kMaxNodes, " items in all")};
  return tuple;
}

void require_short(const syntax::List& list) {
  if (list.elts.size() <= library::kMaxWrittenItems) return;
  throw graph::Refusal{cat("a list is written out with more than ", library::kMaxWrittenItems, " items")};
}

void require_stack() {
  if (runtime::stack_left() == 0) throw graph::Refusal{"it is nested too deeply once its calls are inlined"};
}

}  // namespace plait::frontend
