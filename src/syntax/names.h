// Which names a piece of code binds, changes and takes from outside.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "syntax/tree.h"

namespace plait::syntax {

using NameSet = std::set<std::string, std::less<>>;

/// Names whose truth is known. An `if` whose test is just such a name keeps only the arm taken,
/// unless the name is a parameter or is bound in the analysed code.
using Constants = std::map<std::string, bool, std::less<>>;

/// The parameters and other local variables of a `FunctionDef`, cells included.
NameSet local_variables(const Tree& tree, StmtId function);

/// Names that `block` may bind or delete in its own scope. Linear in the size of `block`.
NameSet assigned_vars(const Tree& tree, std::span<const StmtId> block, const Constants& constants = {});

/// Names at the base of an item or attribute that `block` stores or deletes, and the targets of its
/// augmented assignments.
NameSet mutated_vars(const Tree& tree, std::span<const StmtId> block, const Constants& constants = {});

/// Names that the body of a `FunctionDef`, nested scopes included, resolves outside the function:
/// free variables, globals and builtins.
NameSet outer_scope_variables(const Tree& tree, StmtId function, const Constants& constants = {});

}  // namespace plait::syntax
