#include "nests/nest.h"

#include <algorithm>
#include <stdexcept>

#include "nests/idioms.h"
#include "support/text.h"
#include "syntax/walk.h"

namespace plait::nests {
namespace {

using namespace syntax;

template <class Node, class... Kinds>
concept AnyOf = (std::same_as<Node, Kinds> || ...);

/// What is done with the value of an expression.
enum class Role : std::uint8_t {
  Load,
  Number,     ///< It is loaded, and is no array.
  Target,     ///< It is assigned or deleted.
  Augmented,  ///< It is loaded and then assigned.
  Lent,       ///< Unknown code gets it, and may change it.
};

/// Where a node stands.
struct Place {
  int loop = kNoLoop;
  bool in_bounds = false;
  bool guarded = false;      ///< Since the start of the loop's body.
  bool conditional = false;  ///< Since the start of the nest.
  bool in_scope = false;  ///< Of a function, a class or a comprehension, where names may mean other things.

  [[nodiscard]] Place under_guard() const { return {loop, in_bounds, true, true, in_scope}; }
};

class NestReader {
 public:
  NestReader(const Tree& tree, const Ufuncs& ufuncs) : tree_(tree), ufuncs_(ufuncs) {}

  Nest read(StmtId root) {
    pending_.push_back({root});
    while (!pending_.empty()) {
      task_ = pending_.back();
      pending_.pop_back();
      const auto known = std::ssize(pending_);
      open_loops_of(task_.place.loop);
      std::visit([&](auto id) { std::visit([&](const auto& node) { visit(node); }, tree_[id].node); },
                 task_.node);
      std::reverse(pending_.begin() + known, pending_.end());
    }
    while (holds_only_a_loop(nest_.loops[nest_.perfect_depth - 1])) ++nest_.perfect_depth;
    return std::move(nest_);
  }

 private:
  struct Task {
    NodeId node;
    Place place;
    Role role = Role::Load;
  };

  [[nodiscard]] bool holds_only_a_loop(const Loop& loop) const {
    const Block& body = tree_[loop.node].as<For>()->body;
    return body.size() == 1 && tree_[body.front()].is<For>();
  }

  /// Makes `open_` describe `loop` and those around it. The walk enters one loop at a time.
  void open_loops_of(int loop) {
    const int parent = loop == kNoLoop ? kNoLoop : nest_.loops[loop].parent;
    for (; innermost_ != loop && innermost_ != parent; innermost_ = nest_.loops[innermost_].parent) {
      open_[nest_.loops[innermost_].variable].pop_back();
    }
    if (innermost_ != loop) open_[nest_.loops[loop].variable].push_back(innermost_ = loop);
  }

  void then(NodeId node, Role role = Role::Load) { pending_.push_back({node, task_.place, role}); }

  void then_all(const auto& nodes, Place place, Role role = Role::Load) {
    for (const NodeId node : nodes) pending_.push_back({node, place, role});
  }

  void then_children(Place place, Role role = Role::Load) {
    then_all(children(tree_, task_.node), place, role);
  }

  Use& record(const std::string& name, Action action) {
    const Place& place = task_.place;
    Use& use = nest_.uses.emplace_back(Use{name, action, {}, place.loop, place.in_bounds, place.conditional});
    if (use.binds() && !open_[name].empty()) nest_.loops[open_[name].back()].rebound = true;
    return use;
  }

  template <class Node>
  void visit(const Node& /*node*/) {
    Place place = task_.place;
    if constexpr (AnyOf<Node, Break, Continue, Return, Raise, Yield, YieldFrom, Await, Try>) {
      nest_.has_jumps |= !place.in_scope;
    }
    if constexpr (AnyOf<Node, FunctionDef, ClassDef, TypeAlias, Import, ImportFrom>) {
      const StmtId stmt = std::get<StmtId>(task_.node);
      if (!place.in_scope) {
        for (const std::string& name : assigned_vars(tree_, {&stmt, 1})) record(name, Action::Bind);
      }
    }
    if constexpr (AnyOf<Node, FunctionDef, ClassDef, TypeAlias, Import, ImportFrom, Global, Nonlocal, Lambda,
                        ListComp, SetComp, DictComp, GeneratorExp>) {
      nest_.has_effects = place.in_scope = true;
    }
    if constexpr (AnyOf<Node, MatchAs, MatchStar, MatchMapping>) {
      const std::string* name = captured_name(tree_[std::get<PatternId>(task_.node)]);
      if (name != nullptr) record(*name, Action::Bind);
    }
    if constexpr (std::same_as<Node, Try>) {
      for (const ExceptHandler& handler : tree_[std::get<StmtId>(task_.node)].template as<Try>()->handlers) {
        if (handler.name) record(*handler.name, Action::Bind).conditional = true;
      }
    }
    const bool passes_role = AnyOf<Node, Tuple, List, Starred> || task_.role == Role::Lent ||
                             (task_.role == Role::Number && AnyOf<Node, BinOp, UnaryOp>);
    then_children(AnyOf<Node, If, Match, Try> ? place.under_guard() : place,
                  passes_role ? task_.role : Role::Load);
  }

  void visit(const For& loop) {
    if (task_.place.in_scope) return then_children(task_.place);
    const int number = add_loop(loop);
    record(nest_.loops[number].variable, Action::Count).loop = number;
    Place bounds = task_.place;
    bounds.in_bounds = true;
    pending_.push_back({loop.iter, bounds});
    then_all(loop.body, {.loop = number, .conditional = task_.place.conditional});
    then_otherwise(loop.orelse);
  }

  int add_loop(const For& node) {
    const auto reject = [&](std::string_view what) {
      const int line = tree_[std::get<StmtId>(task_.node)].position.line;
      throw std::invalid_argument(cat("the loop at line ", line, " ", what));
    };
    const Call* range = builtin_call(tree_, node.iter, "range");
    if (node.is_async || range == nullptr || range->args.empty() || range->args.size() > 3) {
      reject("is not over range(stop) or range(start, stop[, step])");
    }
    if (name_of(tree_, node.target) == nullptr) reject("does not assign to a plain name");

    const Exprs& bounds = range->args;
    Loop loop{.node = std::get<StmtId>(task_.node),
              .variable = *name_of(tree_, node.target),
              .start = bounds.size() > 1 ? std::optional(bounds[0]) : std::nullopt,
              .stop = bounds[bounds.size() > 1 ? 1 : 0],
              .step = bounds.size() > 2 ? std::optional(bounds[2]) : std::nullopt,
              .parent = task_.place.loop,
              .guarded = task_.place.guarded};
    const int number = static_cast<int>(nest_.loops.size());
    if (loop.parent != kNoLoop) {
      loop.level = nest_.loops[loop.parent].level + 1;
      nest_.loops[loop.parent].children.push_back(number);
    }
    nest_.loops.push_back(std::move(loop));
    return number;
  }

  void visit(const While& loop) {
    then(loop.test);
    then_all(loop.body, task_.place.under_guard());
    then_otherwise(loop.orelse);
  }

  void then_otherwise(const Block& orelse) {
    nest_.has_jumps |= !orelse.empty() && !task_.place.in_scope;
    then_all(orelse, task_.place.under_guard());
  }

  void visit(const With& with) {
    nest_.has_effects = true;
    for (const WithItem& item : with.items) {
      then(item.context_expr, Role::Lent);
      if (item.optional_vars) then(*item.optional_vars, Role::Target);
    }
    then_all(with.body, task_.place);
  }

  void visit(const Assign& assign) {
    const std::string* name = assign.targets.size() == 1 ? name_of(tree_, assign.targets[0]) : nullptr;
    if (const auto step = name != nullptr ? accumulation(tree_, *name, assign.value) : std::nullopt) {
      reductions_[assign.targets[0]] = reductions_[step->previous] = step->reduction;
    }
    then(assign.value);
    then_all(assign.targets, task_.place, Role::Target);
  }

  void visit(const AugAssign& assign) {
    if (const auto reduction = reduction_by(tree_, assign.op, assign.value)) {
      reductions_[assign.target] = *reduction;
    }
    then(assign.value);
    then(assign.target, Role::Augmented);
  }

  void visit(const AnnAssign& assign) {
    if (assign.value) then(*assign.value);
    if (assign.value || !assign.simple) then(assign.target, assign.value ? Role::Target : Role::Load);
  }

  void visit(const NamedExpr& assign) {
    then(assign.value);
    pending_.push_back({assign.target, task_.place.under_guard(), Role::Target});
  }

  void visit(const Delete& deletion) {
    // Deleting an item moves the others.
    const auto is_name = [&](ExprId target) { return tree_[target].is<Name>(); };
    nest_.has_effects |= !std::ranges::all_of(deletion.targets, is_name);
    then_all(deletion.targets, task_.place, Role::Target);
  }

  void visit(const Call& call) {
    const ExprId id = std::get<ExprId>(task_.node);
    const std::string* callee = pure_callee(tree_, call, ufuncs_);
    if (callee == nullptr) {
      nest_.has_effects = true;
      return then_children(task_.place, Role::Lent);
    }
    nest_.callees.insert(*callee);
    const bool measures = builtin_call(tree_, id, "len") != nullptr && call.args.size() == 1;
    if (const std::string* name = measures ? name_of(tree_, call.args[0]) : nullptr) return look_at(*name);
    const bool iterates = (*callee == "min" || *callee == "max") && call.args.size() == 1;
    if (const std::string* name = iterates ? name_of(tree_, call.args[0]) : nullptr) look_at(*name);
    then_all(call.args, task_.place, *callee == "range" ? Role::Number : Role::Load);
    for (const Keyword& keyword : call.keywords) then(keyword.value);
  }

  void look_at(const std::string& array) {
    nest_.arrays.insert(array);
    record(array, Action::Look);
  }

  void visit(const Name& name) {
    const ExprId id = std::get<ExprId>(task_.node);
    const auto use = [&](Action action) {
      Use& recorded = record(name.id, action);
      if (reductions_.contains(id)) recorded.reduction = reductions_.at(id);
    };
    const bool counts = !task_.place.in_scope && !open_[name.id].empty();
    if (counts) nest_.counters[id] = open_[name.id].back();
    if (task_.role != Role::Target) use(task_.role == Role::Number ? Action::Look : Action::Read);
    if (task_.role == Role::Target) use(Action::Bind);
    if (task_.role == Role::Augmented) use(Action::Update);
    if (task_.role == Role::Lent && !counts) use(Action::Store);
  }

  void visit(const Attribute& /*attribute*/) { visit_part(); }
  void visit(const Subscript& /*subscript*/) { visit_part(); }

  /// A chain of items and attributes, as in `p.rows[i][j]`, is one use of the name at its start.
  void visit_part() {
    ExprId base = std::get<ExprId>(task_.node);
    std::vector<Exprs> brackets;  // From the right.
    bool describes = false;
    for (;;) {
      if (const auto* item = tree_[base].as<Subscript>()) {
        const auto* tuple = tree_[item->slice].as<Tuple>();
        Exprs subscripts = tuple != nullptr ? tuple->elts : Exprs{item->slice};
        // After `...` or `None`, a subscript's place no longer tells its axis.
        const auto shifting =
            std::ranges::find_if(subscripts, [&](ExprId id) { return shifts_axes(tree_, id); });
        if (shifting != subscripts.end()) brackets.clear();
        subscripts.erase(shifting, subscripts.end());
        brackets.push_back(std::move(subscripts));
        then(item->slice);
        base = item->value;
      } else if (const auto* attribute = tree_[base].as<Attribute>()) {
        brackets.clear();
        describes = is_metadata(attribute->attr) && tree_[attribute->value].is<Name>();
        base = attribute->value;
      } else {
        break;
      }
    }
    std::ranges::reverse(brackets);
    if (task_.place.in_scope || task_.role == Role::Lent) brackets.clear();

    const bool assigns = task_.role == Role::Target || task_.role == Role::Augmented;
    const bool stores = assigns || task_.role == Role::Lent;
    const std::string* name = name_of(tree_, base);
    nest_.has_effects |= assigns && (name == nullptr || describes || is_module(*name));
    if (name == nullptr) return then(base, stores ? Role::Lent : Role::Load);
    if (describes && !assigns) return look_at(*name);
    const bool is_constant = is_module(*name) && brackets.empty();
    if (!is_constant) nest_.arrays.insert(*name);
    if (task_.role != Role::Target) record(*name, Action::Read).brackets = brackets;
    if (stores) record(*name, Action::Store).brackets = brackets;
  }

  const Tree& tree_;
  const Ufuncs& ufuncs_;
  Nest nest_;
  std::vector<Task> pending_;
  Task task_;
  /// For each name, the loops around the present node that have it as their variable.
  std::unordered_map<std::string, std::vector<int>> open_;
  int innermost_ = kNoLoop;
  std::unordered_map<ExprId, Reduction> reductions_;
};

}  // namespace

std::vector<int> Nest::path_to(int loop) const {
  std::vector<int> path;
  for (; loop != kNoLoop; loop = loops[loop].parent) path.push_back(loop);
  std::ranges::reverse(path);
  return path;
}

bool is_metadata(std::string_view attribute) {
  return attribute == "shape" || attribute == "size" || attribute == "ndim" || attribute == "dtype";
}

Nest read_nest(const Tree& tree, StmtId root, const Ufuncs& ufuncs) {
  return NestReader(tree, ufuncs).read(root);
}

}  // namespace plait::nests
