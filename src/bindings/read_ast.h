// Converts CPython's `ast` objects into a syntax tree.
//
// Any depth of nesting is fine. The GIL must be held. An object of the wrong type raises
// `TypeError`; an unknown kind of node, a cycle or a tree that breaks the grammar, `ValueError`.
#pragma once

#include <nanobind/nanobind.h>

#include <vector>

#include "syntax/tree.h"

namespace plait::bindings {

/// Statements, and the way back from the tree to the objects that it was read from.
struct Statements {
  syntax::Tree tree;
  syntax::Block block;
  std::vector<nanobind::object> origins;       ///< The `ast.stmt` behind each `StmtId`...
  std::vector<nanobind::object> expr_origins;  ///< ...and the `ast.expr` behind each `ExprId`.
};

/// Reads the value of an `ast.Constant`.
syntax::Literal read_literal(nanobind::handle value);

/// Reads one `ast.stmt`, or a list or tuple of them.
Statements read_statements(nanobind::handle statements);

/// Reads an `ast.FunctionDef` or `ast.AsyncFunctionDef`, as a block of one statement.
Statements read_definition(nanobind::handle funcdef);

/// The same, for callers that need no way back to the `ast`.
syntax::Function read_function(nanobind::handle funcdef);

}  // namespace plait::bindings
