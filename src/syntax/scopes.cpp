#include "syntax/scopes.h"

#include <deque>

#include "support/error.h"

namespace plait::syntax {
namespace {

enum class ScopeKind : std::uint8_t {
  Function,  ///< Also a lambda.
  Class,
  Comprehension,
  Annotation,  ///< Holds type parameters, or the value of a `type` statement.
};

struct Scope {
  ScopeKind kind = ScopeKind::Function;
  Scope* parent = nullptr;
  Scope* owner = nullptr;         ///< Where `:=` binds: the nearest scope that is no comprehension.
  bool runs_in_root = false;      ///< The root, or a comprehension that runs as part of it.
  std::optional<NodeId> closure;  ///< Set if the root itself evaluates the node that makes this scope.

  NameSet bound;  ///< Local, unless declared otherwise.
  NameSet declared_global;
  NameSet declared_nonlocal;

  // In code that can run.
  NameSet mentioned;
  NameSet assigned;
  NameSet mutated;

  Captures inner;  ///< What the scopes nested in this one leave unresolved.

  [[nodiscard]] bool is_local(std::string_view name) const {
    return bound.contains(name) && !declared_global.contains(name) && !declared_nonlocal.contains(name);
  }
};

/// Moves the smaller set into the larger, so that passing names up a deep nest is not quadratic.
void absorb(NameSet& into, NameSet from) {
  if (from.size() > into.size()) into.swap(from);
  into.merge(from);
}

/// What happens to the value of an expression.
enum class Role : std::uint8_t {
  Load,
  Store,  ///< Also a deletion.
  Mutate,
};

/// Where a node sits.
struct Place {
  Scope* scope = nullptr;
  Role role = Role::Load;
  bool can_run = true;

  [[nodiscard]] Place as(Role other) const { return {scope, other, can_run}; }
};

class Resolver {
 public:
  Resolver(const Tree& tree, std::span<const Parameter> parameters, std::span<const StmtId> body,
           std::unordered_map<StmtId, bool> constant_conditions)
      : tree_(tree) {
    facts_.constant_conditions = std::move(constant_conditions);
    Scope& root = scopes_.emplace_back();
    root.owner = &root;
    root.runs_in_root = true;
    for (const Parameter& parameter : parameters) root.bound.insert(parameter.name);
    for (const StmtId stmt : body) push(stmt, {&root});

    while (!pending_.empty()) {
      std::tie(node_, here_) = pending_.back();
      pending_.pop_back();
      std::visit([this](auto id) { std::visit([&](const auto& node) { visit(node); }, tree_[id].node); },
                 node_);
    }
  }

  /// The `if` statements that test one of `constants`, where no variable hides it.
  [[nodiscard]] std::unordered_map<StmtId, bool> find_constant_conditions(Constants constants) const {
    for (const Scope& scope : scopes_) {
      for (const std::string& name : scope.assigned) {
        if (!scope.is_local(name)) constants.erase(name);
      }
    }
    std::unordered_map<StmtId, bool> conditions;
    for (auto [stmt, name, scope] : name_tests_) {
      const auto constant = constants.find(name);
      if (constant == constants.end()) continue;
      while (scope != nullptr && !scope->bound.contains(name)) scope = scope->parent;
      if (scope == nullptr) conditions.emplace(stmt, constant->second);
    }
    return conditions;
  }

  /// Resolves names from the innermost scopes outwards.
  ScopeFacts finish() && {
    for (; scopes_.size() > 1; scopes_.pop_back()) {
      Scope& scope = scopes_.back();
      Captures captures = unresolved(scope);
      if (scope.closure) facts_.closures.emplace(*scope.closure, captures);
      absorb(scope.parent->inner.free, std::move(captures.free));
      absorb(scope.parent->inner.global, std::move(captures.global));
      // The body of a function does not run where it is defined.
      if (scope.kind == ScopeKind::Function) continue;
      for (const std::string& name : scope.mutated) {
        if (!scope.is_local(name)) scope.parent->mutated.insert(name);
      }
    }
    Scope& root = scopes_.front();
    facts_.outer = unresolved(root);
    for (const std::string& name : root.bound) {
      if (root.is_local(name)) facts_.locals.insert(name);
    }
    facts_.assigned = std::move(root.assigned);
    facts_.mutated = std::move(root.mutated);
    return std::move(facts_);
  }

 private:
  struct NameTest {
    StmtId stmt;
    std::string_view name;
    const Scope* scope;
  };

  static Captures unresolved(Scope& scope) {
    Captures captures = std::move(scope.inner);
    NameSet own = std::move(scope.mentioned);
    // Nested scopes see the variables of a function, but of a class only `__class__`.
    if (scope.kind == ScopeKind::Class) {
      captures.free.erase("__class__");
    } else {
      absorb(own, std::exchange(captures.free, {}));
    }
    for (const std::string& name : scope.bound) {
      if (scope.is_local(name)) own.erase(name);
    }
    for (const std::string& name : scope.declared_global) captures.global.insert(own.extract(name));
    absorb(captures.free, std::move(own));
    return captures;
  }

  // Names

  static void bind(const std::string& name, Place place) {
    place.scope->bound.insert(name);
    if (!place.can_run) return;
    place.scope->mentioned.insert(name);
    place.scope->assigned.insert(name);
  }

  void visit(const Name& node) {
    if (here_.role == Role::Store) return bind(node.id, here_);
    if (!here_.can_run) return;
    Scope& scope = *here_.scope;
    scope.mentioned.insert(node.id);
    if (here_.role == Role::Mutate) scope.mutated.insert(node.id);
    // `super()` finds its class through this cell.
    if (node.id == "super" && scope.kind != ScopeKind::Class) scope.mentioned.insert("__class__");
  }

  void visit(const Global& node) { declare(node.names, here_.scope->declared_global); }
  void visit(const Nonlocal& node) { declare(node.names, here_.scope->declared_nonlocal); }

  void declare(const std::vector<std::string>& names, NameSet& declared) const {
    declared.insert(names.begin(), names.end());
    if (here_.can_run) here_.scope->mentioned.insert(names.begin(), names.end());
  }

  // Targets

  void visit(const Attribute& node) { push(node.value, base_place()); }

  void visit(const Subscript& node) {
    push(node.value, base_place());
    load(node.slice);
  }

  [[nodiscard]] Place base_place() const { return here_.role == Role::Load ? here_ : here_.as(Role::Mutate); }

  void visit(const Tuple& node) { push(node.elts, here_); }
  void visit(const List& node) { push(node.elts, here_); }
  void visit(const Starred& node) { push(node.value, here_); }
  void visit(const BoolOp& node) { push(node.values, here_); }

  void visit(const IfExp& node) {
    load(node.test);
    push(node.body, here_);
    push(node.orelse, here_);
  }

  // Binders

  void visit(const NamedExpr& node) {
    push(node.target, {here_.scope->owner, Role::Store, here_.can_run});
    push(node.value, here_);
  }

  void visit(const Assign& node) {
    store(node.targets);
    load(node.value);
  }

  void visit(const AugAssign& node) {
    if (tree_[node.target].is<Name>()) store(node.target);
    push(node.target, here_.as(Role::Mutate));
    load(node.value);
  }

  void visit(const AnnAssign& node) {
    const auto* name = tree_[node.target].as<Name>();
    if (node.value) {
      store(node.target);
    } else if (name == nullptr) {
      load(node.target);
    } else if (node.simple) {
      here_.scope->bound.insert(name->id);
    }
    load(node.annotation, node.value);
  }

  void visit(const Delete& node) { store(node.targets); }

  void visit(const For& node) {
    store(node.target);
    load(node.iter, node.body, node.orelse);
  }

  void visit(const With& node) {
    for (const WithItem& item : node.items) {
      load(item.context_expr);
      store(item.optional_vars);
    }
    load(node.body);
  }

  void visit(const Try& node) {
    for (const ExceptHandler& handler : node.handlers) {
      if (handler.name) bind(*handler.name, here_);
    }
    load(children(tree_, node_));
  }

  void visit(const Import& node) { bind_aliases(node.names); }
  void visit(const ImportFrom& node) { bind_aliases(node.names); }

  void bind_aliases(const std::vector<Alias>& aliases) const {
    for (const Alias& alias : aliases) {
      if (alias.binds) bind(*alias.binds, here_);
    }
  }

  void visit(const If& node) {
    const auto stmt = std::get<StmtId>(node_);
    if (const auto* name = tree_[node.test].as<Name>()) name_tests_.push_back({stmt, name->id, here_.scope});
    const auto known = facts_.constant_conditions.find(stmt);
    if (known == facts_.constant_conditions.end()) return load(node.test, node.body, node.orelse);
    load(known->second ? node.body : node.orelse);
    push(known->second ? node.orelse : node.body, {here_.scope, Role::Load, false});
  }

  // Nested scopes

  void visit(const FunctionDef& node) {
    bind(node.name, here_);
    load(node.decorator_list);
    const Place signature = open_type_params(node.type_params);
    for (const Parameter& parameter : node.parameters) push(parameter.annotation, signature);
    push(node.returns, signature);
    push(node.body, open_function(node.parameters, signature));
  }

  void visit(const Lambda& node) { push(node.body, open_function(node.parameters, here_)); }

  void visit(const ClassDef& node) {
    bind(node.name, here_);
    load(node.decorator_list);
    const Place signature = open_type_params(node.type_params);
    push(node.bases, signature);
    for (const Keyword& keyword : node.keywords) push(keyword.value, signature);
    push(node.body, open(ScopeKind::Class, signature));
  }

  void visit(const TypeAlias& node) {
    store(node.name);
    push(node.value, open(ScopeKind::Annotation, open_type_params(node.type_params)));
  }

  void visit(const ListComp& node) { push(node.elt, open_comprehension(node.generators)); }
  void visit(const SetComp& node) { push(node.elt, open_comprehension(node.generators)); }
  void visit(const GeneratorExp& node) { push(node.elt, open_comprehension(node.generators)); }
  void visit(const DictComp& node) { push(Exprs{node.key, node.value}, open_comprehension(node.generators)); }

  Place open(ScopeKind kind, Place around) {
    Scope& scope = scopes_.emplace_back();
    scope.kind = kind;
    scope.parent = around.scope;
    scope.owner = kind == ScopeKind::Comprehension ? around.scope->owner : &scope;
    if (around.scope->runs_in_root) {
      scope.runs_in_root =
          kind == ScopeKind::Comprehension && !tree_[std::get<ExprId>(node_)].is<GeneratorExp>();
      if (!scope.runs_in_root) scope.closure = node_;
    }
    return {&scope, Role::Load, around.can_run};
  }

  Place open_function(const Parameters& parameters, Place around) {
    const Place inside = open(ScopeKind::Function, around);
    for (const Parameter& parameter : parameters) {
      load(parameter.default_value);
      inside.scope->bound.insert(parameter.name);
    }
    return inside;
  }

  Place open_type_params(const std::vector<TypeParam>& type_params) {
    if (type_params.empty()) return here_;
    const Place inside = open(ScopeKind::Annotation, here_);
    for (const TypeParam& type_param : type_params) {
      inside.scope->bound.insert(type_param.name);
      push(type_param.bound, inside);
      push(type_param.default_value, inside);
    }
    return inside;
  }

  Place open_comprehension(const std::vector<Comprehension>& clauses) {
    const Place inside = open(ScopeKind::Comprehension, here_);
    for (const Comprehension& clause : clauses) {
      push(clause.iter, &clause == &clauses.front() ? here_.as(Role::Load) : inside);
      push(clause.target, inside.as(Role::Store));
      push(clause.ifs, inside);
    }
    return inside;
  }

  // Everything else

  template <class Node>
  void visit(const Node& /*node*/) {
    if constexpr (std::is_constructible_v<PatternNode, Node>) {
      if (const std::string* name = captured_name(tree_[std::get<PatternId>(node_)])) bind(*name, here_);
    }
    load(children(tree_, node_));
  }

  void load(const auto&... nodes) { (push(nodes, here_.as(Role::Load)), ...); }
  void store(const auto& nodes) { push(nodes, here_.as(Role::Store)); }

  void push(NodeId node, Place place) { pending_.emplace_back(node, place); }

  template <class Id>
  void push(const std::optional<Id>& node, Place place) {
    if (node) push(*node, place);
  }

  template <class Id>
  void push(const std::vector<Id>& nodes, Place place) {
    for (const Id& node : nodes) push(node, place);
  }

  const Tree& tree_;
  std::deque<Scope> scopes_;  ///< A scope comes after its parent.
  std::vector<std::pair<NodeId, Place>> pending_;
  NodeId node_;  ///< The node being visited.
  Place here_;   ///< Its place.
  std::vector<NameTest> name_tests_;
  ScopeFacts facts_;
};

}  // namespace

ScopeFacts resolve_scopes(const Tree& tree, std::span<const Parameter> parameters,
                          std::span<const StmtId> body, const Constants& constants) {
  // A binding anywhere, even in an arm that is never taken, keeps a name from being a constant.
  std::unordered_map<StmtId, bool> conditions;
  if (!constants.empty())
    conditions = Resolver(tree, parameters, body, {}).find_constant_conditions(constants);
  return Resolver(tree, parameters, body, std::move(conditions)).finish();
}

ScopeFacts resolve_scopes(const Tree& tree, StmtId function, const Constants& constants) {
  const auto* def = tree[function].as<FunctionDef>();
  if (def == nullptr) internal_error("the statement is no function definition");
  return resolve_scopes(tree, def->parameters, def->body, constants);
}

}  // namespace plait::syntax
