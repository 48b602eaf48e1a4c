// The rules for expressions.
#include "calls/attributes.h"
#include "calls/builder.h"
#include "calls/containers.h"

namespace plait::calls {
namespace {

using syntax::ExprId;
using syntax::NodeId;

/// Each `add` makes the values of one kind of expression flow to `out`.
class ExpressionRules {
 public:
  ExpressionRules(Builder& builder, ExprId node)
      : builder_(builder),
        heap_(builder.heap()),
        network_(heap_.network()),
        tree_(builder.tree()),
        node_(node) {}

  void add(const syntax::Name& node, Node out) { network_.flow(builder_.read(node.id, node_), out); }

  void add(const syntax::NamedExpr& node, Node out) {
    const Node value = builder_.evaluate(node.value);
    builder_.plan(Store{node.target, value});
    network_.flow(value, out);
  }

  void add(const syntax::IfExp& node, Node out) {
    builder_.inspect(node.test);
    builder_.plan(Evaluate{node.body, out});
    builder_.plan(Evaluate{node.orelse, out});
  }

  void add(const syntax::BoolOp& node, Node out) {
    for (const ExprId operand : node.values) {
      const Node value = builder_.evaluate(operand);
      heap_.inspect(value);
      network_.flow(value, out);
    }
  }

  void add(const syntax::BinOp& node, Node out) {
    const Node left = builder_.evaluate(node.left);
    combine(heap_, left, builder_.evaluate(node.right), out);
  }

  void add(const syntax::UnaryOp& node, Node out) {
    if (node.op != syntax::UnaryOperator::Not) {
      return combine(heap_, builder_.evaluate(node.operand), heap_.nothing(), out);
    }
    builder_.inspect(node.operand);
    network_.add(out, kData);
  }

  void add(const syntax::Compare& node, Node out) {
    using enum syntax::CompareOperator;
    network_.add(out, kData);
    Node left = builder_.evaluate(node.left);
    for (const auto& [op, operand] : node.comparisons) {
      const Node right = builder_.evaluate(operand);
      if (op == In || op == NotIn) {
        combine(heap_, left, iterate(heap_, right), network_.add_node());
      } else if (op != Is && op != IsNot) {
        combine(heap_, left, right, out);
      }
      left = right;
    }
  }

  void add(const syntax::Attribute& node, Node out) {
    load_attribute(heap_, builder_.evaluate(node.value), node.attr, out);
  }

  void add(const syntax::Subscript& node, Node out) {
    const Node base = builder_.evaluate(node.value);
    builder_.load_subscript(node, base, builder_.evaluate(node.slice), out);
  }

  void add(const syntax::Yield& node, Node out) { add_yield(builder_.evaluate(node.value), out); }
  void add(const syntax::YieldFrom& node, Node out) {
    add_yield(iterate(heap_, builder_.evaluate(node.value)), out);
  }

  void add(const syntax::Constant& /*node*/, Node out) { network_.add(out, kData); }
  void add(const syntax::JoinedStr& /*node*/, Node out) { add_text(out); }
  void add(const syntax::FormattedValue& /*node*/, Node out) { add_text(out); }

  /// `await`, a slice, a t-string, a `*` in an annotation: each makes an object that may hold its operands.
  void add(const auto& /*node*/, Node out) {
    for (const NodeId part : children(tree_, node_)) builder_.escape(std::get<ExprId>(part));
    network_.add(out, kUnknown);
  }

  // Containers

  void add(const syntax::Tuple& node, Node out) { add_display(ContainerKind::Tuple, node.elts, out); }
  void add(const syntax::List& node, Node out) { add_display(ContainerKind::List, node.elts, out); }
  void add(const syntax::Set& node, Node out) { add_display(ContainerKind::Set, node.elts, out); }

  void add(const syntax::Dict& node, Node out) {
    Container& dict = add_container(ContainerKind::Dict, out);
    for (const auto& [key, value] : node.items) {
      if (key) {
        builder_.plan(Evaluate{*key, dict.keys});
        builder_.plan(Evaluate{value, heap_.entry(dict, builder_.constant_key(*key))});
      } else {
        const Node other = builder_.evaluate(value);
        network_.flow(iterate(heap_, other), dict.keys);
        network_.flow(look_up(heap_, other), dict.anywhere);
      }
    }
  }

  void add(const syntax::ListComp& node, Node out) { comprehend(ContainerKind::List, node, node.elt, out); }
  void add(const syntax::SetComp& node, Node out) { comprehend(ContainerKind::Set, node, node.elt, out); }
  void add(const syntax::GeneratorExp& node, Node out) {
    comprehend(ContainerKind::Iterator, node, node.elt, out);
  }

  void add(const syntax::DictComp& node, Node out) {
    builder_.plan(Evaluate{node.key, comprehend(ContainerKind::Dict, node, node.value, out).keys});
  }

  // Calls

  void add(const syntax::Call& node, Node out) {
    CallSite call{.expr = node_, .callee = builder_.evaluate(node.func), .result = out};
    for (const ExprId expr : node.args) {
      const auto* starred = tree_[expr].as<syntax::Starred>();
      Argument argument = starred != nullptr
                              ? Argument{Argument::Kind::Starred, builder_.evaluate(starred->value)}
                              : plain_argument(Argument::Kind::Positional, expr);
      argument.key = std::ssize(call.arguments);
      call.arguments.push_back(std::move(argument));
    }
    for (const auto& [keyword, expr] : node.keywords) {
      call.arguments.push_back(keyword ? plain_argument(Argument::Kind::Keyword, expr)
                                       : Argument{Argument::Kind::DoubleStarred, builder_.evaluate(expr)});
      call.arguments.back().key = keyword;
    }
    if (call.arguments.empty() && variable_name(node.func) == "super") builder_.read_receiver();
    builder_.add_call(std::move(call));
  }

  void add(const syntax::Lambda& node, Node out) {
    network_.flow(builder_.make_function(node_, builder_.defaults_of(node.parameters)), out);
  }

 private:
  void add_yield(Node value, Node out) {
    builder_.yield(value);
    network_.add(out, kUnknown);
  }

  void add_text(Node out) {
    for (const NodeId part : children(tree_, node_)) builder_.inspect(std::get<ExprId>(part));
    network_.add(out, kData);
  }

  Container& add_container(ContainerKind kind, Node out) {
    const Value container = heap_.add_container(kind);
    network_.add(out, container);
    return *heap_.as<Container>(container);
  }

  void add_display(ContainerKind kind, const syntax::Exprs& elements, Node out) {
    Container& container = add_container(kind, out);
    container.size = 0;
    for (const ExprId element : elements) {
      if (const auto* starred = tree_[element].as<syntax::Starred>()) {
        network_.flow(iterate(heap_, builder_.evaluate(starred->value)), container.anywhere);
        container.size.reset();
      } else if (container.size) {
        builder_.plan(
            Evaluate{element, heap_.entry(container, static_cast<std::int64_t>((*container.size)++))});
      } else {
        builder_.plan(Evaluate{element, container.anywhere});
      }
    }
  }

  /// Leaves the scope of the comprehension open.
  Container& comprehend(ContainerKind kind, const auto& node, ExprId element, Node out) {
    add_clauses(node.generators, kind == ContainerKind::Iterator);
    Container& container = add_container(kind, out);
    builder_.plan(Evaluate{element, container.anywhere});
    return container;
  }

  void add_clauses(const std::vector<syntax::Comprehension>& clauses, bool is_deferred) {
    const Node first = builder_.evaluate(clauses.front().iter);
    Scope& scope = builder_.open_scope(is_deferred);
    for (const std::string_view name : syntax::comprehension_variables(tree_, clauses)) {
      scope.variables.emplace(name, builder_.add_inner_variable());
    }
    for (const syntax::Comprehension& clause : clauses) {
      builder_.plan(
          Store{clause.target,
                iterate(heap_, &clause == &clauses.front() ? first : builder_.evaluate(clause.iter))});
      for (const ExprId test : clause.ifs) builder_.inspect(test);
    }
  }

  Argument plain_argument(Argument::Kind kind, ExprId expr) {
    return {.kind = kind, .value = builder_.evaluate(expr), .variable = std::string(variable_name(expr))};
  }

  [[nodiscard]] std::string_view variable_name(ExprId expr) const {
    const auto* name = tree_[expr].as<syntax::Name>();
    return name != nullptr ? std::string_view(name->id) : std::string_view();
  }

  Builder& builder_;
  Heap& heap_;
  Network& network_;
  const syntax::Tree& tree_;
  ExprId node_;
};

}  // namespace

void add_expression(Builder& builder, Evaluate task) {
  ExpressionRules rules(builder, task.expr);
  std::visit([&](const auto& node) { rules.add(node, task.out); }, builder.tree()[task.expr].node);
}

}  // namespace plait::calls
