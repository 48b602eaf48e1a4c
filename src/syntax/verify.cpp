#include "syntax/verify.h"

#include <algorithm>
#include <array>

#include "support/error.h"
#include "syntax/schema.h"
#include "syntax/walk.h"

namespace plait::syntax {
namespace {

class Verifier {
 public:
  explicit Verifier(const Tree& tree)
      : tree_(tree),
        has_parent_{std::vector<bool>(tree.expr_count()), std::vector<bool>(tree.pattern_count()),
                    std::vector<bool>(tree.stmt_count())} {}

  std::optional<std::string> run() {
    check_all<ExprId>(tree_.expr_count());
    check_all<PatternId>(tree_.pattern_count());
    check_all<StmtId>(tree_.stmt_count());
    return defect_;
  }

 private:
  template <class Id>
  void check_all(std::size_t count) {
    for (std::size_t index = 0; index < count && !defect_; ++index) {
      const auto id = static_cast<Id>(index);
      kind_ = std::visit([]<class Node>(const Node&) { return kSchema<Node>.name; }, tree_[id].node);
      line_ = tree_[id].position.line;
      for (const NodeId child : children(tree_, id)) check_link(id, child);
      if (!defect_) std::visit([&](const auto& node) { check(node); }, tree_[id].node);
    }
  }

  void check_link(NodeId parent, NodeId child) {
    std::vector<bool>& has_parent = has_parent_.at(child.index());
    const auto index = std::visit([](auto id) { return static_cast<std::size_t>(id); }, child);
    require(index < has_parent.size() && child < parent, "has a child that was not added before it");
    if (defect_) return;
    require(!has_parent[index], "shares a child with another node");
    has_parent[index] = true;
  }

  void check(const BoolOp& node) { require(node.values.size() >= 2, "has fewer than two operands"); }
  void check(const Compare& node) { require(!node.comparisons.empty(), "has no operator"); }
  void check(const NamedExpr& node) { require(tree_[node.target].is<Name>(), "does not bind a name"); }
  void check(const TypeAlias& node) { require(tree_[node.name].is<Name>(), "does not bind a name"); }
  void check(const AugAssign& node) { check_single_target(node.target); }
  void check(const AnnAssign& node) { check_single_target(node.target); }
  void check(const Assign& node) { check_targets(node.targets); }
  void check(const Delete& node) { check_targets(node.targets); }
  void check(const For& node) { check_targets({node.target}); }

  void check(const With& node) {
    require(!node.items.empty(), "has no items");
    for (const WithItem& item : node.items) {
      if (item.optional_vars) check_targets({*item.optional_vars});
    }
  }

  void check(const MatchMapping& node) {
    require(node.keys.size() == node.patterns.size(), "does not have one pattern for each key");
  }

  void check(const MatchClass& node) {
    require(node.kwd_attrs.size() == node.kwd_patterns.size(), "does not have one pattern for each keyword");
  }

  template <class Node>
  void check(const Node& node) {
    if constexpr (requires { node.generators; }) {
      require(!node.generators.empty(), "has no for clause");
      for (const Comprehension& clause : node.generators) check_targets({clause.target});
    }
    if constexpr (requires { node.parameters; }) {
      require(std::ranges::is_sorted(node.parameters, {}, &Parameter::kind), "has parameters out of order");
    }
  }

  void check_targets(Exprs targets) {
    require(!targets.empty(), "has no target");
    while (!targets.empty()) {
      const ExprId id = targets.back();
      targets.pop_back();
      if (const Expr& target = tree_[id]; target.is<Tuple>() || target.is<List>() || target.is<Starred>()) {
        for (const NodeId child : children(tree_, id)) targets.push_back(std::get<ExprId>(child));
      } else {
        check_single_target(id);
      }
    }
  }

  void check_single_target(ExprId id) {
    const Expr& target = tree_[id];
    if (target.is<Name>() || target.is<Attribute>() || target.is<Subscript>()) return;
    require(false, cat("has ", describe(target), " as a target"));
  }

  void require(bool holds, std::string_view otherwise) {
    if (!holds && !defect_) defect_ = cat(kind_, " on line ", line_, " ", otherwise);
  }

  const Tree& tree_;
  std::array<std::vector<bool>, std::variant_size_v<NodeId>> has_parent_;
  std::string_view kind_;
  int line_ = 0;
  std::optional<std::string> defect_;
};

}  // namespace

std::optional<std::string> find_defect(const Tree& tree) { return Verifier(tree).run(); }

void verify(const Tree& tree) {
  if (const auto defect = find_defect(tree)) internal_error(cat("malformed syntax tree: ", *defect));
}

}  // namespace plait::syntax
