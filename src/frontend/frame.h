// One activation of a Python function while its graph is being built.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "frontend/translation.h"
#include "library/python/iteration.h"
#include "library/routine.h"
#include "support/error.h"
#include "support/restore.h"

namespace plait::frontend {

/// The default of a `Function`'s or a `Closure`'s parameter, or `Unbound`.
Object default_of(Builder& b, const Object& callee, std::size_t position, const std::string& name);

/// Refuses a type of which the host cannot make a Python object.
void require_python_form(const graph::Type& type);

class Frame {
 public:
  /// For a `Function` or a `Closure`. A `return` jumps to `returns`, or without it leaves the compiled
  /// function.
  Frame(Translation& translation, const Code& code, const Object& callee, Builder::Join* returns);

  /// Runs the body with an object for each parameter. Every path ends.
  void run(const Objects& arguments);
  /// The same for a generator. The paths that return jump with the last state.
  void run_generator(const Objects& arguments, const Object& state, const Builder::Step& step);
  /// Runs one `for` of a comprehension on one item.
  Object run_clause(const Object& clause, const Object& item);

 private:
  using Names = std::vector<std::string>;
  /// A variable that is captured holds a `Cell`.
  using Variables = std::map<std::string, Object>;
  /// A join, and the variables that travel to it.
  struct Destination {
    Builder::Join* join;
    const Names* variables;
  };
  /// In a generator, the variable that holds the state of its consumer.
  static constexpr const char* kConsumerState = "<state>";
  struct LoopExits {
    Destination on_break;
    Destination on_continue;
  };

  /// Does `work` as of some line, which checks record and refusals name.
  auto at_line(int line, const auto& work) {
    const Restore location(b_.writer().location, ir::Location{code_.number, line});
    try {
      return work();
    } catch (const graph::Refusal& refusal) {
      report(refusal, line);
    }
  }
  /// Does `work` as the translation of a node, which is to blame if it is refused.
  template <class Id>
  auto at_node(Id id, const auto& work) {
    const Restore culprit(translation_.culprit, translation_.culprit_at(code_, id));
    return at_line(tree_[id].position.line, work);
  }
  [[noreturn]] void report(const graph::Refusal& refusal, int line) const;

  // Variables (frame.cpp).
  [[nodiscard]] bool is_global(const std::string& name) const;
  /// What a variable that is no global holds, which may be a `Cell` or `Unbound`.
  Object slot(const std::string& name);
  /// Unless it `only_looks`, this uses up an iterator.
  Object read(const std::string& name, bool only_looks = false);
  void bind(const std::string& name, Object object);
  void assign(ExprId target, const Object& object);
  void assign_each(const syntax::Exprs& targets, const Object& iterable);
  /// The variables that a statement assigns and that are live at some point.
  [[nodiscard]] Names assigned_and_live(StmtId statement, const syntax::LiveSet& live) const;
  /// Whether an expression reads something that another thread could change.
  [[nodiscard]] bool may_be_shared(syntax::NodeId node) const;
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
  void roll(StmtId id, const syntax::For& statement, const library::Sequence& sequence, Destination after);
  void unroll(StmtId id, const syntax::For& statement, const library::Sequence& sequence, Destination after);
  /// Runs a `for` over an iterable that is no union, up to where its items run out.
  void run_for(StmtId id, const syntax::For& statement, const Object& iterable, Destination after);
  void fold(StmtId id, const syntax::For& statement, const Object& iterable, Destination after);
  /// False if `build` is refused and `may_fail`.
  bool attempt(StmtId id, bool may_fail, const std::function<void()>& build);
  void go_to_unless(ir::Value condition, Destination destination);
  [[noreturn]] void give_back(const Object& result);
  /// What a region gives at its end: see `Unit::Region`.
  Object outputs_of_region(const syntax::Tuple& variables);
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
  Object evaluate(const syntax::Yield& yield);
  Object evaluate(const syntax::YieldFrom& yield);
  /// The consumer's state, for a `yield` to replace.
  Object& consumer_state();
  Object evaluate(const syntax::List& list);
  Object evaluate(const syntax::Dict& dict);
  Object evaluate(const syntax::JoinedStr& text);
  Object evaluate(const syntax::FormattedValue& field);
  Object evaluate_connective(syntax::BoolOperator op, std::span<const ExprId> operands);
  Object evaluate_chain(const Object& left, std::span<const syntax::Comparison> comparisons);

  Object evaluate(const syntax::Call& node);  // In calls.cpp.

  // Nested functions (closures.cpp).
  Object new_cell(const std::string& name);
  Object make_closure(syntax::NodeId node, const syntax::Parameters& parameters);
  void execute(StmtId id, const syntax::FunctionDef& statement);

  // Comprehensions (comprehensions.cpp).
  /// The iterator of a comprehension's elements.
  Object generate(ExprId id);

  Object iterate_clause(ExprId id, int position, const Object& iterable, const Variables& seen);

  Translation& translation_;
  Builder& b_;
  const Code& code_;
  const syntax::Tree& tree_;
  Object function_;  ///< The `Function` that this code is, or is nested in.
  Builder::Join* returns_;
  Variables variables_;
  const Builder::Step* consumer_ = nullptr;  ///< Of a generator.
  const LoopExits* loop_ = nullptr;
  bool conditional_ = false;  ///< Within a part of an expression that may be skipped.
  bool raising_ = false;      ///< Within the operand of `raise`, or the message of `assert`.
};

}  // namespace plait::frontend
