#include "nests/forms.h"

#include <algorithm>
#include <bit>

#include "nests/idioms.h"
#include "support/overloaded.h"
#include "support/text.h"
#include "syntax/walk.h"

namespace plait::nests {
namespace {

using namespace syntax;
using dependence::Linear;
using dependence::Variable;

/// What tells a node from others of its kind with the same children. Nothing, if it is equal to no other.
std::optional<std::string> label_of(const Expr& expr) {
  using Label = std::optional<std::string>;
  const auto literal = Overloaded{
      [](std::int64_t number) -> Label { return cat("int ", number); },
      [](const BigInt& number) -> Label { return cat("int ", number.decimal); },
      [](double number) -> Label { return cat("float ", std::bit_cast<std::uint64_t>(number)); },
      [](bool truth) -> Label { return cat("bool ", truth); },
      [](const std::string& text) -> Label { return cat("str ", text); },
      [](None) -> Label { return "None"; },
      [](const auto&) -> Label { return std::nullopt; },
  };
  const auto node = Overloaded{
      [&](const Constant& constant) -> Label { return std::visit(literal, constant.value); },
      [](const Name& name) -> Label { return name.id; },
      [](const Attribute& attribute) -> Label { return attribute.attr; },
      [](const BinOp& operation) -> Label { return std::string(spelling(operation.op)); },
      [](const BoolOp& operation) -> Label { return std::string(spelling(operation.op)); },
      [](const UnaryOp& operation) -> Label { return std::string(spelling(operation.op)); },
      [](const Compare& compare) -> Label {
        return join(compare.comparisons, ",", [](const Comparison& next) { return spelling(next.op); });
      },
      [](const Call& call) -> Label {
        return join(call.keywords, ",", [](const Keyword& keyword) { return keyword.arg.value_or("**"); });
      },
      [](const Slice& slice) -> Label {
        return cat(slice.lower.has_value(), slice.upper.has_value(), slice.step.has_value());
      },
      [&](const auto&) -> Label {
        const bool is_plain = expr.is<Subscript>() || expr.is<Tuple>() || expr.is<List>() || expr.is<IfExp>();
        return is_plain ? Label("") : std::nullopt;
      },
  };
  return std::visit(node, expr.node);
}

/// The array, if `expr` is `len(array)`, `array.size` or the like; else null.
const std::string* measured_array(const Tree& tree, ExprId expr) {
  if (const Call* call = builtin_call(tree, expr, "len")) {
    return call->args.size() == 1 ? name_of(tree, call->args[0]) : nullptr;
  }
  const auto* attribute = tree[expr].as<Attribute>();
  return attribute != nullptr && is_metadata(attribute->attr) ? name_of(tree, attribute->value) : nullptr;
}

}  // namespace

Forms::Forms(const Tree& tree, std::span<const Nest> nests) : tree_(tree) {
  std::unordered_map<ExprId, int> levels;
  for (const Nest& nest : nests) {
    for (const auto& [name, loop] : nest.counters) levels[name] = nest.loops[loop].level;
    for (const Use& use : nest.uses) {
      if (use.binds()) assigned_.insert(use.name);
      if (use.action == Action::Store) stored_.insert(use.name);
    }
  }
  // A node comes after its children.
  for (std::size_t index = 0; index < tree.expr_count(); ++index) {
    const auto id = static_cast<ExprId>(index);
    spellings_.push_back(spell(id, levels.contains(id) ? std::optional(levels.at(id)) : std::nullopt));
    const auto form = combine(tree[id]);
    forms_.push_back(form && form->is_modest() ? *form : Linear::of(spellings_.back()));
  }
}

Variable Forms::spell(ExprId id, std::optional<int> level) {
  const auto fresh = static_cast<Variable>(atoms_.size());
  std::vector<Variable> parts;
  for (const NodeId child : children(tree_, id)) {
    parts.push_back(spellings_[static_cast<std::size_t>(std::get<ExprId>(child))]);
  }
  const bool has_invariant_parts =
      std::ranges::all_of(parts, [&](Variable part) { return (*this)[part].invariant; });
  // No name is spelled with a leading digit.
  if (const auto label = level ? cat(*level) : label_of(tree_[id])) {
    const auto [found, is_new] =
        known_.try_emplace({tree_[id].node.index(), *label, std::move(parts)}, fresh);
    if (!is_new) return found->second;
  }
  atoms_.push_back(level ? Atom{.level = level} : classify(id, has_invariant_parts));
  return fresh;
}

Forms::Atom Forms::classify(ExprId id, bool has_invariant_parts) const {
  const Expr& expr = tree_[id];
  if (const auto* name = expr.as<Name>()) {
    return {.invariant = !assigned_.contains(name->id) && !stored_.contains(name->id)};
  }
  if (const std::string* array = measured_array(tree_, id)) {
    return {.invariant = !assigned_.contains(*array), .natural = true};
  }
  if (const auto* item = expr.as<Subscript>()) {
    const bool is_extent = measured_array(tree_, item->value) != nullptr;
    return {.invariant = is_extent && has_invariant_parts, .natural = is_extent};
  }
  // With one argument, these two would read the elements of an array.
  const auto compares = [&](std::string_view builtin) {
    const Call* call = builtin_call(tree_, id, builtin);
    return call != nullptr && call->args.size() > 1;
  };
  const bool is_magnitude = builtin_call(tree_, id, "abs") != nullptr;
  const bool is_arithmetic = expr.is<BinOp>() || expr.is<UnaryOp>() || expr.is<Constant>() || is_magnitude ||
                             compares("min") || compares("max");
  return {.invariant = is_arithmetic && has_invariant_parts, .natural = is_magnitude};
}

std::optional<Linear> Forms::combine(const Expr& expr) const {
  if (const auto* constant = expr.as<Constant>()) {
    if (const auto* number = std::get_if<std::int64_t>(&constant->value)) return Linear::of(*number);
  } else if (const auto* unary = expr.as<UnaryOp>()) {
    if (unary->op == UnaryOperator::UAdd) return (*this)[unary->operand];
    if (unary->op == UnaryOperator::USub) return (*this)[unary->operand] * -1;
  } else if (const auto* binary = expr.as<BinOp>()) {
    const Linear& left = (*this)[binary->left];
    const Linear& right = (*this)[binary->right];
    if (binary->op == BinaryOperator::Add) return left + right;
    if (binary->op == BinaryOperator::Sub) return left - right;
    if (binary->op == BinaryOperator::Mult && left.terms.empty()) return right * left.constant;
    if (binary->op == BinaryOperator::Mult && right.terms.empty()) return left * right.constant;
  }
  return std::nullopt;
}

std::array<Linear, 3> Forms::bounds_of(const Loop& loop) const {
  return {loop.start ? (*this)[*loop.start] : Linear::of(0), (*this)[loop.stop],
          loop.step ? (*this)[*loop.step] : Linear::of(1)};
}

bool Forms::has_invariant_bounds(const Loop& loop) const {
  return std::ranges::all_of(bounds_of(loop), [&](const Linear& bound) {
    return std::ranges::all_of(bound.terms,
                               [&](const auto& term) { return (*this)[term.variable].invariant; });
  });
}

bool same_shape(const Forms& forms, const Nest& first, const Nest& second) {
  return std::ranges::equal(first.loops, second.loops, [&](const Loop& a, const Loop& b) {
    return a.parent == b.parent && a.guarded == b.guarded && forms.bounds_of(a) == forms.bounds_of(b);
  });
}

}  // namespace plait::nests
