#include "syntax/flow_graph.h"

#include <algorithm>
#include <array>
#include <functional>
#include <iterator>

#include "support/overloaded.h"
#include "syntax/flow_assembler.h"
#include "syntax/walk.h"

namespace plait::syntax {
namespace {

/// The most copies of one statement that nested `finally` clauses may make.
constexpr std::size_t kMaxCopies = 64;

constexpr std::array kWaysOut{&Exits::on_raise, &Exits::on_return, &Exits::on_break, &Exits::on_continue};

// The builder keeps a stack of steps in place of the call stack. A node expands into the steps that
// evaluate it, which read like the bytecode that it compiles to. A bare id evaluates that node.

// clang-format off
struct Store { ExprId target; };
struct Erase { ExprId target; };
// clang-format on

using Step = std::variant<ExprId, PatternId, StmtId, Store, Erase, Instruction, std::function<void()>>;

class Builder {
 public:
  Builder(const Tree& tree, const ScopeFacts& facts) : tree_(tree), facts_(facts) {}

  FlowGraph build(std::span<const StmtId> body, AtEnd at_end) && {
    const BlockIndex outside = new_block();
    then(Exits{outside, outside, outside, outside});
    for (const StmtId stmt : body) then(stmt);
    if (at_end == AtEnd::Return) then(RunsOtherCode{});
    then(Label{outside});

    std::vector<Step> stack;
    while (!planned_.empty() || !stack.empty()) {
      std::move(planned_.rbegin(), planned_.rend(), std::back_inserter(stack));
      planned_.clear();
      const Step step = std::move(stack.back());
      stack.pop_back();
      std::visit([&](const auto& kind) { run(kind); }, step);
    }
    return std::move(graph_);
  }

 private:
  // Planning steps

  void then(const auto&... steps) { (plan(steps), ...); }

  void plan(Step step) { planned_.push_back(std::move(step)); }

  void plan(const std::vector<NodeId>& nodes) {
    for (const NodeId node : nodes) std::visit([this](auto id) { plan(id); }, node);
  }

  template <class Id>
  void plan(const std::vector<Id>& nodes) {
    for (const Id node : nodes) plan(node);
  }

  template <class Id>
  void plan(const std::optional<Id>& node) {
    if (node) plan(*node);
  }

  // Running steps

  void run(ExprId id) {
    node_ = id;
    std::visit([this](const auto& node) { expand(node); }, tree_[id].node);
  }

  void run(PatternId id) { then(children(tree_, id)); }

  void run(StmtId id) {
    node_ = id;
    out_.add(Label{new_block()});
    out_.add(MayRaise{});
    const BlockIndex after = new_block();
    graph_.statements.push_back({id, out_.current(), after, std::nullopt});
    std::visit([this](const auto& node) { expand(node); }, tree_[id].node);
    then(Label{after});
  }

  void run(Store store) {
    const Expr& target = tree_[store.target];
    if (const auto* name = target.as<Name>()) return then(Bind{name->id, store.target});
    if (target.is<Attribute>() || target.is<Subscript>()) return then(store.target);
    then(RunsOtherCode{});
    for (const NodeId part : children(tree_, store.target)) then(Store{std::get<ExprId>(part)});
  }

  void run(Erase erase) {
    const Expr& target = tree_[erase.target];
    if (const auto* name = target.as<Name>()) return then(erase.target, Bind{name->id, erase.target});
    if (target.is<Attribute>() || target.is<Subscript>()) return then(erase.target);
    for (const NodeId part : children(tree_, erase.target)) then(Erase{std::get<ExprId>(part)});
  }

  void run(const Instruction& instruction) { out_.add(instruction); }
  static void run(const std::function<void()>& action) { action(); }

  // Expressions

  void expand(const Name& node) { then(Read{node.id, node_}); }
  void expand(const NamedExpr& node) { then(node.value, Store{node.target}); }
  void expand(const Call& /*node*/) { then(children(tree_, node_), RunsOtherCode{}); }
  void expand(const Await& node) { then(node.value, RunsOtherCode{}); }
  void expand(const Yield& node) { then(node.value, RunsOtherCode{}); }
  void expand(const YieldFrom& node) { then(node.value, RunsOtherCode{}); }
  void expand(const Starred& node) { then(node.value, RunsOtherCode{}); }

  void expand(const BoolOp& node) {
    const BlockIndex done = new_block();
    for (const ExprId value : node.values) then(value, Branch{done});
    then(Label{done});
  }

  void expand(const Compare& node) {
    const BlockIndex done = new_block();
    then(node.left);
    for (const auto& [op, right] : node.comparisons) {
      then(right);
      if (op == CompareOperator::In || op == CompareOperator::NotIn) then(RunsOtherCode{});
      then(Branch{done});
    }
    then(Label{done});
  }

  void expand(const IfExp& node) { choose(node.test, node.body, node.orelse); }

  void choose(ExprId test, const auto& body, const auto& orelse) {
    const BlockIndex otherwise = new_block();
    const BlockIndex done = new_block();
    then(test, Branch{otherwise}, body, Jump{done}, Label{otherwise}, orelse, Label{done});
  }

  void expand(const ListComp& node) { comprehend(node.generators, {node.elt}); }
  void expand(const SetComp& node) { comprehend(node.generators, {node.elt}); }
  void expand(const DictComp& node) { comprehend(node.generators, {node.key, node.value}); }

  void comprehend(const std::vector<Comprehension>& clauses, const Exprs& results) {
    const std::vector<std::string_view> variables = comprehension_variables(tree_, clauses);
    const BlockIndex done = new_block();
    then(clauses.front().iter);
    for (const std::string_view name : variables) then(Hide{name, +1});
    BlockIndex next = done;
    for (const Comprehension& clause : clauses) {
      const BlockIndex exhausted = std::exchange(next, new_block());
      if (exhausted != done) then(clause.iter);
      then(Label{next}, RunsOtherCode{}, Branch{exhausted}, Store{clause.target});
      for (const ExprId test : clause.ifs) then(test, Branch{next});
    }
    then(results, Jump{next}, Label{done});
    for (const std::string_view name : variables) then(Hide{name, -1});
  }

  // Closures

  void expand(const GeneratorExp& node) { then(node.generators.front().iter, release()); }

  void expand(const Lambda& node) {
    for (const Parameter& parameter : node.parameters) then(parameter.default_value);
    then(release());
  }

  void expand(const FunctionDef& node) {
    then(node.decorator_list);
    for (const Parameter& parameter : node.parameters) then(parameter.default_value);
    hide(node.type_params, +1);
    for (const Parameter& parameter : node.parameters) then(parameter.annotation);
    then(node.returns);
    hide(node.type_params, -1);
    // Other code can reach the function at once if it is decorated, or stored outside the scope.
    if (node.decorator_list.empty() && facts_.locals.contains(node.name)) {
      graph_.definitions.emplace(node.name, &facts_.closures.at(node_));
    } else {
      then(release(), RunsOtherCode{});
    }
    then(Bind{node.name, node_});
  }

  void expand(const ClassDef& node) {
    then(node.decorator_list);
    hide(node.type_params, +1);
    then(node.bases);
    for (const Keyword& keyword : node.keywords) then(keyword.value);
    hide(node.type_params, -1);
    then(release(), RunsOtherCode{}, Bind{node.name, node_});
  }

  void expand(const TypeAlias& node) { then(release(), Store{node.name}); }

  void hide(const std::vector<TypeParam>& type_params, int change) {
    for (const TypeParam& type_param : type_params) then(Hide{type_param.name, change});
  }

  // Simple statements

  void expand(const Assign& node) {
    then(node.value);
    for (const ExprId target : node.targets) then(Store{target});
  }

  void expand(const AugAssign& node) {
    then(node.target, node.value);
    if (tree_[node.target].is<Name>()) then(Store{node.target});
  }

  // A function never evaluates the annotations of its variables.
  void expand(const AnnAssign& node) {
    if (node.value || !tree_[node.target].is<Name>()) then(node.value, Store{node.target});
  }

  void expand(const Delete& node) {
    for (const ExprId target : node.targets) then(Erase{target});
  }

  void expand(const Import& node) { bind_aliases(node.names); }
  void expand(const ImportFrom& node) { bind_aliases(node.names); }

  void bind_aliases(const std::vector<Alias>& aliases) {
    for (const Alias& alias : aliases) {
      if (alias.binds) then(Bind{*alias.binds, node_});
    }
  }

  void expand(const Assert& node) {
    const BlockIndex holds = new_block();
    then(node.test, Branch{holds}, node.msg, Jump{exits().on_raise}, Label{holds});
  }

  // Jumps

  void expand(const Return& node) { then(node.value, RunsOtherCode{}, leave_for(exits().on_return)); }
  void expand(const Raise& node) { then(node.exc, node.cause, RunsOtherCode{}, leave_for(exits().on_raise)); }
  void expand(const Break& /*node*/) { then(leave_for(exits().on_break)); }
  void expand(const Continue& /*node*/) { then(leave_for(exits().on_continue)); }

  Jump leave_for(BlockIndex destination) {
    graph_.statements.back().after = destination;
    return {destination};
  }

  // Branches and loops

  void expand(const If& node) {
    const auto known = facts_.constant_conditions.find(std::get<StmtId>(node_));
    if (known == facts_.constant_conditions.end()) return choose(node.test, node.body, node.orelse);
    // The other arm is unreachable, but its statements can still be asked about.
    const BlockIndex done = new_block();
    then(known->second ? node.body : node.orelse, Jump{done});
    then(known->second ? node.orelse : node.body, Label{done});
  }

  void expand(const While& node) {
    const Exits inside = loop_exits();
    const BlockIndex exhausted = new_block();
    then(Label{inside.on_continue}, MayRaise{}, node.test);
    if (!is_always_true(node.test)) then(Branch{exhausted});
    then(inside, node.body, Jump{inside.on_continue}, exits());
    then(Label{exhausted}, node.orelse, Label{inside.on_break});
  }

  void expand(const For& node) {
    const Exits inside = loop_exits();
    const BlockIndex exhausted = new_block();
    then(node.iter, Label{inside.on_continue}, RunsOtherCode{}, Branch{exhausted}, Store{node.target});
    then(inside, node.body, Jump{inside.on_continue}, exits());
    then(Label{exhausted}, node.orelse, Label{inside.on_break});
  }

  Exits loop_exits() {
    const Exits inside{exits().on_raise, exits().on_return, new_block(), new_block()};
    graph_.statements.back().head = inside.on_continue;
    return inside;
  }

  [[nodiscard]] bool is_always_true(ExprId test) const {
    const auto* constant = tree_[test].as<Constant>();
    return constant != nullptr && std::visit(Overloaded{[](bool value) { return value; },
                                                        [](std::int64_t value) { return value != 0; },
                                                        [](const auto&) { return false; }},
                                             constant->value);
  }

  void expand(const Match& node) {
    const BlockIndex done = new_block();
    then(node.subject);
    for (const MatchCase& arm : node.cases) {
      const BlockIndex next = new_block();
      then(arm.pattern);
      if (!is_irrefutable(arm.pattern)) then(Branch{next});
      bind_captures(arm.pattern);
      if (arm.guard) then(arm.guard, Branch{next});
      then(arm.body, Jump{done}, Label{next});
    }
    then(Label{done});
  }

  [[nodiscard]] bool is_irrefutable(PatternId id) const {
    while (true) {
      if (const auto* as = tree_[id].as<MatchAs>()) {
        if (!as->pattern) return true;
        id = *as->pattern;
      } else if (const auto* any = tree_[id].as<MatchOr>(); any != nullptr && !any->patterns.empty()) {
        id = any->patterns.back();
      } else {
        return false;
      }
    }
  }

  // CPython binds nothing until the whole pattern has matched.
  void bind_captures(PatternId root) {
    Patterns patterns{root};
    for (std::size_t i = 0; i < patterns.size(); ++i) {
      if (const std::string* name = captured_name(tree_[patterns[i]])) then(Bind{*name, patterns[i]});
      for (const NodeId child : children(tree_, patterns[i])) {
        if (const auto* pattern = std::get_if<PatternId>(&child)) patterns.push_back(*pattern);
      }
    }
  }

  // Exceptions

  void expand(const With& node) {
    std::vector<Exits> levels{exits()};
    for (const auto& [manager, target] : node.items) {
      // The manager sees what storing into the target raises, but storing into a name cannot fail.
      const bool is_name = target && tree_[*target].is<Name>();
      then(manager, RunsOtherCode{});
      if (is_name) then(Store{*target});
      then(levels.emplace_back(new_exits()));
      if (target && !is_name) then(MayRaise{}, Store{*target});
    }
    then(node.body);
    // Which ways out are taken is known only once the body has been built.
    for (std::size_t level = node.items.size(); level > 0; --level) {
      then(levels[level - 1], [this, inside = levels[level]] { exit_manager(inside); });
    }
  }

  /// Calls `__exit__` on falling through, and on each of the `inside` exits that is taken.
  void exit_manager(const Exits& inside) {
    const BlockIndex done = new_block();
    then(RunsOtherCode{}, Jump{done});
    for (const auto way : kWaysOut) {
      then(Label{inside.*way}, RunsOtherCode{});
      // The manager may swallow an exception.
      if (way == &Exits::on_raise) then(Branch{done});
      then(Jump{out_.is_target(inside.*way) ? exits().*way : done});
    }
    then(Label{done});
  }

  void expand(const Try& node) {
    const Exits outside = exits();
    const Exits inside = node.finalbody.empty() ? outside : new_exits();
    Exits in_body = inside;
    in_body.on_raise = new_block();
    const BlockIndex done = new_block();
    then(in_body, node.body, inside, node.orelse, Jump{done}, Label{in_body.on_raise});
    for (const ExceptHandler& handler : node.handlers) handle(handler, node.is_star, inside, done);
    then(Jump{inside.on_raise}, Label{done}, outside);
    if (!node.finalbody.empty()) then([this, &node, inside] { finalize(node.finalbody, inside); });
  }

  void handle(const ExceptHandler& handler, bool is_star, const Exits& around, BlockIndex done) {
    const BlockIndex next = new_block();
    if (handler.type) then(handler.type, Branch{next});
    if (handler.name) then(Bind{*handler.name, node_});
    if (is_star) {
      // Whether or not this clause raises, the later ones get the rest of the group.
      Exits in_clause = around;
      in_clause.on_raise = next;
      then(in_clause, handler.body, around, Branch{done}, Label{next});
    } else {
      then(handler.body, Jump{done}, Label{next});
    }
  }

  /// Runs `clause` on falling through, and on each of the `inside` exits that is taken.
  void finalize(const Block& clause, const Exits& inside) {
    const auto is_taken = [&](auto way) { return out_.is_target(inside.*way); };
    const std::size_t ways = 1 + static_cast<std::size_t>(std::ranges::count_if(kWaysOut, is_taken));
    const bool is_shared = copies_ * ways > kMaxCopies;
    const BlockIndex shared = new_block();
    const BlockIndex done = new_block();
    const auto restore_copies = [this, copies = copies_] { copies_ = copies; };
    if (!is_shared) copies_ *= ways;

    then(Label{shared}, clause);
    for (const auto way : kWaysOut) {
      if (is_shared && is_taken(way)) then(RunsOtherCode{}, Branch{exits().*way});
    }
    then(Jump{done});
    for (const auto way : kWaysOut) {
      then(Label{inside.*way});
      if (is_shared || !is_taken(way)) {
        then(Jump{shared});
        continue;
      }
      then(clause);
      // The caller gets control, and any closures, only now.
      if (way == &Exits::on_return) then(RunsOtherCode{});
      then(Jump{exits().*way});
    }
    then(Label{done}, restore_copies);
  }

  template <class Node>
  void expand(const Node& /*node*/) {
    then(children(tree_, node_));
  }

  BlockIndex new_block() { return out_.new_block(); }
  Exits new_exits() { return {new_block(), new_block(), new_block(), new_block()}; }
  [[nodiscard]] Exits exits() const { return out_.exits(); }
  [[nodiscard]] Release release() const { return {&facts_.closures.at(node_)}; }

  const Tree& tree_;
  const ScopeFacts& facts_;
  FlowGraph graph_;
  FlowAssembler out_{graph_};
  std::vector<Step> planned_;  ///< What the running step expands into, first step first.
  NodeId node_;                ///< The node being expanded.
  std::size_t copies_ = 1;     ///< How often the current statement is built.
};

}  // namespace

FlowGraph build_flow_graph(const Tree& tree, std::span<const StmtId> body, const ScopeFacts& facts,
                           AtEnd at_end) {
  return Builder(tree, facts).build(body, at_end);
}

}  // namespace plait::syntax
