#include "syntax/names.h"

#include "syntax/scopes.h"

namespace plait::syntax {

NameSet local_variables(const Tree& tree, StmtId function) {
  return resolve_scopes(tree, function, {}).locals;
}

NameSet assigned_vars(const Tree& tree, std::span<const StmtId> block, const Constants& constants) {
  return resolve_scopes(tree, {}, block, constants).assigned;
}

NameSet mutated_vars(const Tree& tree, std::span<const StmtId> block, const Constants& constants) {
  return resolve_scopes(tree, {}, block, constants).mutated;
}

NameSet outer_scope_variables(const Tree& tree, StmtId function, const Constants& constants) {
  Captures outer = resolve_scopes(tree, function, constants).outer;
  outer.free.merge(outer.global);
  return std::move(outer.free);
}

}  // namespace plait::syntax
