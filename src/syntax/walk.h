// Walking a tree without naming each kind of node.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "syntax/tree.h"

namespace plait::syntax {

using NodeId = std::variant<ExprId, PatternId, StmtId>;

/// The nodes directly below `node`, in their order of evaluation where they have one.
std::vector<NodeId> children(const Tree& tree, NodeId node);

/// The variable that `pattern` itself captures into, leaving its subpatterns aside; or null.
const std::string* captured_name(const Pattern& pattern);

/// The variables that the `for` clauses of a comprehension bind in its own scope.
std::vector<std::string_view> comprehension_variables(const Tree& tree,
                                                      const std::vector<Comprehension>& clauses);

}  // namespace plait::syntax
