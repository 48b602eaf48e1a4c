#include "calls/builder.h"

#include <algorithm>
#include <tuple>

#include "calls/attributes.h"
#include "calls/containers.h"
#include "support/overloaded.h"

namespace plait::calls {

using syntax::ExprId;
using syntax::NodeId;
using syntax::StmtId;

Summary summarize(Heap& heap, syntax::Codes& codes, int code, std::span<const Variable> cells) {
  return Builder(heap, codes, code).build(cells);
}

Builder::Builder(Heap& heap, syntax::Codes& codes, int code)
    : heap_(heap),
      network_(heap.network()),
      codes_(codes),
      code_(code),
      definition_(codes.definition(code)),
      tree_(definition_.syntax.tree),
      locals_(network_, definition_.syntax, code) {}

Summary Builder::build(std::span<const Variable> cells) && {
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
  run_tasks();

  add_result(function.is_async);
  summary_.unused_parameters = locals_.link();
  std::ranges::copy(locals_.bindings(), std::back_inserter(summary_.frame));
  std::ranges::sort(summary_.calls, {}, [&](const CallSite& call) {
    const auto [line, column] = tree_[call.expr].position;
    return std::tuple(line, column, call.expr, call.is_decorator);
  });
  return std::move(summary_);
}

void Builder::add_parameter(const syntax::Parameter& parameter) {
  Summary::Parameter& added =
      summary_.parameters.emplace_back(Summary::Parameter{locals_.parameter(parameter.name)});
  if (!is_variadic(parameter)) return;
  const bool is_tuple = parameter.kind == syntax::ParameterKind::VarPositional;
  added.rest = &heap_.made_for(added.value, is_tuple ? ContainerKind::Tuple : ContainerKind::Dict);
}

void Builder::add_result(bool is_async) {
  summary_.result = network_.add_gate();
  if (!yielded_ && !is_async) return network_.flow(returned_, summary_.result);
  // What a generator or a coroutine returns comes out as an exception.
  heap_.escape(returned_);
  if (!yielded_) return network_.add(summary_.result, kUnknown);
  network_.flow(*yielded_, heap_.made_for(summary_.result, ContainerKind::Iterator).anywhere);
}

// Tasks

void Builder::run_tasks() {
  std::vector<std::pair<Task, const Scope*>> stack;
  while (!planned_.empty() || !stack.empty()) {
    stack.insert(stack.end(), planned_.rbegin(), planned_.rend());
    planned_.clear();
    Task next;
    std::tie(next, scope_) = stack.back();
    stack.pop_back();
    std::visit(Overloaded{[this](Execute task) { add_statement(*this, task); },
                          [this](Evaluate task) { add_expression(*this, task); },
                          [this](Store task) { add_store(*this, task); },
                          [this](Destructure task) { add_pattern(*this, task); }},
               next);
  }
}

void Builder::execute(const syntax::Block& block) {
  for (const StmtId stmt : block) plan(Execute{stmt});
}

Node Builder::evaluate(std::optional<ExprId> expr) {
  if (!expr) return heap_.nothing();
  if (tree_[*expr].is<syntax::Constant>()) return heap_.data();
  if (const auto* name = tree_[*expr].as<syntax::Name>()) return read(name->id, *expr);
  const Node out = network_.add_node();
  plan(Evaluate{*expr, out});
  return out;
}

// Variables

std::optional<Variable> Builder::find(std::string_view name, bool from_closure) {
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

Node Builder::read(std::string_view name, NodeId where) {
  const std::optional<Variable> variable = find(name);
  return variable ? variable->read : locals_.read(name, where);
}

void Builder::bind(std::string_view name, NodeId where, Node value) {
  const std::optional<Variable> variable = find(name);
  network_.flow(value, variable ? variable->write : locals_.bind(name, where));
}

Scope& Builder::open_scope(bool is_deferred) {
  Scope& scope = scopes_.emplace_back();
  scope.parent = scope_;
  scope.is_deferred = is_deferred || (scope_ != nullptr && scope_->is_deferred);
  scope_ = &scope;
  return scope;
}

Variable Builder::add_inner_variable() {
  const Node value = summary_.frame.emplace_back(network_.add_node());
  return {value, value, code_};
}

void Builder::read_receiver() {
  const syntax::Parameters& parameters = definition_.syntax.def().parameters;
  if (!parameters.empty()) heap_.escape(locals_.capture(parameters.front().name).read);
}

// Subscripts

std::optional<Key> Builder::constant_key(ExprId index) const {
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

void Builder::load_subscript(const syntax::Subscript& node, Node base, Node index, Node out) {
  if (tree_[node.slice].is<syntax::Slice>()) return load_slice(heap_, base, out);
  load_item(heap_, base, index, constant_key(node.slice), out);
}

void Builder::store_subscript(const syntax::Subscript& target, Node base, Node index, Node value) {
  if (!tree_[target.slice].is<syntax::Slice>()) return store_item(heap_, base, index, value);
  // A list takes the elements of the value, but another object may keep the value itself.
  heap_.escape(value);
  store_item(heap_, base, index, iterate(heap_, value));
}

// Functions

std::vector<std::optional<Node>> Builder::defaults_of(const syntax::Parameters& parameters) {
  std::vector<std::optional<Node>> defaults(parameters.size());
  for (std::size_t k = 0; k < parameters.size(); ++k) {
    if (parameters[k].default_value) defaults[k] = evaluate(parameters[k].default_value);
  }
  return defaults;
}

Node Builder::make_function(NodeId definition, std::vector<std::optional<Node>> defaults) {
  Function function{.modules = summary_.modules, .defaults = std::move(defaults)};
  try {
    function.code = codes_.nested(code_, definition);
    for (const std::string& name : codes_.definition(function.code).free_variables) {
      function.cells.push_back(*find(name, true));
    }
  } catch (const syntax::NoDefinition&) {
    return heap_.nothing();  // Dead code.
  }
  return heap_.holding(heap_.add(std::move(function)));
}

void Builder::yield(Node value) {
  if (!yielded_) yielded_ = network_.add_node();
  network_.flow(value, *yielded_);
}

}  // namespace plait::calls
