// One activation of a Python function while its graph is being built.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/builder.h"
#include "library/python/iteration.h"
#include "library/routine.h"
#include "support/error.h"
#include "support/restore.h"
#include "syntax/liveness.h"

namespace plait::frontend {

using graph::Builder;
using graph::Kind;
using graph::Object;
using graph::Objects;
using graph::refuse;
using syntax::ExprId;
using syntax::StmtId;

/// What the frames of one translation share.
struct Translation {
  struct Analysis {
    const graph::Definition& definition;
    syntax::NameSet locals;
    syntax::Liveness liveness;
  };

  Builder& builder;
  std::map<int, Analysis> analyses;
  /// The calls and unrolled trips that lead to the present statement: what tells two copies of a loop apart.
  std::vector<std::uint32_t> route;
  std::map<std::vector<std::uint32_t>, Builder::Widening> widenings;
  int statements = 0;

  const Analysis& analyze(int function);
};

class Frame {
 public:
  /// A `return` jumps to `returns`, or without it leaves the compiled function.
  Frame(Translation& translation, int function, Builder::Join* returns);

  /// Runs the body with an object for each parameter. Every path ends.
  void run(const Objects& arguments);

 private:
  using Names = std::vector<std::string>;
  /// A join, and the variables that travel to it.
  struct Destination {
    Builder::Join* join;
    const Names* variables;
  };
  struct LoopExits {
    Destination on_break;
    Destination on_continue;
  };

  /// Does `work` as of some line, which checks record and refusals name.
  auto at_line(int line, const auto& work) {
    const Restore location(b_.writer().location, ir::Location{function_, line});
    try {
      return work();
    } catch (const graph::Refusal& refusal) {
      throw Unsupported(analysis_.definition.file, line, refusal.reason);
    }
  }

  // Variables (frame.cpp).
  Object read(const std::string& name);
  void bind(const std::string& name, Object object);
  void assign(ExprId target, const Object& object);
  void assign_each(const syntax::Exprs& targets, const Object& iterable);
  /// The variables that a statement assigns and that are live at some point.
  [[nodiscard]] Names assigned_and_live(StmtId statement, const syntax::LiveSet& live) const;
  [[nodiscard]] Object pack(const Names& names) const;
  void unpack(const Names& names, const Object& packed);
  [[noreturn]] void go_to(Destination destination);
  /// Runs `body`, then carries on with `names` merged from its end and from the jumps to its destination.
  void merging(const Names& names, const std::function<void(Destination)>& body);

  // Statements (statements.cpp). Each throws `PathEnded` if control does not come out of it.
  void execute(const syntax::Block& block);
  void execute(StmtId id, const syntax::If& statement);
  void execute(StmtId id, const syntax::While& statement);
  void execute(StmtId id, const syntax::For& statement);
  void execute(StmtId id, const syntax::Assign& statement);
  void execute(StmtId id, const syntax::AnnAssign& statement);
  void execute(StmtId id, const syntax::AugAssign& statement);
  void execute(StmtId id, const syntax::Delete& statement);
  void execute(StmtId id, const syntax::Return& statement);
  void execute(StmtId id, const syntax::Raise& statement);
  void execute(StmtId id, const syntax::Assert& statement);
  template <class Node>
  void execute(StmtId id, const Node& statement);
  void run_trip(const syntax::Block& body, LoopExits exits);
  /// Builds a loop over the variables that are live at its head, and leaves them as they are when the trips
  /// run out.
  void build_loop(StmtId id, ir::Value trips,
                  const std::function<void(Destination, ir::Value counter)>& trip);
  /// False if the body is refused, but has so few trips that it may compile unrolled: `for axis in
  /// range(a.ndim)`.
  bool try_rolled(StmtId id, const syntax::For& statement, const library::Sequence& sequence,
                  Destination after);
  void unroll(StmtId id, const syntax::For& statement, const library::Sequence& sequence, Destination after);
  void go_to_unless(ir::Value condition, Destination destination);
  [[noreturn]] void give_back(const Object& result);
  [[noreturn]] void raise(const Object& exception);

  // Expressions (expressions.cpp).
  Object evaluate(ExprId id);
  /// The truth of an expression, without making the object that `and` or `or` would give.
  ir::Value test(ExprId id);
  /// Evaluates one side of a branch within an expression.
  Object evaluate_if_taken(const Builder::Thunk& side);
  Objects evaluate_all(const syntax::Exprs& items);
  Object evaluate(const syntax::Constant& constant);
  Object evaluate(const syntax::Attribute& attribute);
  Object evaluate(const syntax::Slice& slice);
  Object evaluate(const syntax::JoinedStr& text);
  Object evaluate(const syntax::FormattedValue& field);
  Object evaluate_connective(syntax::BoolOperator op, std::span<const ExprId> operands);
  Object evaluate_chain(const Object& left, std::span<const syntax::Comparison> comparisons);

  // Calls (calls.cpp).
  Object evaluate_call(ExprId id, const syntax::Call& node);
  Object call(const Object& callee, const library::Call& arguments);
  Object inline_call(int function, const library::Call& arguments);

  Translation& translation_;
  Builder& b_;
  int function_;
  const Translation::Analysis& analysis_;
  const syntax::Tree& tree_;
  Builder::Join* returns_;
  std::map<std::string, Object> variables_;
  const LoopExits* loop_ = nullptr;
  bool conditional_ = false;  ///< Within a part of an expression that may be skipped.
  bool raising_ = false;      ///< Within the operand of `raise`, or the message of `assert`.
};

}  // namespace plait::frontend
