#include "syntax/walk.h"

#include <algorithm>
#include <concepts>
#include <iterator>

#include "syntax/schema.h"

namespace plait::syntax {
namespace {

struct ChildCollector {
  std::vector<NodeId> found;

  template <class Value>
  void operator()(const Value& value) {
    if constexpr (std::convertible_to<Value, NodeId>) {
      found.emplace_back(value);
    } else if constexpr (Described<Value>) {
      for_each_field(value, [this](const auto&, const auto& member) { (*this)(member); });
    }
  }

  template <class Value>
  void operator()(const std::optional<Value>& value) {
    if (value) (*this)(*value);
  }

  template <class Value>
  void operator()(const std::vector<Value>& values) {
    for (const Value& value : values) (*this)(value);
  }
};

}  // namespace

std::vector<NodeId> children(const Tree& tree, NodeId node) {
  ChildCollector collector;
  std::visit([&](auto id) { std::visit(collector, tree[id].node); }, node);
  return std::move(collector.found);
}

const std::string* captured_name(const Pattern& pattern) {
  const std::optional<std::string>* name = nullptr;
  if (const auto* as = pattern.as<MatchAs>()) name = &as->name;
  if (const auto* star = pattern.as<MatchStar>()) name = &star->name;
  if (const auto* mapping = pattern.as<MatchMapping>()) name = &mapping->rest;
  return name != nullptr && name->has_value() ? &**name : nullptr;
}

std::vector<std::string_view> comprehension_variables(const Tree& tree,
                                                      const std::vector<Comprehension>& clauses) {
  std::vector<NodeId> targets;
  std::ranges::transform(clauses, std::back_inserter(targets), &Comprehension::target);
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Expr& target = tree[std::get<ExprId>(targets[i])];
    if (const auto* name = target.as<Name>()) names.emplace_back(name->id);
    if (target.is<Attribute>() || target.is<Subscript>()) continue;
    std::ranges::copy(children(tree, targets[i]), std::back_inserter(targets));
  }
  return names;
}

}  // namespace plait::syntax
