#include "nests/idioms.h"

#include <algorithm>
#include <array>

namespace plait::nests {
namespace {

using namespace syntax;

constexpr std::array<std::string_view, 5> kPureBuiltins{"abs", "len", "max", "min", "range"};

bool is_numpy(std::string_view name) { return name == "np" || name == "numpy"; }

bool unpacks(const Tree& tree, const Call& call) {
  return std::ranges::any_of(call.args, [&](ExprId argument) { return tree[argument].is<Starred>(); }) ||
         std::ranges::any_of(call.keywords, [](const Keyword& keyword) { return !keyword.arg; });
}

bool has_keyword(const Call& call, std::string_view name) {
  return std::ranges::any_of(call.keywords, [&](const Keyword& keyword) { return keyword.arg == name; });
}

bool is_sequence(const Expr& expr) {
  const auto* constant = expr.as<Constant>();
  return expr.is<List>() || expr.is<Tuple>() || expr.is<ListComp>() || expr.is<JoinedStr>() ||
         (constant != nullptr && std::holds_alternative<std::string>(constant->value));
}

/// The reduction that an operation combines by, and the operands that may be the running value.
std::optional<std::pair<Reduction, Exprs>> combination(const Tree& tree, ExprId expr) {
  if (const auto* binary = tree[expr].as<BinOp>()) {
    const auto reduction = reduction_by(tree, binary->op, binary->right);
    if (!reduction || is_sequence(tree[binary->left])) return std::nullopt;
    return {{*reduction,
             binary->op == BinaryOperator::Sub ? Exprs{binary->left} : Exprs{binary->left, binary->right}}};
  }
  for (const auto& [builtin, reduction] :
       {std::pair("min", Reduction::Minimum), {"max", Reduction::Maximum}}) {
    const Call* call = builtin_call(tree, expr, builtin);
    if (call != nullptr && call->args.size() > 1) return {{reduction, call->args}};
  }
  return std::nullopt;
}

}  // namespace

bool is_module(std::string_view name) { return name == "math" || is_numpy(name); }

const std::string* name_of(const Tree& tree, ExprId expr) {
  const auto* name = tree[expr].as<Name>();
  return name != nullptr ? &name->id : nullptr;
}

const Call* builtin_call(const Tree& tree, ExprId expr, std::string_view builtin) {
  const auto* call = tree[expr].as<Call>();
  const std::string* callee = call != nullptr ? name_of(tree, call->func) : nullptr;
  const bool matches =
      callee != nullptr && *callee == builtin && call->keywords.empty() && !unpacks(tree, *call);
  return matches ? call : nullptr;
}

const std::string* pure_callee(const Tree& tree, const Call& call, const Ufuncs& ufuncs) {
  if (const std::string* builtin = name_of(tree, call.func)) {
    const bool calls_back = has_keyword(call, "key") || unpacks(tree, call);
    return std::ranges::count(kPureBuiltins, *builtin) != 0 && !calls_back ? builtin : nullptr;
  }
  const auto* routine = tree[call.func].as<Attribute>();
  const std::string* module = routine != nullptr ? name_of(tree, routine->value) : nullptr;
  if (module == nullptr || *module == "math") return module;
  const auto ufunc = ufuncs.find(routine->attr);
  if (!is_numpy(*module) || ufunc == ufuncs.end()) return nullptr;
  const bool may_have_out =
      call.args.size() > ufunc->second || has_keyword(call, "out") || unpacks(tree, call);
  return may_have_out ? nullptr : module;
}

bool shifts_axes(const Tree& tree, ExprId subscript) {
  const Expr& expr = tree[subscript];
  if (const auto* constant = expr.as<Constant>())
    return !std::holds_alternative<std::int64_t>(constant->value);
  if (const auto* attribute = expr.as<Attribute>()) return attribute->attr == "newaxis";
  if (const auto* name = expr.as<Name>()) return name->id == "newaxis" || name->id == "Ellipsis";
  return expr.is<Starred>() || expr.is<Compare>();
}

std::optional<Reduction> reduction_by(const Tree& tree, BinaryOperator op, ExprId operand) {
  if (is_sequence(tree[operand])) return std::nullopt;  // Concatenation depends on the order.
  if (op == BinaryOperator::Add || op == BinaryOperator::Sub) return Reduction::Sum;
  return op == BinaryOperator::Mult ? std::optional(Reduction::Product) : std::nullopt;
}

std::optional<Accumulation> accumulation(const Tree& tree, std::string_view variable, ExprId value) {
  const auto outermost = combination(tree, value);
  if (!outermost) return std::nullopt;
  Exprs pending = outermost->second;
  while (!pending.empty()) {
    const ExprId operand = pending.back();
    pending.pop_back();
    const std::string* name = name_of(tree, operand);
    if (name != nullptr && *name == variable) return Accumulation{outermost->first, operand};
    if (const auto inner = combination(tree, operand); inner && inner->first == outermost->first) {
      pending.insert(pending.end(), inner->second.begin(), inner->second.end());
    }
  }
  return std::nullopt;
}

}  // namespace plait::nests
