#include "calls/body.h"

#include <algorithm>
#include <deque>
#include <list>
#include <tuple>

#include "calls/attributes.h"
#include "calls/containers.h"
#include "calls/locals.h"
#include "support/restore.h"

namespace plait::calls {
namespace {

using syntax::ExprId;
using syntax::NodeId;
using syntax::PatternId;
using syntax::StmtId;

/// A scope inside the function that is not a function itself.
struct Scope {
  const Scope* parent = nullptr;
  bool is_class = false;
  bool is_deferred = false;  ///< It is no part of the function's flow graph.
  std::map<std::string, Variable, std::less<>> variables;
};

// An operand gets its node at once and its rules later, so a stack of tasks can replace the call stack.
// clang-format off
struct Execute { StmtId stmt; };
struct Evaluate { ExprId expr; Node out; };
struct Store { ExprId target; std::optional<Node> value; };  ///< Without a value, a deletion.
struct Destructure { PatternId pattern; Node subject; };
// clang-format on

using Task = std::variant<Execute, Evaluate, Store, Destructure>;

class Builder {
 public:
  Builder(Heap& heap, syntax::Codes& codes, int code)
      : heap_(heap),
        network_(heap.network()),
        codes_(codes),
        code_(code),
        definition_(codes.definition(code)),
        tree_(definition_.syntax.tree),
        locals_(network_, definition_.syntax, code) {}

  Summary build(std::span<const Variable> cells) && {
    const syntax::FunctionDef& function = definition_.syntax.def();
    summary_.modules = network_.add_node();
    for (const syntax::Parameter& parameter : function.parameters) add_parameter(parameter);
    for (std::size_t k = 0; k < cells.size(); ++k) {
      const Variable variable{network_.add_node(), network_.add_node(), cells[k].owner};
      outer_.emplace(definition_.free_variables[k], variable);
      summary_.free_variables.push_back(variable);
      summary_.frame.push_back(variable.read);
    }
    returned_ = network_.add_node();

    execute(function.body);
    std::vector<std::pair<Task, const Scope*>> stack;
    while (!planned_.empty() || !stack.empty()) {
      stack.insert(stack.end(), planned_.rbegin(), planned_.rend());
      planned_.clear();
      Task task;
      std::tie(task, scope_) = stack.back();
      stack.pop_back();
      std::visit([this](const auto& kind) { run(kind); }, task);
    }

    add_result(function.is_async);
    summary_.unused_parameters = locals_.link();
    std::ranges::copy(locals_.bindings(), std::back_inserter(summary_.frame));
    std::ranges::sort(summary_.calls, {}, [&](const CallSite& call) {
      const auto [line, column] = tree_[call.expr].position;
      return std::tuple(line, column, call.expr, call.is_decorator);
    });
    return std::move(summary_);
  }

 private:
  void add_parameter(const syntax::Parameter& parameter) {
    Summary::Parameter& added =
        summary_.parameters.emplace_back(Summary::Parameter{locals_.parameter(parameter.name)});
    if (!is_variadic(parameter)) return;
    const bool is_tuple = parameter.kind == syntax::ParameterKind::VarPositional;
    added.rest = &heap_.made_for(added.value, is_tuple ? ContainerKind::Tuple : ContainerKind::Dict);
  }

  void add_result(bool is_async) {
    summary_.result = network_.add_gate();
    if (!yielded_ && !is_async) return network_.flow(returned_, summary_.result);
    // What a generator or a coroutine returns comes out as an exception.
    heap_.escape(returned_);
    if (!yielded_) return network_.add(summary_.result, kUnknown);
    network_.flow(*yielded_, heap_.made_for(summary_.result, ContainerKind::Iterator).anywhere);
  }

  // Tasks

  void plan(Task task) { planned_.emplace_back(task, scope_); }

  void execute(const syntax::Block& block) {
    for (const StmtId stmt : block) plan(Execute{stmt});
  }

  Node evaluate(std::optional<ExprId> expr) {
    if (!expr || tree_[*expr].is<syntax::Constant>()) return heap_.data();
    if (const auto* name = tree_[*expr].as<syntax::Name>()) return read(name->id, *expr);
    const Node out = network_.add_node();
    plan(Evaluate{*expr, out});
    return out;
  }

  void inspect(std::optional<ExprId> expr) {
    if (expr) heap_.inspect(evaluate(expr));
  }

  void escape(std::optional<ExprId> expr) {
    if (expr) heap_.escape(evaluate(expr));
  }

  void run(Execute task) {
    node_ = task.stmt;
    std::visit([this](const auto& node) { add(node); }, tree_[task.stmt].node);
  }

  void run(Evaluate task) {
    node_ = task.expr;
    std::visit([&](const auto& node) { add(node, task.out); }, tree_[task.expr].node);
  }

  void run(Destructure task) {
    node_ = task.pattern;
    std::visit([&](const auto& node) { match(node, task.subject); }, tree_[task.pattern].node);
  }

  // Variables

  /// Nothing for a local of the function that is used as part of its flow graph.
  std::optional<Variable> find(std::string_view name, bool from_closure = false) {
    for (const Scope* scope = scope_; scope != nullptr; scope = scope->parent) {
      const bool is_visible = !scope->is_class || (scope == scope_ && !from_closure);
      const auto found = scope->variables.find(name);
      if (is_visible && found != scope->variables.end()) return found->second;
    }
    if (locals_.contains(name)) {
      const bool is_late = from_closure || (scope_ != nullptr && scope_->is_deferred);
      return is_late ? std::optional(locals_.capture(name)) : std::nullopt;
    }
    if (const auto found = outer_.find(name); found != outer_.end()) return found->second;
    // A free variable that no scope binds is one of those that a class makes, such as `__class__`.
    if (from_closure) return hidden_variable();
    return outer_[name] = global_variable(heap_, summary_.modules, name);
  }

  Variable hidden_variable() { return {heap_.unknown(), heap_.escaped()}; }

  Node read(std::string_view name, NodeId where) {
    const std::optional<Variable> variable = find(name);
    return variable ? variable->read : locals_.read(name, where);
  }

  void bind(std::string_view name, NodeId where, Node value) {
    const std::optional<Variable> variable = find(name);
    network_.flow(value, variable ? variable->write : locals_.bind(name, where));
  }

  /// Until the present task ends, or `scope_` is restored.
  Scope& open_scope(bool is_deferred) {
    Scope& scope = scopes_.emplace_back();
    scope.parent = scope_;
    scope.is_deferred = is_deferred || (scope_ != nullptr && scope_->is_deferred);
    scope_ = &scope;
    return scope;
  }

  void open_type_params(const std::vector<syntax::TypeParam>& type_params) {
    if (type_params.empty()) return;
    Scope& scope = open_scope(false);
    for (const syntax::TypeParam& type_param : type_params) {
      scope.variables[type_param.name] = hidden_variable();
    }
    const Restore outside(scope_);
    open_scope(true);
    for (const syntax::TypeParam& type_param : type_params) {
      escape(type_param.bound);
      escape(type_param.default_value);
    }
  }

  // Targets

  void run(Store task) {
    const syntax::Expr& target = tree_[task.target];
    const Node value = task.value.value_or(heap_.nothing());
    if (const auto* name = target.as<syntax::Name>()) {
      if (!task.value) read(name->id, task.target);
      bind(name->id, task.target, value);
    } else if (const auto* attribute = target.as<syntax::Attribute>()) {
      store_attribute(heap_, evaluate(attribute->value), attribute->attr, value);
    } else if (const auto* item = target.as<syntax::Subscript>()) {
      const Node base = evaluate(item->value);
      store_subscript(*item, base, evaluate(item->slice), value);
    } else {
      const auto* tuple = target.as<syntax::Tuple>();
      unpack(tuple != nullptr ? tuple->elts : target.as<syntax::List>()->elts, task.value);
    }
  }

  void store_subscript(const syntax::Subscript& target, Node base, Node index, Node value) {
    if (!tree_[target.slice].is<syntax::Slice>()) return store_item(heap_, base, index, value);
    // A list takes the elements of the value, but another object may keep the value itself.
    heap_.escape(value);
    store_item(heap_, base, index, iterate(heap_, value));
  }

  void unpack(const syntax::Exprs& targets, std::optional<Node> value) {
    std::int64_t position = 0;
    for (const ExprId target : targets) {
      if (!value) {
        plan(Store{target});
      } else if (const auto* starred = tree_[target].as<syntax::Starred>()) {
        plan(Store{starred->value, rest_of(*value)});
        position -= std::ssize(targets);
      } else {
        plan(Store{target, iterate(heap_, *value, position)});
      }
      ++position;
    }
  }

  /// The list that a starred target gets.
  Node rest_of(Node iterable) {
    const Node out = network_.add_node();
    network_.flow(iterate(heap_, iterable), heap_.made_for(out, ContainerKind::List).anywhere);
    return out;
  }

  // Expressions

  void add(const syntax::Name& node, Node out) { network_.flow(read(node.id, node_), out); }

  void add(const syntax::NamedExpr& node, Node out) {
    const Node value = evaluate(node.value);
    plan(Store{node.target, value});
    network_.flow(value, out);
  }

  void add(const syntax::IfExp& node, Node out) {
    inspect(node.test);
    plan(Evaluate{node.body, out});
    plan(Evaluate{node.orelse, out});
  }

  void add(const syntax::BoolOp& node, Node out) {
    for (const ExprId operand : node.values) {
      const Node value = evaluate(operand);
      heap_.inspect(value);
      network_.flow(value, out);
    }
  }

  void add(const syntax::BinOp& node, Node out) {
    const Node left = evaluate(node.left);
    combine(heap_, left, evaluate(node.right), out);
  }

  void add(const syntax::UnaryOp& node, Node out) {
    if (node.op != syntax::UnaryOperator::Not) {
      return combine(heap_, evaluate(node.operand), heap_.nothing(), out);
    }
    inspect(node.operand);
    network_.add(out, kData);
  }

  void add(const syntax::Compare& node, Node out) {
    using enum syntax::CompareOperator;
    network_.add(out, kData);
    Node left = evaluate(node.left);
    for (const auto& [op, operand] : node.comparisons) {
      const Node right = evaluate(operand);
      if (op == In || op == NotIn) {
        combine(heap_, left, iterate(heap_, right), network_.add_node());
      } else if (op != Is && op != IsNot) {
        combine(heap_, left, right, out);
      }
      left = right;
    }
  }

  void add(const syntax::Attribute& node, Node out) {
    load_attribute(heap_, evaluate(node.value), node.attr, out);
  }

  void add(const syntax::Subscript& node, Node out) {
    const Node base = evaluate(node.value);
    load_subscript(node, base, evaluate(node.slice), out);
  }

  void load_subscript(const syntax::Subscript& node, Node base, Node index, Node out) {
    if (tree_[node.slice].is<syntax::Slice>()) return load_slice(heap_, base, out);
    load_item(heap_, base, index, constant_key(node.slice), out);
  }

  [[nodiscard]] std::optional<Key> constant_key(ExprId index) const {
    const auto* unary = tree_[index].as<syntax::UnaryOp>();
    const bool is_negated = unary != nullptr && unary->op == syntax::UnaryOperator::USub;
    const auto* constant = tree_[is_negated ? unary->operand : index].as<syntax::Constant>();
    if (constant == nullptr) return std::nullopt;
    const std::int64_t sign = is_negated ? -1 : 1;
    if (const auto* number = std::get_if<std::int64_t>(&constant->value)) return sign * *number;
    if (const auto* truth = std::get_if<bool>(&constant->value)) return *truth ? sign : 0;
    if (const auto* text = std::get_if<std::string>(&constant->value)) return *text;
    return std::nullopt;
  }

  void add(const syntax::Yield& node, Node out) { add_yield(evaluate(node.value), out); }
  void add(const syntax::YieldFrom& node, Node out) { add_yield(iterate(heap_, evaluate(node.value)), out); }

  void add_yield(Node value, Node out) {
    if (!yielded_) yielded_ = network_.add_node();
    network_.flow(value, *yielded_);
    network_.add(out, kUnknown);
  }

  void add(const syntax::Constant& /*node*/, Node out) { network_.add(out, kData); }
  void add(const syntax::JoinedStr& /*node*/, Node out) { add_text(out); }
  void add(const syntax::FormattedValue& /*node*/, Node out) { add_text(out); }

  void add_text(Node out) {
    for (const NodeId part : children(tree_, node_)) inspect(std::get<ExprId>(part));
    network_.add(out, kData);
  }

  /// `await`, a slice, a t-string, a `*` in an annotation: each makes an object that may hold its operands.
  void add(const auto& /*node*/, Node out) {
    for (const NodeId part : children(tree_, node_)) escape(std::get<ExprId>(part));
    network_.add(out, kUnknown);
  }

  // Containers

  void add(const syntax::Tuple& node, Node out) { add_display(ContainerKind::Tuple, node.elts, out); }
  void add(const syntax::List& node, Node out) { add_display(ContainerKind::List, node.elts, out); }
  void add(const syntax::Set& node, Node out) { add_display(ContainerKind::Set, node.elts, out); }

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
        network_.flow(iterate(heap_, evaluate(starred->value)), container.anywhere);
        container.size.reset();
      } else if (container.size) {
        plan(Evaluate{element, heap_.entry(container, static_cast<std::int64_t>((*container.size)++))});
      } else {
        plan(Evaluate{element, container.anywhere});
      }
    }
  }

  void add(const syntax::Dict& node, Node out) {
    Container& dict = add_container(ContainerKind::Dict, out);
    for (const auto& [key, value] : node.items) {
      if (key) {
        plan(Evaluate{*key, dict.keys});
        plan(Evaluate{value, heap_.entry(dict, constant_key(*key))});
      } else {
        const Node other = evaluate(value);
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
    plan(Evaluate{node.key, comprehend(ContainerKind::Dict, node, node.value, out).keys});
  }

  /// Leaves the scope of the comprehension open.
  Container& comprehend(ContainerKind kind, const auto& node, ExprId element, Node out) {
    add_clauses(node.generators, kind == ContainerKind::Iterator);
    Container& container = add_container(kind, out);
    plan(Evaluate{element, container.anywhere});
    return container;
  }

  void add_clauses(const std::vector<syntax::Comprehension>& clauses, bool is_deferred) {
    const Node first = evaluate(clauses.front().iter);
    Scope& scope = open_scope(is_deferred);
    for (const std::string_view name : syntax::comprehension_variables(tree_, clauses)) {
      const Node value = summary_.frame.emplace_back(network_.add_node());
      scope.variables.emplace(name, Variable{value, value, code_});
    }
    for (const syntax::Comprehension& clause : clauses) {
      plan(Store{clause.target, iterate(heap_, &clause == &clauses.front() ? first : evaluate(clause.iter))});
      for (const ExprId test : clause.ifs) inspect(test);
    }
  }

  // Calls

  void add(const syntax::Call& node, Node out) {
    CallSite call{.expr = std::get<ExprId>(node_), .callee = evaluate(node.func), .result = out};
    for (const ExprId expr : node.args) {
      const auto* starred = tree_[expr].as<syntax::Starred>();
      Argument argument = starred != nullptr ? Argument{Argument::Kind::Starred, evaluate(starred->value)}
                                             : plain_argument(Argument::Kind::Positional, expr);
      argument.key = std::ssize(call.arguments);
      call.arguments.push_back(std::move(argument));
    }
    for (const auto& [keyword, expr] : node.keywords) {
      call.arguments.push_back(keyword ? plain_argument(Argument::Kind::Keyword, expr)
                                       : Argument{Argument::Kind::DoubleStarred, evaluate(expr)});
      call.arguments.back().key = keyword;
    }
    if (call.arguments.empty() && variable_name(node.func) == "super") read_receiver();
    summary_.calls.push_back(std::move(call));
  }

  Argument plain_argument(Argument::Kind kind, ExprId expr) {
    return {.kind = kind, .value = evaluate(expr), .variable = std::string(variable_name(expr))};
  }

  [[nodiscard]] std::string_view variable_name(ExprId expr) const {
    const auto* name = tree_[expr].as<syntax::Name>();
    return name != nullptr ? std::string_view(name->id) : std::string_view();
  }

  /// `super()` takes the first parameter from the frame.
  void read_receiver() {
    const syntax::Parameters& parameters = definition_.syntax.def().parameters;
    if (!parameters.empty()) heap_.escape(locals_.capture(parameters.front().name).read);
  }

  Node decorate(const syntax::Exprs& decorators, Node value) {
    for (std::size_t k = decorators.size(); k-- > 0;) {
      const Argument argument{.value = std::exchange(value, network_.add_node()), .key = 0};
      summary_.calls.push_back({decorators[k], true, evaluate(decorators[k]), {argument}, value});
    }
    return value;
  }

  // Functions and classes

  void add(const syntax::Lambda& node, Node out) {
    network_.flow(make_function(defaults_of(node.parameters)), out);
  }

  void add(const syntax::FunctionDef& node) {
    const Node function = network_.add_node();
    bind(node.name, node_, decorate(node.decorator_list, function));
    std::vector<std::optional<Node>> defaults = defaults_of(node.parameters);
    open_type_params(node.type_params);
    for (const syntax::Parameter& parameter : node.parameters) escape(parameter.annotation);
    escape(node.returns);
    network_.flow(make_function(std::move(defaults)), function);
  }

  std::vector<std::optional<Node>> defaults_of(const syntax::Parameters& parameters) {
    std::vector<std::optional<Node>> defaults(parameters.size());
    for (std::size_t k = 0; k < parameters.size(); ++k) {
      if (parameters[k].default_value) defaults[k] = evaluate(parameters[k].default_value);
    }
    return defaults;
  }

  Node make_function(std::vector<std::optional<Node>> defaults) {
    Function function{.modules = summary_.modules, .defaults = std::move(defaults)};
    try {
      function.code = codes_.nested(code_, node_);
      for (const std::string& name : codes_.definition(function.code).free_variables) {
        function.cells.push_back(*find(name, true));
      }
    } catch (const syntax::NoDefinition&) {
      return heap_.nothing();  // Dead code.
    }
    return heap_.holding(heap_.add(std::move(function)));
  }

  /// A class is not tracked: it is unknown, and what its body binds escapes.
  void add(const syntax::ClassDef& node) {
    bind(node.name, node_, decorate(node.decorator_list, heap_.unknown()));
    open_type_params(node.type_params);
    for (const ExprId base : node.bases) escape(base);
    for (const syntax::Keyword& keyword : node.keywords) escape(keyword.value);
    Scope& scope = open_scope(true);
    scope.is_class = true;
    for (const std::string& name : resolve_scopes(tree_, {}, node.body, {}).locals) {
      scope.variables[name] = hidden_variable();
    }
    execute(node.body);
  }

  void add(const syntax::TypeAlias& node) {
    plan(Store{node.name, heap_.unknown()});
    open_type_params(node.type_params);
    open_scope(true);
    escape(node.value);
  }

  // Statements

  void add(const syntax::ExprStmt& node) { evaluate(node.value); }

  void add(const syntax::Return& node) {
    if (node.value) plan(Evaluate{*node.value, returned_});
  }

  void add(const syntax::Assign& node) {
    const Node value = evaluate(node.value);
    for (const ExprId target : node.targets) plan(Store{target, value});
  }

  void add(const syntax::AnnAssign& node) {
    // A function never evaluates the annotations of its variables.
    if (scope_ != nullptr) escape(node.annotation);
    if (node.value) return plan(Store{node.target, evaluate(node.value)});
    for (const NodeId part : children(tree_, node.target)) evaluate(std::get<ExprId>(part));
  }

  void add(const syntax::AugAssign& node) {
    const Node before = network_.add_node();
    const Node after = network_.add_node();
    if (const auto* attribute = tree_[node.target].as<syntax::Attribute>()) {
      const Node base = evaluate(attribute->value);
      load_attribute(heap_, base, attribute->attr, before);
      store_attribute(heap_, base, attribute->attr, after);
    } else if (const auto* item = tree_[node.target].as<syntax::Subscript>()) {
      const Node base = evaluate(item->value);
      const Node index = evaluate(item->slice);
      load_subscript(*item, base, index, before);
      store_subscript(*item, base, index, after);
    } else {
      plan(Evaluate{node.target, before});
      plan(Store{node.target, after});
    }
    combine_in_place(heap_, before, evaluate(node.value), after);
  }

  void add(const syntax::Delete& node) {
    for (const ExprId target : node.targets) plan(Store{target});
  }

  void add(const syntax::For& node) {
    plan(Store{node.target, iterate(heap_, evaluate(node.iter))});
    execute(node.body);
    execute(node.orelse);
  }

  void add(const syntax::With& node) {
    for (const auto& [manager, target] : node.items) {
      escape(manager);
      if (target) plan(Store{*target, heap_.unknown()});
    }
    execute(node.body);
  }

  void add(const syntax::Try& node) {
    for (const syntax::ExceptHandler& handler : node.handlers) {
      if (handler.name) bind(*handler.name, node_, heap_.unknown());
    }
    add_children([&](ExprId type) { evaluate(type); });
  }

  void add(const syntax::Raise& /*node*/) {
    add_children([&](ExprId exception) { escape(exception); });
  }

  void add(const syntax::Assert& node) {
    inspect(node.test);
    escape(node.msg);
  }

  void add(const syntax::Import& node) {
    for (const syntax::Alias& alias : node.names) {
      const std::string_view name = alias.name;
      const std::string_view bound = alias.asname ? name : name.substr(0, name.find('.'));
      bind(*alias.binds, node_, import_module(heap_, summary_.modules, bound, 0));
    }
  }

  void add(const syntax::ImportFrom& node) {
    const std::string_view name = node.module ? std::string_view(*node.module) : std::string_view();
    const Node module = import_module(heap_, summary_.modules, name, node.level);
    for (const syntax::Alias& alias : node.names) {
      const Node value = network_.add_node();
      load_attribute(heap_, module, alias.name, value);
      bind(*alias.binds, node_, value);
    }
  }

  void add(const syntax::Match& node) {
    const Node subject = evaluate(node.subject);
    for (const syntax::MatchCase& arm : node.cases) {
      plan(Destructure{arm.pattern, subject});
      inspect(arm.guard);
      execute(arm.body);
    }
  }

  /// `if` and `while`, whose paths are the business of `Locals`, and the statements without operands.
  void add(const auto& /*node*/) {
    add_children([&](ExprId test) { inspect(test); });
  }

  void add_children(const auto& add_expression) {
    for (const NodeId child : children(tree_, node_)) {
      if (const auto* stmt = std::get_if<StmtId>(&child)) {
        plan(Execute{*stmt});
      } else {
        add_expression(std::get<ExprId>(child));
      }
    }
  }

  // Patterns

  void match(const syntax::MatchSingleton& /*node*/, Node /*subject*/) {}

  void match(const syntax::MatchValue& node, Node subject) {
    combine(heap_, subject, evaluate(node.value), network_.add_node());
  }

  void match(const syntax::MatchAs& node, Node subject) {
    if (node.pattern) plan(Destructure{*node.pattern, subject});
    if (node.name) bind(*node.name, node_, subject);
  }

  void match(const syntax::MatchOr& node, Node subject) {
    for (const PatternId pattern : node.patterns) plan(Destructure{pattern, subject});
  }

  void match(const syntax::MatchStar& node, Node sequence) {
    if (node.name) bind(*node.name, node_, rest_of(sequence));
  }

  void match(const syntax::MatchSequence& node, Node subject) {
    std::int64_t position = 0;
    for (const PatternId pattern : node.patterns) {
      const bool is_star = tree_[pattern].is<syntax::MatchStar>();
      plan(Destructure{pattern, is_star ? subject : iterate(heap_, subject, position)});
      position += is_star ? 1 - std::ssize(node.patterns) : 1;
    }
  }

  void match(const syntax::MatchMapping& node, Node subject) {
    for (std::size_t k = 0; k < node.keys.size(); ++k) {
      const Node value = network_.add_node();
      load_item(heap_, subject, evaluate(node.keys[k]), constant_key(node.keys[k]), value);
      plan(Destructure{node.patterns[k], value});
    }
    if (!node.rest) return;
    const Node rest = network_.add_node();
    load_slice(heap_, subject, rest);
    bind(*node.rest, node_, rest);
  }

  void match(const syntax::MatchClass& node, Node subject) {
    inspect(node.cls);
    if (node.patterns.empty() && node.kwd_patterns.empty()) return heap_.inspect(subject);
    heap_.escape(subject);
    for (const PatternId pattern : node.patterns) plan(Destructure{pattern, heap_.unknown()});
    for (const PatternId pattern : node.kwd_patterns) plan(Destructure{pattern, heap_.unknown()});
  }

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
  NodeId node_;                                         ///< The node of the running task.
  const Scope* scope_ = nullptr;                        ///< Its scope; null for the function's own.
};

}  // namespace

Summary summarize(Heap& heap, syntax::Codes& codes, int code, std::span<const Variable> cells) {
  return Builder(heap, codes, code).build(cells);
}

}  // namespace plait::calls
