// What the rules for statements, expressions and targets share while they summarise one function.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "calls/locals.h"
#include "calls/summary.h"

namespace plait::calls {

// An operand gets its node at once and its rules later, so a stack of tasks can replace the call stack.
// clang-format off
struct Execute { syntax::StmtId stmt; };
struct Evaluate { syntax::ExprId expr; Node out; };
struct Store { syntax::ExprId target; std::optional<Node> value; };  ///< Without a value, a deletion.
struct Destructure { syntax::PatternId pattern; Node subject; };
// clang-format on

using Task = std::variant<Execute, Evaluate, Store, Destructure>;

/// A scope inside the function that is not a function itself.
struct Scope {
  const Scope* parent = nullptr;
  bool is_class = false;
  bool is_deferred = false;  ///< It is no part of the function's flow graph.
  std::map<std::string, Variable, std::less<>> variables;
};

class Builder {
 public:
  Builder(Heap& heap, syntax::Codes& codes, int code);

  Summary build(std::span<const Variable> cells) &&;

  Heap& heap() { return heap_; }
  [[nodiscard]] const syntax::Tree& tree() const { return tree_; }
  [[nodiscard]] Node modules() const { return summary_.modules; }
  [[nodiscard]] Node returned() const { return returned_; }

  // Tasks. Each runs in the scope that was open when it was planned.

  void plan(Task task) { planned_.emplace_back(task, scope_); }
  void execute(const syntax::Block& block);

  /// The node of an expression's values, to read from and never to add to.
  Node evaluate(std::optional<syntax::ExprId> expr);
  void inspect(std::optional<syntax::ExprId> expr) { heap_.inspect(evaluate(expr)); }
  void escape(std::optional<syntax::ExprId> expr) { heap_.escape(evaluate(expr)); }

  // Variables. `where` is the node that holds the name.

  Node read(std::string_view name, syntax::NodeId where);
  void bind(std::string_view name, syntax::NodeId where, Node value);

  /// Stays open until it is closed, or the running task ends.
  Scope& open_scope(bool is_deferred);
  void close_scope() { scope_ = scope_->parent; }
  [[nodiscard]] bool is_in_class() const { return scope_ != nullptr && scope_->is_class; }

  /// A variable of a comprehension.
  Variable add_inner_variable();
  /// One that is not tracked: it reads as unknown, and what is stored in it escapes.
  Variable hidden_variable() { return {heap_.unknown(), heap_.escaped()}; }
  /// What `super()` does: it takes the first parameter from the frame.
  void read_receiver();

  // Subscripts

  [[nodiscard]] std::optional<Key> constant_key(syntax::ExprId index) const;
  void load_subscript(const syntax::Subscript& node, Node base, Node index, Node out);
  void store_subscript(const syntax::Subscript& target, Node base, Node index, Node value);

  // Functions

  std::vector<std::optional<Node>> defaults_of(const syntax::Parameters& parameters);
  /// The function that a `def` or a lambda makes.
  Node make_function(syntax::NodeId definition, std::vector<std::optional<Node>> defaults);
  void add_call(CallSite call) { summary_.calls.push_back(std::move(call)); }
  void yield(Node value);

 private:
  void add_parameter(const syntax::Parameter& parameter);
  void run_tasks();
  void add_result(bool is_async);

  /// Nothing for a local of the function that is used as part of its flow graph.
  std::optional<Variable> find(std::string_view name, bool from_closure = false);

  Heap& heap_;
  Network& network_;
  syntax::Codes& codes_;
  int code_;
  const syntax::Definition& definition_;
  const syntax::Tree& tree_;

  Summary summary_;
  Node returned_{};
  std::optional<Node> yielded_;

  Locals locals_;
  std::map<std::string_view, Variable> outer_;  ///< Free variables, and the globals met so far.
  std::list<Scope> scopes_;

  std::vector<std::pair<Task, const Scope*>> planned_;  ///< By the running task, first task first.
  const Scope* scope_ = nullptr;                        ///< Null for the function's own.
};

void add_statement(Builder& builder, Execute task);
void add_expression(Builder& builder, Evaluate task);
void add_store(Builder& builder, Store task);
void add_pattern(Builder& builder, Destructure task);

}  // namespace plait::calls
