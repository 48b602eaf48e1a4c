// The rules for statements.
#include "calls/attributes.h"
#include "calls/builder.h"
#include "calls/containers.h"

namespace plait::calls {
namespace {

using syntax::ExprId;
using syntax::NodeId;
using syntax::StmtId;

/// Each `add` sets up the flows of one kind of statement. Their order is the business of `Locals`.
class StatementRules {
 public:
  StatementRules(Builder& builder, StmtId node)
      : builder_(builder),
        heap_(builder.heap()),
        network_(heap_.network()),
        tree_(builder.tree()),
        node_(node) {}

  // Definitions

  void add(const syntax::FunctionDef& node) {
    const Node function = network_.add_node();
    builder_.bind(node.name, node_, decorate(node.decorator_list, function));
    std::vector<std::optional<Node>> defaults = builder_.defaults_of(node.parameters);
    open_type_params(node.type_params);
    for (const syntax::Parameter& parameter : node.parameters) builder_.escape(parameter.annotation);
    builder_.escape(node.returns);
    network_.flow(builder_.make_function(node_, std::move(defaults)), function);
  }

  /// A class is not tracked: it is unknown, and what its body binds escapes.
  void add(const syntax::ClassDef& node) {
    builder_.bind(node.name, node_, decorate(node.decorator_list, heap_.unknown()));
    open_type_params(node.type_params);
    for (const ExprId base : node.bases) builder_.escape(base);
    for (const syntax::Keyword& keyword : node.keywords) builder_.escape(keyword.value);
    Scope& scope = builder_.open_scope(true);
    scope.is_class = true;
    for (const std::string& name : resolve_scopes(tree_, {}, node.body, {}).locals) {
      scope.variables[name] = builder_.hidden_variable();
    }
    builder_.execute(node.body);
  }

  void add(const syntax::TypeAlias& node) {
    builder_.plan(Store{node.name, heap_.unknown()});
    open_type_params(node.type_params);
    builder_.open_scope(true);
    builder_.escape(node.value);
  }

  // Other statements

  void add(const syntax::ExprStmt& node) { builder_.evaluate(node.value); }

  void add(const syntax::Return& node) {
    if (node.value) builder_.plan(Evaluate{*node.value, builder_.returned()});
  }

  void add(const syntax::Assign& node) {
    const Node value = builder_.evaluate(node.value);
    for (const ExprId target : node.targets) builder_.plan(Store{target, value});
  }

  void add(const syntax::AnnAssign& node) {
    // A function never evaluates the annotations of its variables.
    if (builder_.is_in_class()) builder_.escape(node.annotation);
    if (node.value) return builder_.plan(Store{node.target, builder_.evaluate(node.value)});
    for (const NodeId part : children(tree_, node.target)) builder_.evaluate(std::get<ExprId>(part));
  }

  void add(const syntax::AugAssign& node) {
    const Node before = network_.add_node();
    const Node after = network_.add_node();
    if (const auto* attribute = tree_[node.target].as<syntax::Attribute>()) {
      const Node base = builder_.evaluate(attribute->value);
      load_attribute(heap_, base, attribute->attr, before);
      store_attribute(heap_, base, attribute->attr, after);
    } else if (const auto* item = tree_[node.target].as<syntax::Subscript>()) {
      const Node base = builder_.evaluate(item->value);
      const Node index = builder_.evaluate(item->slice);
      builder_.load_subscript(*item, base, index, before);
      builder_.store_subscript(*item, base, index, after);
    } else {
      builder_.plan(Evaluate{node.target, before});
      builder_.plan(Store{node.target, after});
    }
    combine_in_place(heap_, before, builder_.evaluate(node.value), after);
  }

  void add(const syntax::Delete& node) {
    for (const ExprId target : node.targets) builder_.plan(Store{target});
  }

  void add(const syntax::For& node) {
    builder_.plan(Store{node.target, iterate(heap_, builder_.evaluate(node.iter))});
    builder_.execute(node.body);
    builder_.execute(node.orelse);
  }

  void add(const syntax::With& node) {
    for (const auto& [manager, target] : node.items) {
      builder_.escape(manager);
      if (target) builder_.plan(Store{*target, heap_.unknown()});
    }
    builder_.execute(node.body);
  }

  void add(const syntax::Try& node) {
    for (const syntax::ExceptHandler& handler : node.handlers) {
      if (handler.name) builder_.bind(*handler.name, node_, heap_.unknown());
    }
    add_children([&](ExprId type) { builder_.evaluate(type); });
  }

  void add(const syntax::Raise& /*node*/) {
    add_children([&](ExprId exception) { builder_.escape(exception); });
  }

  void add(const syntax::Assert& node) {
    builder_.inspect(node.test);
    builder_.escape(node.msg);
  }

  void add(const syntax::Import& node) {
    for (const syntax::Alias& alias : node.names) {
      const std::string_view name = alias.name;
      const std::string_view bound = alias.asname ? name : name.substr(0, name.find('.'));
      builder_.bind(*alias.binds, node_, import_module(heap_, builder_.modules(), bound, 0));
    }
  }

  void add(const syntax::ImportFrom& node) {
    const std::string_view name = node.module ? std::string_view(*node.module) : std::string_view();
    const Node module = import_module(heap_, builder_.modules(), name, node.level);
    for (const syntax::Alias& alias : node.names) {
      const Node value = network_.add_node();
      load_attribute(heap_, module, alias.name, value);
      builder_.bind(*alias.binds, node_, value);
    }
  }

  void add(const syntax::Match& node) {
    const Node subject = builder_.evaluate(node.subject);
    for (const syntax::MatchCase& arm : node.cases) {
      builder_.plan(Destructure{arm.pattern, subject});
      builder_.inspect(arm.guard);
      builder_.execute(arm.body);
    }
  }

  /// `if`, `while`, and the statements without operands.
  void add(const auto& /*node*/) {
    add_children([&](ExprId test) { builder_.inspect(test); });
  }

 private:
  Node decorate(const syntax::Exprs& decorators, Node value) {
    for (std::size_t k = decorators.size(); k-- > 0;) {
      const Argument argument{.value = std::exchange(value, network_.add_node()), .key = 0};
      builder_.add_call({decorators[k], true, builder_.evaluate(decorators[k]), {argument}, value});
    }
    return value;
  }

  void open_type_params(const std::vector<syntax::TypeParam>& type_params) {
    if (type_params.empty()) return;
    Scope& scope = builder_.open_scope(false);
    for (const syntax::TypeParam& type_param : type_params) {
      scope.variables[type_param.name] = builder_.hidden_variable();
    }
    // Bounds and defaults are evaluated only when they are asked for.
    builder_.open_scope(true);
    for (const syntax::TypeParam& type_param : type_params) {
      builder_.escape(type_param.bound);
      builder_.escape(type_param.default_value);
    }
    builder_.close_scope();
  }

  void add_children(const auto& add_expression) {
    for (const NodeId child : children(tree_, node_)) {
      if (const auto* stmt = std::get_if<StmtId>(&child)) {
        builder_.plan(Execute{*stmt});
      } else {
        add_expression(std::get<ExprId>(child));
      }
    }
  }

  Builder& builder_;
  Heap& heap_;
  Network& network_;
  const syntax::Tree& tree_;
  StmtId node_;
};

}  // namespace

void add_statement(Builder& builder, Execute task) {
  StatementRules rules(builder, task.stmt);
  std::visit([&](const auto& node) { rules.add(node); }, builder.tree()[task.stmt].node);
}

}  // namespace plait::calls
