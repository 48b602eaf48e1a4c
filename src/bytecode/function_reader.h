#pragma once

#include <optional>

#include "bytecode/draft.h"
#include "bytecode/state.h"
#include "bytecode/used_names.h"

namespace plait::bytecode {

/// A place where paths meet, which is after a branch or a loop, or at the head of a loop.
struct Meeting {
  int offset;
  StmtId statement;  ///< The loop, or else what comes next.
};

/// Reads one code object into the draft, and with further readers the code nested in it.
class FunctionReader {
 public:
  FunctionReader(Draft& draft, const Code& code, FunctionReader* parent);

  /// The function as a statement, whether it was a `def` or a lambda.
  StmtId read_def(std::string name, const Closure& closure);
  Expr read_lambda(const Closure& closure);
  /// For the code of a comprehension that is not inlined.
  Expr read_comprehension(Expr first_iterable);

  [[nodiscard]] Draft& draft() const { return draft_; }
  [[nodiscard]] const Code& code() const { return code_; }
  [[nodiscard]] const Steps& steps() const { return steps_; }
  [[nodiscard]] const NameAnalysis& names() const { return names_; }
  /// What stands for the parameter, if the code is that of a comprehension.
  [[nodiscard]] const std::optional<Expr>& first_iterable() const { return first_iterable_; }

 private:
  void check_constructs() const;
  syntax::Parameters read_parameters(const Closure& closure, std::optional<ExprId>& returns);
  Block read_body();
  /// Declines a tree whose branches and loops would not carry all that those of the code do.
  void check_carried(StmtId function) const;
  /// The statements without which Python's rules would give some name another scope than it has in the code.
  Block declarations();
  [[nodiscard]] syntax::NameSet unbound_locals() const;
  /// A lambda or a comprehension can declare nothing, so the function around it does.
  void hand_up_globals() const;

  Draft& draft_;
  const Code& code_;
  FunctionReader* parent_;
  NameAnalysis names_;
  Steps steps_;
  std::optional<Expr> first_iterable_;
  std::vector<Meeting> meetings_;
  UsedNames used_;  ///< From the entry, with what lambdas and comprehensions hand up.
  syntax::NameSet assigned_globals_;
};

}  // namespace plait::bytecode
