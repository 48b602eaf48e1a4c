#include "bytecode/draft.h"

#include <concepts>
#include <deque>

#include "support/overloaded.h"
#include "support/text.h"
#include "syntax/codes.h"
#include "syntax/schema.h"
#include "syntax/verify.h"

namespace plait::bytecode {
namespace {

using syntax::NodeId;

/// Calls `visit(id)` for each child of a node, or of a part of one.
template <class Value>
void for_each_id(Value& value, const auto& visit) {
  if constexpr (std::same_as<Value, ExprId> || std::same_as<Value, StmtId>) {
    visit(value);
  } else if constexpr (syntax::Described<Value>) {
    syntax::for_each_field(value, [&](const auto& /*field*/, auto& member) { for_each_id(member, visit); });
  } else if constexpr (requires { value.has_value(); }) {
    if (value) for_each_id(*value, visit);
  } else if constexpr (requires { value.emplace_back(); }) {
    for (auto& item : value) for_each_id(item, visit);
  }
}

/// Copies each node in two turns. The first takes a copy and finds its children, which then replace their ids
/// in it. The second adds it to the new tree.
class Copier {
 public:
  Copier(const syntax::Tree& from, const NestedCodes& codes) : from_(from), codes_(codes) {}

  Reading run(StmtId root) && {
    result_.function.root = root;
    stack_.emplace_back(Task<StmtId, syntax::Stmt>{&result_.function.root});
    while (!stack_.empty()) std::visit([this](auto& task) { take_turn(task); }, stack_.back());
    return std::move(result_);
  }

 private:
  template <class Id, class Node>
  struct Task {
    Id* id;
    std::optional<Node> copy;
  };
  using AnyTask = std::variant<Task<ExprId, Expr>, Task<StmtId, syntax::Stmt>>;

  template <class Id, class Node>
  void take_turn(Task<Id, Node>& task) {
    if (task.copy) {
      const Code* code = code_of(from_[*task.id]);
      *task.id = result_.function.tree.add(std::move(*task.copy));
      if (code != nullptr) result_.codes[*task.id] = code;
      stack_.pop_back();
      return;
    }
    std::vector<AnyTask> children;
    const Overloaded note{[&](ExprId& id) { children.emplace_back(Task<ExprId, Expr>{&id}); },
                          [&](StmtId& id) { children.emplace_back(Task<StmtId, syntax::Stmt>{&id}); }};
    std::visit([&](auto& node) { for_each_id(node, note); }, task.copy.emplace(from_[*task.id]).node);
    stack_.insert(stack_.end(), children.rbegin(), children.rend());
  }

  [[nodiscard]] const Code* code_of(const Expr& expr) const {
    const auto* lambda = expr.as<syntax::Lambda>();
    return lambda == nullptr ? nullptr : codes_.at(lambda->body);
  }

  [[nodiscard]] const Code* code_of(const syntax::Stmt& stmt) const {
    const auto* function = stmt.as<syntax::FunctionDef>();
    return function == nullptr ? nullptr : codes_.at(function->body.front());
  }

  const syntax::Tree& from_;
  const NestedCodes& codes_;
  Reading result_;
  std::deque<AnyTask> stack_;  ///< A deque, since tasks point into those below them.
};

}  // namespace

void decline(std::string_view construct, int line) {
  throw syntax::NoDefinition{cat("its bytecode has ", construct, line > 0 ? cat(" on line ", line) : "")};
}

Expr Draft::negate(Expr test) {
  using enum syntax::CompareOperator;
  if (const auto* unary = test.as<syntax::UnaryOp>();
      unary != nullptr && unary->op == syntax::UnaryOperator::Not) {
    return tree_[unary->operand];
  }
  if (auto* connective = std::get_if<syntax::BoolOp>(&test.node)) {
    const bool is_and = connective->op == syntax::BoolOperator::And;
    connective->op = is_and ? syntax::BoolOperator::Or : syntax::BoolOperator::And;
    for (ExprId& operand : connective->values) operand = add(negate(tree_[operand]));
    return test;
  }
  auto* compare = std::get_if<syntax::Compare>(&test.node);
  if (compare != nullptr && compare->comparisons.size() == 1 && compare->comparisons[0].op >= Is) {
    syntax::CompareOperator& op = compare->comparisons[0].op;
    op = op == Is ? IsNot : op == IsNot ? Is : op == In ? NotIn : In;
    return test;
  }
  const Position position = test.position;
  return {syntax::UnaryOp{syntax::UnaryOperator::Not, add(std::move(test))}, position};
}

Expr Draft::connect(syntax::BoolOperator op, Expr left, Expr right) {
  const Position position = left.position;
  const auto operands = [&](Expr expr) {
    auto* same = std::get_if<syntax::BoolOp>(&expr.node);
    return same != nullptr && same->op == op ? std::move(same->values) : Exprs{add(std::move(expr))};
  };
  Exprs values = operands(std::move(left));
  for (const ExprId value : operands(std::move(right))) values.push_back(value);
  return {syntax::BoolOp{op, std::move(values)}, position};
}

syntax::NameSet Draft::variables_of(const Expr& comprehension) const {
  syntax::NameSet names;
  const auto collect = [&](const auto& node) {
    if constexpr (requires { node.generators; }) {
      for (const std::string_view name : comprehension_variables(tree_, node.generators)) names.emplace(name);
    }
  };
  std::visit(collect, comprehension.node);
  return names;
}

Reading Draft::finish(StmtId root) const {
  Reading reading = Copier(tree_, codes_).run(root);
  syntax::verify(reading.function.tree);
  return reading;
}

}  // namespace plait::bytecode
