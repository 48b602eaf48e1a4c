// Turns the syntax of one function into nodes and rules.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "calls/heap.h"
#include "syntax/codes.h"
#include "syntax/names.h"

namespace plait::calls {

/// A call in the source.
struct CallSite {
  syntax::ExprId expr{};  ///< A `Call`, or a decorator.
  bool is_decorator = false;
  Node callee{};
  std::vector<Argument> arguments;
  Node result{};
};

/// One function, for all of its callers.
struct Summary {
  struct Parameter {
    Node value{};
    Container* rest = nullptr;  ///< The tuple of a `*` parameter, or the dict of a `**` one.
  };

  // For the solver to feed.
  std::vector<Parameter> parameters;
  std::vector<Variable> free_variables;
  Node modules{};

  Node result{};
  std::vector<CallSite> calls;  ///< In source order. Of two that start together, the inner is first.
  std::vector<Node> frame;      ///< What `locals()` would show.
  syntax::NameSet unused_parameters;
};

/// Summarises `code`, with its comprehensions and class bodies. The functions nested in it become values,
/// and are summarised only if they are reached. `cells` are those of some function that has this code.
///
/// Requires: `code` has a definition.
/// Ensures:  nothing recurses, and the nodes and edges are linear in the size of the function.
Summary summarize(Heap& heap, syntax::Codes& codes, int code, std::span<const Variable> cells);

}  // namespace plait::calls
