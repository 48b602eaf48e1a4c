#include "frontend/limits.h"

#include <utility>
#include <vector>

#include "graph/host.h"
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

void require_stack() {
  if (runtime::stack_left() == 0) throw graph::Refusal{"it is nested too deeply once its calls are inlined"};
}

}  // namespace plait::frontend
