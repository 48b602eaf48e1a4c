// The tree that is being read. It may hold nodes that nothing uses, or that two others do.
#pragma once

#include <map>
#include <string_view>
#include <utility>

#include "bytecode/code.h"
#include "syntax/liveness.h"
#include "syntax/names.h"
#include "syntax/walk.h"

namespace plait::bytecode {

using syntax::Block;
using syntax::Expr;
using syntax::ExprId;
using syntax::Exprs;
using syntax::Position;
using syntax::StmtId;

/// Throws `syntax::NoDefinition`.
[[noreturn]] void decline(std::string_view construct, int line);

/// The code of each `FunctionDef` and `Lambda`.
using NestedCodes = std::map<syntax::NodeId, const Code*>;

struct Reading {
  syntax::Function function;
  NestedCodes codes;
};

class Draft {
 public:
  ExprId add(Expr expr) { return tree_.add(std::move(expr)); }
  StmtId add(syntax::StmtNode node, Position position) { return tree_.add({std::move(node), position}); }

  /// Adding a node invalidates these references.
  const Expr& operator[](ExprId id) const { return tree_[id]; }
  const syntax::Stmt& operator[](StmtId id) const { return tree_[id]; }

  /// Notes the code of the `FunctionDef` or `Lambda` with this body, which copies of the node have too.
  void set_code(syntax::NodeId body, const Code& code) { codes_[body] = &code; }

  /// An expression of the opposite truth, which evaluates the same things. Its value may differ otherwise.
  Expr negate(Expr test);
  /// `left and right` or `left or right`, as one flat operation.
  Expr connect(syntax::BoolOperator op, Expr left, Expr right);

  /// The variables that a comprehension binds in its own scope.
  [[nodiscard]] syntax::NameSet variables_of(const Expr& comprehension) const;

  /// Requires: `function` is a `FunctionDef`.
  [[nodiscard]] syntax::Liveness liveness_of(StmtId function) const { return {tree_, function}; }

  /// A sound tree of `root` and what is below it.
  [[nodiscard]] Reading finish(StmtId root) const;

 private:
  syntax::Tree tree_;
  NestedCodes codes_;  ///< By the body of a lambda, or the first statement of a `def`.
};

}  // namespace plait::bytecode
