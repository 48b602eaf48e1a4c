#pragma once

#include <optional>
#include <string>

#include "syntax/tree.h"

namespace plait::syntax {

/// The first way in which `tree` is malformed, naming the node and its line; nothing if it is sound.
///
/// Checks:   every id names an earlier node that has no other parent; targets can be assigned to;
///           lists that the grammar requires are not empty; parameters are in order.
/// Declines: the rules that CPython applies after parsing, such as `break` needing a loop, since a
///           tree may hold a fragment of a function.
std::optional<std::string> find_defect(const Tree& tree);

/// Throws `InternalError` if `tree` has a defect.
void verify(const Tree& tree);

}  // namespace plait::syntax
