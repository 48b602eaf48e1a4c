#include "ir/verify.h"

#include <algorithm>
#include <map>

#include "ir/traverse.h"
#include "support/error.h"

namespace plait::ir {
namespace {

template <class... Nodes>
bool is_any(const Statement& statement) {
  return (std::holds_alternative<Nodes>(statement.node) || ...);
}

bool belongs_to(const Statement& statement, Form form) {
  if (is_any<Generate, Scan, Assign, Nonzero, MatMul>(statement)) return form == Form::Graph;
  if (is_any<Evaluate>(statement)) return form != Form::Machine;
  if (is_any<Nest>(statement)) return form == Form::Loops;
  if (is_any<Allocate, Count, Gemm>(statement)) return form != Form::Graph;
  if (is_any<Load, Store, Launch>(statement)) return form == Form::Machine;
  return true;
}

/// A scalar may stand for a vector of its dtype.
bool fits(Value value, Value variable) {
  return value->type == variable->type || value->type == Type{variable.dtype(), variable->type.rank};
}

class Verifier {
 public:
  explicit Verifier(Form form) : form_(form) {}

  void verify(const Function& function) {
    define(function.parameters);
    for (const Statement& statement : function.body) {
      if (const auto* procedure = statement.as<Procedure>()) procedures_[procedure->label] = procedure;
    }
    block(function.body);
    require(!falls_through(function.body), "the function falls off its end");
  }

 private:
  void require(bool holds, std::string_view fault) const {
    if (!holds) throw InternalError(cat(fault, ", in a statement from line ", line_));
  }

  void define(const Values& variables) {
    for (const Value variable : variables) {
      require(defined_.insert(variable).second, "a variable is defined twice");
      make_visible(variable);
    }
  }

  void make_visible(Value value) {
    visible_.insert(value);
    trail_.push_back(value);
  }

  /// An expression that has been checked counts as visible itself until its block ends.
  void use(Value value) {
    if (visible_.contains(value)) return;
    require(!value.is(Op::Variable) && !value.is(Op::Counter), "a variable is used outside its scope");
    require(form_ != Form::Machine || !(value.is(Op::View) || value.is(Op::Stretch)),
            "a view was not laid out");
    for (const Value operand : value->operands) use(operand);
    make_visible(value);
  }

  void jump(const Values& values, const Values& variables) const {
    require(std::ranges::equal(values, variables, fits), "a jump does not match its label");
  }

  void block(const Block& statements) {
    const std::size_t mark = trail_.size();
    for (const Statement& statement : statements) {
      line_ = statement.location.line;
      require(belongs_to(statement, form_), "a statement is of another form");
      require(!is_any<Jump, Leave>(statement) || &statement == &statements.back(), "code follows a jump");
      check(statement);
    }
    forget_since(mark);
  }

  void forget_since(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) visible_.erase(trail_.back());
  }

  void labelled(Label label, const Values& variables, const Block& body) {
    labels_[label] = &variables;
    block(body);
    labels_.erase(label);
    require(!falls_through(body), "a labelled block falls through");
  }

  void check(const Statement& statement) {
    if (const auto* loop = statement.as<Loop>(); loop != nullptr && loop->counter) {
      use(loop->counter[0]);
      define({loop->counter});
    }
    const Values indices = indices_of(statement);
    for (const Value value : uses_of(statement)) {
      use(value);
      require(std::ranges::all_of(value->indices, [&](Value index) { return contains(indices, index); }),
              "an index is not bound");
      require(!value->reads || is_any<Generate, Scan, Assign, Evaluate, Nest>(statement),
              "a stray read of memory");
    }
    if (const auto* scope = statement.as<Scope>()) labelled(scope->label, scope->results, scope->body);
    define(results_of(statement));

    if (const auto* loop = statement.as<Loop>()) {
      jump(loop->initial, loop->state);
      labelled(loop->label, loop->state, loop->body);
    } else if (const auto* procedure = statement.as<Procedure>()) {
      const std::size_t mark = trail_.size();
      define(procedure->parameters);
      labelled(procedure->label, procedure->results, procedure->body);
      forget_since(mark);
    } else if (const auto* invoke = statement.as<Invoke>()) {
      require(procedures_.contains(invoke->procedure), "an unknown procedure is invoked");
      jump(invoke->arguments, procedures_[invoke->procedure]->parameters);
      jump(procedures_[invoke->procedure]->results, invoke->results);
    } else if (const auto* branch = statement.as<If>()) {
      require(branch->condition->type == Type{DType::Bool}, "a condition is no bool");
      block(branch->then);
      block(branch->otherwise);
    } else if (const auto* transfer = statement.as<Jump>()) {
      require(labels_.contains(transfer->label), "a jump has no label around it");
      jump(transfer->values, *labels_[transfer->label]);
    } else if (const auto* generate = statement.as<Generate>()) {
      require(!generate->value || generate->value.dtype() == generate->result.dtype(),
              "an element is of another dtype");
    } else if (const auto* assign = statement.as<Assign>()) {
      check(assign->write);
    } else if (const auto* nest = statement.as<Nest>()) {
      for (const Write& write : nest->writes) check(write);
      for (const Value total : nest->totals) {
        require(std::ranges::equal(reduced_indices(total), nest->indices), "a total is not over its nest");
      }
    }
  }

  void check(const Write& write) const {
    require(write.value.dtype() == write.array.dtype(), "a write is of another dtype");
  }

  Form form_;
  int line_ = 0;
  ValueSet defined_;
  ValueSet visible_;
  Values trail_;
  std::map<Label, const Values*> labels_;
  std::map<Label, const Procedure*> procedures_;
};

}  // namespace

void verify(const Function& function, Form form) { Verifier(form).verify(function); }

}  // namespace plait::ir
