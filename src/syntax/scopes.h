// Python's scoping rules, as CPython's symbol table applies them.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "syntax/names.h"
#include "syntax/tree.h"
#include "syntax/walk.h"

namespace plait::syntax {

/// The names that a scope, with those nested in it, does not resolve itself.
struct Captures {
  NameSet free;    ///< Variables of an enclosing function if it has them, and otherwise globals.
  NameSet global;  ///< Globals, whatever encloses the scope.
};

/// How one scope uses names. Arms that a constant condition never takes count towards `locals` only.
struct ScopeFacts {
  NameSet locals;
  NameSet assigned;
  NameSet mutated;
  Captures outer;

  /// For each `def`, `class`, `type`, lambda and generator expression that the scope itself evaluates.
  std::map<NodeId, Captures> closures;

  /// The outcome of each `if` on a constant, in nested scopes too.
  std::unordered_map<StmtId, bool> constant_conditions;
};

/// The facts of a scope with these parameters and this body. Nearly linear in the size of the body.
ScopeFacts resolve_scopes(const Tree& tree, std::span<const Parameter> parameters,
                          std::span<const StmtId> body, const Constants& constants);

/// The facts of a `FunctionDef`'s own scope.
ScopeFacts resolve_scopes(const Tree& tree, StmtId function, const Constants& constants);

}  // namespace plait::syntax
