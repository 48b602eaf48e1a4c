#include "bytecode/machine.h"

#include <algorithm>

#include "support/overloaded.h"

namespace plait::bytecode {

const std::string* text_of(const Expr& expr) {
  const auto* constant = expr.as<syntax::Constant>();
  return constant == nullptr ? nullptr : std::get_if<std::string>(&constant->value);
}

void Machine::run() {
  using enum Op;
  using syntax::UnaryOperator;
  const int operand = step_.operand;
  switch (step_.op) {
    case Nop: return;
    case LoadLocal:
    case LoadGlobal: return load_variable();
    case StoreLocal:
    case StoreGlobal: return store_variable();
    case StoreAttribute:
    case StoreItem: return store_part();
    case DeleteLocal:
    case DeleteGlobal:
    case DeleteAttribute:
    case DeleteItem: return erase();
    case SaveLocal: return push(Saved{operand});
    case LoadConstant:
    case LoadCommonConstant: return load_constant();
    case LoadInt: return push_node(syntax::Constant{std::int64_t{operand}});
    case LoadNone: return push_node(syntax::Constant{});
    case LoadAssertionError: return push(Failure{});
    case PushNull: return push(Filler{});
    case Pop: return drop();
    case Copy: return operand == 1 ? copy() : reject();
    case Swap: return swap();
    case Positive: return apply(UnaryOperator::UAdd);
    case Negative: return apply(UnaryOperator::USub);
    case Invert: return apply(UnaryOperator::Invert);
    case ToBool: apply(UnaryOperator::Not); [[fallthrough]];
    case Not: return apply(UnaryOperator::Not);
    case Binary:
    case InPlace: return apply_binary();
    case Compare:
    case Link: return compare();
    case LoadAttribute: return push(Value{attribute(name(operand)), step_.keeps});
    case LoadItem: return push(Value{subscript(), step_.keeps});
    case LoadSuperAttribute: return load_super_attribute();
    case BuildTuple: return push_node(syntax::Tuple{pop(operand)});
    case BuildList: return push_node(syntax::List{pop(operand)});
    case BuildSet: return push_node(syntax::Set{pop(operand)});
    case BuildSlice: return push(Value{draft_[slice(operand)]});
    case BuildDict:
    case BuildDictWithKeys: return build_dict();
    case BuildString: return build_string();
    case Collect: return push(Collector{static_cast<Op>(operand), step_.position});
    case Append:
    case Extend:
    case AddEntry:
    case AddEntries:
    case ListToTuple: return add_to_display();
    case Convert: return push(Converted{pop(), operand});
    case Format: return format();
    case Unpack:
    case UnpackAround: return unpack();
    case Call:
    case CallWithKeywords: return call();
    case CallUnpacking: return call_unpacking();
    case MakeFunction:
    case SetFunctionAttribute: return set_function_attributes();
    case Yield: return yield();
    case YieldFrom: return push_node(syntax::YieldFrom{pop()});
    case Return: return give_back();
    case Raise: return raise();
    default: reject();
  }
}

// The stack

void Machine::reject() const {
  decline("a match statement, or another use of the stack that no expression makes", step_.position.line);
}

Item& Machine::item_at(int depth) {
  if (depth < 1 || depth > std::ssize(stack_)) reject();
  return stack_[stack_.size() - depth];
}

Item Machine::pop_item() {
  Item item = std::move(item_at(1));
  stack_.pop_back();
  return item;
}

Expr Machine::expr_of(Item item) {
  if (const Closure* closure = item.as<Closure>(); closure != nullptr && closure->code->name == "<lambda>") {
    return FunctionReader(draft_, *closure->code, &reader_).read_lambda(*closure);
  }
  Value* value = item.as<Value>();
  if (value == nullptr || value->is_target) reject();
  if (value->is_frozen) value->expr.node = syntax::Constant{syntax::OtherLiteral{"frozenset"}};
  return std::move(value->expr);
}

Expr Machine::pop_expr() { return expr_of(pop_item()); }

Exprs Machine::pop(int count) {
  if (count > std::ssize(stack_)) reject();
  Exprs exprs(count);
  std::generate(exprs.rbegin(), exprs.rend(), [&] { return pop(); });
  return exprs;
}

Expr Machine::pop_collection() {
  if (Value* value = item_at(1).as<Value>()) value->is_frozen = false;
  return pop_expr();
}

Position Machine::start_with(ExprId first) const {
  const Position start = draft_[first].position;
  return start.line < step_.position.line ? start : step_.position;
}

void Machine::emit(syntax::StmtNode statement, Position position) {
  if (!state_.is_settled()) reject();
  statements_.push_back(draft_.add(std::move(statement), position));
}

ExprId Machine::start_loop() {
  const bool has_index = item_at(1).is<Filler>();
  if (has_index) stack_.pop_back();
  const ExprId iterable = draft_.add(pop_collection());
  if (!state_.is_settled() && !item_at(1).is<Collector>()) reject();
  push(Iterator{});
  if (has_index) push(Filler{});
  return iterable;
}

// Operands and operators

Expr Machine::variable() {
  const bool is_local = step_.op >= Op::LoadLocal && step_.op <= Op::DeleteLocal;
  return {syntax::Name{is_local ? code_.bytecode.slots[step_.operand] : name(step_.operand)}, step_.position};
}

Expr Machine::attribute(const std::string& attribute) {
  const ExprId owner = pop();
  return {syntax::Attribute{owner, attribute}, start_with(owner)};
}

Expr Machine::subscript() {
  const ExprId key = step_.operand != 0 ? slice(2) : pop();
  return {syntax::Subscript{pop(), key}, step_.position};
}

namespace {

syntax::Slice slice_of(const Draft& draft, const Exprs& bounds) {
  const auto bound = [&](std::size_t k) -> std::optional<ExprId> {
    if (k >= bounds.size()) return std::nullopt;
    const auto* constant = draft[bounds[k]].as<syntax::Constant>();
    if (constant != nullptr && std::holds_alternative<syntax::None>(constant->value)) return std::nullopt;
    return bounds[k];
  };
  return {bound(0), bound(1), bound(2)};
}

}  // namespace

ExprId Machine::slice(int bounds) { return draft_.add({slice_of(draft_, pop(bounds)), step_.position}); }

void Machine::load_variable() {
  const bool is_first_iterable = reader_.first_iterable() && step_.op == Op::LoadLocal && step_.operand == 0;
  push(Value{is_first_iterable ? *reader_.first_iterable() : variable()});
}

void Machine::load_constant() {
  const auto index = static_cast<std::size_t>(step_.operand);
  if (step_.op == Op::LoadCommonConstant) {
    const std::vector<syntax::Literal>& common = code_.bytecode.dialect->common_constants;
    if (index >= common.size() || std::holds_alternative<syntax::OtherLiteral>(common[index])) reject();
    return push_node(syntax::Constant{common[index]});
  }
  if (index >= code_.constants.size()) reject();
  const Constant& constant = code_.constants[index];
  if (const auto* nested = std::get_if<std::unique_ptr<Code>>(&constant.value)) {
    return push(Closure{nested->get(), step_.position});
  }
  const auto* parts = std::get_if<Constant::Parts>(&constant.value);
  if (parts == nullptr || parts->kind != Constant::Parts::Kind::FrozenSet)
    return push(Value{expr_of(constant)});
  syntax::Set members;
  for (const Constant& member : parts->items) members.elts.push_back(draft_.add(expr_of(member)));
  push(Value{.expr = {std::move(members), step_.position}, .is_frozen = true});
}

Expr Machine::expr_of(const Constant& constant) {
  using enum Constant::Parts::Kind;
  if (const auto* literal = std::get_if<syntax::Literal>(&constant.value)) {
    return {syntax::Constant{*literal}, step_.position};
  }
  const auto* parts = std::get_if<Constant::Parts>(&constant.value);
  if (parts == nullptr || parts->kind == FrozenSet) {
    return {syntax::Constant{syntax::OtherLiteral{parts == nullptr ? "code" : "frozenset"}}, step_.position};
  }
  Exprs items;
  for (const Constant& item : parts->items) items.push_back(draft_.add(expr_of(item)));
  if (parts->kind == Slice) return {slice_of(draft_, items), step_.position};
  return {syntax::Tuple{std::move(items)}, step_.position};
}

/// Without arguments, `super` finds for itself the two that CPython has loaded for it.
void Machine::load_super_attribute() {
  Exprs arguments = pop(2);
  if (step_.operand % 2 == 0) arguments.clear();
  const ExprId callee = pop();
  push(Value{{syntax::Call{callee, std::move(arguments)}, draft_[callee].position}});
  push(Value{attribute(name(step_.operand / 2))});
}

void Machine::apply(syntax::UnaryOperator op) { push_node(syntax::UnaryOp{op, pop()}); }

void Machine::apply_binary() {
  const auto op = static_cast<syntax::BinaryOperator>(step_.operand);
  const ExprId right = pop();
  if (step_.op == Op::Binary) return push_node(syntax::BinOp{pop(), op, right});
  Value* left = item_at(1).as<Value>();
  const bool is_target = left != nullptr && std::exchange(left->is_target, false);
  push(Updated{{pop(), op, right}, is_target});
}

void Machine::compare() {
  const auto op = static_cast<syntax::CompareOperator>(step_.operand);
  const ExprId right = draft_.add(op >= syntax::CompareOperator::In ? pop_collection() : pop_expr());
  const Edge on_failure =
      step_.op == Op::Link ? step_.edges[1] : on_false(reader_.steps(), step_.edges[0].step);
  Expr chain;
  if (Chain* earlier = item_at(1).as<Chain>()) {
    if (earlier->on_failure != on_failure)
      decline("a chained comparison that is torn apart", step_.position.line);
    chain = std::move(earlier->so_far);
    stack_.pop_back();
  } else {
    // The test of `POP_JUMP_IF_NONE` may have the position of a whole statement.
    const ExprId left = pop();
    const bool is_identity = op == syntax::CompareOperator::Is || op == syntax::CompareOperator::IsNot;
    chain = {syntax::Compare{left}, is_identity ? draft_[left].position : step_.position};
  }
  std::get<syntax::Compare>(chain.node).comparisons.push_back({op, right});
  if (step_.op == Op::Link) return push(Chain{std::move(chain), on_failure});
  push(Value{std::move(chain)});
}

void Machine::yield() {
  push_node(syntax::Yield{pop()});
  if (!reader_.first_iterable()) return;
  // This is the element of a generator expression, and what is sent in return is dropped.
  drop();
  push(Filler{});
}

void Machine::give_back() {
  const ExprId value = pop();
  emit(syntax::Return{step_.returns_none ? std::nullopt : std::optional(value)}, step_.position);
}

void Machine::raise() {
  if (step_.operand == 1 && item_at(1).is<Failure>()) {
    const std::optional<ExprId> message = pop_item().as<Failure>()->message;
    return emit(syntax::Assert{draft_.add({syntax::Constant{false}, step_.position}), message},
                step_.position);
  }
  syntax::Raise statement;
  if (step_.operand > 1) statement.cause = pop();
  if (step_.operand > 0) statement.exc = pop();
  emit(statement, step_.position);
}

}  // namespace plait::bytecode
