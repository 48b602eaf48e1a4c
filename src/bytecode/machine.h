#pragma once

#include <string>
#include <vector>

#include "bytecode/function_reader.h"
#include "bytecode/state.h"

namespace plait::bytecode {

/// The text of a constant string, or null.
const std::string* text_of(const Expr& expr);

/// Runs one step on a `State`, which makes expressions where CPython would make values.
class Machine {
 public:
  /// Items take their serial numbers from `serial`. Finished statements are added to `statements`.
  Machine(FunctionReader& reader, const Step& step, State& state, Block& statements, int& serial)
      : reader_(reader),
        draft_(reader.draft()),
        code_(reader.code()),
        step_(step),
        state_(state),
        stack_(state.stack),
        statements_(statements),
        serial_(serial) {}

  /// Requires: the step is neither a `Branch` nor an `Iterate`.
  void run();

  template <class Kind>
  void push(Kind content) {
    stack_.push_back({std::move(content), ++serial_});
  }
  Expr pop_expr();

  /// Turns the iterable on the stack into an iterator, and gives its expression.
  ExprId start_loop();
  /// Pushes an item of the loop over `iterable`. Storing it gives the statement `target = iterable`.
  void await_item(ExprId iterable);

 private:
  // The stack (machine.cpp).
  [[noreturn]] void reject() const;
  Item& item_at(int depth);
  Item pop_item();
  ExprId pop() { return draft_.add(pop_expr()); }
  Exprs pop(int count);
  /// Where only its members matter, a constant `frozenset` can be the display that it was made from.
  Expr pop_collection();
  Expr expr_of(Item item);
  void push_node(syntax::ExprNode node) { push(Value{{std::move(node), step_.position}}); }
  /// For a node that starts where its first operand does. CPython puts some on the line of their last name.
  [[nodiscard]] Position start_with(ExprId first) const;
  void emit(syntax::StmtNode statement, Position position);
  [[nodiscard]] const std::string& name(int index) const { return code_.bytecode.names[index]; }

  // Operands and operators (machine.cpp).
  Expr variable();
  Expr attribute(const std::string& attribute);
  Expr subscript();
  ExprId slice(int bounds);
  void load_variable();
  void load_constant();
  Expr expr_of(const Constant& constant);
  void load_super_attribute();
  void apply(syntax::UnaryOperator op);
  void apply_binary();
  void compare();
  void yield();
  void give_back();
  void raise();

  // Displays and calls (displays.cpp).
  void build_dict();
  void build_string();
  void format();
  void add_to_display();
  Expr pop_callee();
  void call();
  void call_implicitly();
  void call_unpacking();
  void set_function_attributes();

  // Assignments (assignments.cpp).
  void drop();
  void copy();
  void swap();
  void unpack();
  void store_variable();
  void store_part();
  void erase();
  void finish_update(const Expr* variable);
  /// Unless one is under way, starts an assignment of all that has been evaluated.
  void open_assignment();
  void open_unpacking(int count, int starred, int place);
  void store(std::optional<ExprId> target);
  void note_target(int place, std::optional<ExprId> target);
  /// Makes a tuple of each unpacking that has all its targets, and a statement of such an assignment.
  void close_finished();
  Exprs targets_of(const Targets& targets);

  FunctionReader& reader_;
  Draft& draft_;
  const Code& code_;
  const Step& step_;
  State& state_;
  Stack& stack_;
  Block& statements_;
  int& serial_;
};

}  // namespace plait::bytecode
