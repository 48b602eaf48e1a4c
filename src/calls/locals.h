// The local variables of one function: a read sees only the bindings that reach it.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "calls/heap.h"
#include "syntax/scopes.h"

namespace plait::calls {

/// Hands out a node for each read and binding, and links them once all are known.
class Locals {
 public:
  Locals(Network& network, const syntax::Function& function, int code);

  [[nodiscard]] bool contains(std::string_view name) const { return locals_.contains(name); }

  /// The binding of a parameter on entry. It is a gate.
  Node parameter(std::string_view name);

  // `where` is the node of the event in the function's flow graph.
  Node read(std::string_view name, syntax::NodeId where);
  Node bind(std::string_view name, syntax::NodeId where);

  /// The variable as code sees it that may run at any time: a closure, a generator expression.
  Variable capture(std::string_view name);

  /// Every node that is bound to a variable.
  [[nodiscard]] std::vector<Node> bindings() const;

  /// Adds the edges from bindings to reads. Returns the parameters whose argument no read can see.
  ///
  /// Cost: for each variable that is bound more than once, in proportion to the blocks where it is live.
  syntax::NameSet link();

  struct Local {
    std::optional<Node> parameter;
    std::map<syntax::NodeId, Node> bindings;
    std::map<syntax::NodeId, Node> reads;
    std::optional<Variable> captured;
  };

 private:
  Local& at(std::string_view name) { return locals_.find(name)->second; }

  Network& network_;
  const syntax::Function& function_;
  int code_;
  syntax::ScopeFacts facts_;
  std::map<std::string_view, Local> locals_;
};

}  // namespace plait::calls
