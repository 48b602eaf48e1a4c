// What ties a function's code and variables to its own frame.
#include "breaks/nodes.h"
#include "support/text.h"
#include "syntax/liveness.h"
#include "syntax/scopes.h"

namespace plait::breaks {
namespace {

using namespace syntax;  // NOLINT(google-build-using-namespace): this names much of the grammar.

/// Whether a call is of something that reads its caller's variables by name, as `locals` does, or pandas's
/// `query` and NumExpr's `evaluate`. The name decides, since a wrong "yes" costs only some speed.
bool looks_at_frame(const Tree& tree, NodeId node) {
  static const NameSet always{"_getframe", "breakpoint", "currentframe", "eval",     "evaluate",
                              "exec",      "locals",     "query",        "set_trace"};
  const auto* call = as<Call>(tree, node);
  if (call == nullptr) return false;
  if (const auto* attribute = tree[call->func].as<Attribute>()) return always.contains(attribute->attr);
  const auto* name = tree[call->func].as<Name>();
  return name != nullptr &&
         (always.contains(name->id) || (call->args.empty() && (name->id == "vars" || name->id == "dir")));
}

/// Whether a call counts frames, as `warnings.warn` may. A region that is cut while it runs adds one.
bool counts_frames(const Tree& tree, NodeId node) {
  const auto* call = as<Call>(tree, node);
  return call != nullptr && std::ranges::count(call->keywords, "stacklevel", &Keyword::arg) != 0;
}

bool suspends(const Tree& tree, NodeId node) {
  const auto is_async = [](const auto& any) {
    if constexpr (requires { any.generators; }) {
      return std::ranges::any_of(any.generators, &Comprehension::is_async);
    } else if constexpr (requires { any.is_async; }) {
      return any.is_async;
    }
    return false;
  };
  return is<Yield, YieldFrom, Await>(tree, node) ||
         (!is<FunctionDef>(tree, node) &&
          std::visit([&](auto id) { return std::visit(is_async, tree[id].node); }, node));
}

bool names_interrupt(const Tree& tree, ExprId expr) {
  return std::ranges::any_of(own_nodes(tree, expr), [&](NodeId node) {
    const auto* name = as<Name>(tree, node);
    return name != nullptr && (name->id == "KeyboardInterrupt" || name->id == "BaseException");
  });
}

/// The variables that may be read after a `KeyboardInterrupt` has left the body of a `try` or a `with`.
NameSet read_after_interrupt(const Function& function, StmtId id) {
  const Tree& tree = function.tree;
  if (const auto* with = tree[id].as<With>()) {
    const auto suppresses = [&](const WithItem& item) { return names_interrupt(tree, item.context_expr); };
    return std::ranges::any_of(with->items, suppresses) ? Liveness(tree, function.root).live_out(id).names()
                                                        : NameSet();
  }
  const Try& attempt = *tree[id].as<Try>();
  NameSet read = exposed_uses(tree, attempt.finalbody);
  for (const ExceptHandler& handler : attempt.handlers) {
    if (handler.type && !names_interrupt(tree, *handler.type)) continue;
    read.merge(Liveness(tree, function.root).live_in(handler.body.front()).names());
  }
  return read;
}

/// Adds the outermost loops that assign any of these variables.
void find_loops_assigning(const Tree& tree, const Block& block, const NameSet& names,
                          std::vector<Obstacle>& found) {
  for (const StmtId id : block) {
    if (!is<For, While>(tree, id)) {
      for (const Block* inner : breaks::blocks_of(tree[id])) find_loops_assigning(tree, *inner, names, found);
    } else if (std::ranges::any_of(assigned_vars(tree, Block{id}),
                                   [&](const auto& name) { return names.contains(name); })) {
      found.push_back({id, "what follows a KeyboardInterrupt reads the variables of this loop"});
    }
  }
}

std::vector<NodeId> nodes_of_body(const Function& function) {
  std::vector<NodeId> nodes;
  for (const StmtId statement : function.def().body) {
    std::ranges::copy(own_nodes(function.tree, statement), std::back_inserter(nodes));
  }
  return nodes;
}

}  // namespace

Variables find_variables(const Function& function, const NameSet& free) {
  const ScopeFacts facts = resolve_scopes(function.tree, function.root, {});
  Variables variables{.plain = facts.locals, .shared = free};
  for (const auto& [node, captures] : facts.closures) {
    for (const std::string& name : captures.free) {
      if (variables.plain.erase(name) != 0) variables.shared.insert(name);
    }
  }
  const auto looks = [&](NodeId node) { return looks_at_frame(function.tree, node); };
  if (std::ranges::any_of(nodes_of_body(function), looks)) variables.watched = variables.plain;
  return variables;
}

std::vector<Obstacle> find_obstacles(const Function& function) {
  const Tree& tree = function.tree;
  std::vector<Obstacle> obstacles;
  std::set<NodeId> guarded;
  for (const NodeId node : nodes_of_body(function)) {
    if (is<Try, With>(tree, node) || guarded.contains(node)) {
      std::ranges::copy(own_children(tree, node), std::inserter(guarded, guarded.end()));
    }
    // A compiled loop that is interrupted gives back no variables.
    if (is<Try, With>(tree, node)) {
      const StmtId id = std::get<StmtId>(node);
      const Block& body = is<Try>(tree, id) ? as<Try>(tree, id)->body : as<With>(tree, id)->body;
      find_loops_assigning(tree, body, read_after_interrupt(function, id), obstacles);
    }
    if (looks_at_frame(tree, node)) {
      obstacles.push_back({node, "this call may read the function's variables by name"});
    } else if (counts_frames(tree, node)) {
      obstacles.push_back({node, "a warning or a log call is not compiled"});
    } else if (suspends(tree, node)) {
      const ExprId* expr = std::get_if<ExprId>(&node);
      obstacles.push_back(
          {node, cat(expr != nullptr ? describe(tree[*expr]) : describe(tree[std::get<StmtId>(node)]),
                     " suspends the function")});
    } else if (is<Return>(tree, node) && guarded.contains(node)) {
      // More code may run after it, and a region that returns gives back no variables.
      obstacles.push_back({node, ""});
    }
  }
  return obstacles;
}

}  // namespace plait::breaks
