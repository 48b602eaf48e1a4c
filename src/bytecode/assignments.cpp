// Stores, and the shuffling of the stack that serves them.
//
// `a, b = x, y` builds no tuple. CPython swaps the values, or reorders the stores, or both. So an assignment
// takes all that has been evaluated, leaves an `Awaited` in the place of each value, and sees where they go.
#include <algorithm>

#include "bytecode/machine.h"

namespace plait::bytecode {
namespace {

/// The place of a target that gets the whole value, as each in `a = b = c` does.
constexpr int kWhole = -1;

bool is_evaluated(const Item& item) { return item.is<Value, Closure>(); }

const std::string* name_of(const Draft& draft, std::optional<ExprId> target) {
  const auto* name = target ? draft[*target].as<syntax::Name>() : nullptr;
  return name == nullptr ? nullptr : &name->id;
}

/// Whether the stores that were out of order could as well have been in order.
bool order_is_immaterial(const Draft& draft, const Targets& targets) {
  if (std::ranges::is_sorted(targets.order)) return true;
  for (auto earlier = targets.order.begin(); earlier != targets.order.end(); ++earlier) {
    const auto commutes = [&](int later) {
      if (*earlier < later || !targets.found[*earlier] || !targets.found[later]) return true;
      const std::string* first = name_of(draft, targets.found[*earlier]);
      const std::string* second = name_of(draft, targets.found[later]);
      return first != nullptr && second != nullptr && *first != *second;
    };
    if (!std::all_of(earlier + 1, targets.order.end(), commutes)) return false;
  }
  return true;
}

}  // namespace

void Machine::drop() {
  if (item_at(1).is<Filler, Iterator>()) return stack_.pop_back();
  if (item_at(1).is<Awaited>()) return store(std::nullopt);
  if (const Saved* saved = item_at(1).as<Saved>()) {
    // From 3.13 `x = [x for x in y]` does not restore what it is about to replace.
    const Step& next = reader_.steps()[step_.edges[0].step];
    return next.op == Op::StoreLocal && next.operand == saved->slot ? stack_.pop_back() : reject();
  }
  const ExprId value = pop();
  emit(syntax::ExprStmt{value}, draft_[value].position);
}

void Machine::copy() {
  open_assignment();
  if (item_at(1).as<Awaited>()->target != kWhole) reject();
  state_.open.back().found.emplace_back();
  push(Awaited{kWhole});
}

void Machine::swap() {
  item_at(step_.operand);
  if (std::count_if(stack_.end() - step_.operand, stack_.end(), is_evaluated) > 1) open_assignment();
  std::swap(item_at(1), item_at(step_.operand));
}

void Machine::unpack() {
  open_assignment();
  const int place = pop_item().as<Awaited>()->target;
  const int before = step_.operand & 255;
  const bool is_starred = step_.op == Op::UnpackAround;
  const int count = is_starred ? before + 1 + (step_.operand >> 8) : step_.operand;
  open_unpacking(count, is_starred ? before : -1, place);
  for (int target = count - 1; target >= 0; --target) push(Awaited{target});
  if (count == 0) close_finished();
}

void Machine::store_variable() {
  Item& top = item_at(1);
  Expr target = variable();
  if (const Saved* saved = top.as<Saved>()) {
    if (step_.op != Op::StoreLocal || saved->slot != step_.operand) reject();
    stack_.pop_back();
  } else if (top.is<Updated>()) {
    finish_update(&target);
  } else if (top.is<Closure>() && top.as<Closure>()->code->name != "<lambda>") {
    const Closure closure = std::move(*pop_item().as<Closure>());
    if (step_.keeps || !state_.is_settled()) reject();
    statements_.push_back(
        FunctionReader(draft_, *closure.code, &reader_).read_def(target.as<syntax::Name>()->id, closure));
  } else if (step_.keeps && !top.is<Awaited>()) {
    const ExprId value = pop();
    push_node(syntax::NamedExpr{draft_.add(std::move(target)), value});
  } else {
    if (step_.keeps) copy();
    store(draft_.add(std::move(target)));
  }
}

void Machine::store_part() {
  if (step_.keeps) return finish_update(nullptr);
  store(draft_.add(step_.op == Op::StoreItem ? subscript() : attribute(name(step_.operand))));
}

void Machine::erase() {
  const ExprId target = draft_.add(step_.op == Op::DeleteItem        ? subscript()
                                   : step_.op == Op::DeleteAttribute ? attribute(name(step_.operand))
                                                                     : variable());
  emit(syntax::Delete{{target}}, draft_[target].position);
}

void Machine::finish_update(const Expr* variable) {
  if (!item_at(1).is<Updated>()) reject();
  const auto [statement, is_target] = *pop_item().as<Updated>();
  const Expr& loaded = draft_[statement.target];
  const auto* attribute = loaded.as<syntax::Attribute>();
  const std::string* loaded_name = name_of(draft_, statement.target);
  const bool is_same = variable != nullptr ? !step_.keeps && loaded_name != nullptr &&
                                                 *loaded_name == variable->as<syntax::Name>()->id
                       : step_.op == Op::StoreItem
                           ? is_target && loaded.is<syntax::Subscript>()
                           : is_target && attribute != nullptr && attribute->attr == name(step_.operand);
  if (!is_same) reject();
  emit(statement, loaded.position);
}

void Machine::await_item(ExprId iterable) {
  state_.open.push_back({.value = iterable, .is_of_loop = true, .found = {std::nullopt}});
  push(Awaited{kWhole});
}

void Machine::open_assignment() {
  if (item_at(1).is<Awaited>()) return;
  std::vector<Item*> items;
  for (auto item = stack_.rbegin(); item != stack_.rend() && !item->is<Iterator>(); ++item) {
    if (!item->is<Filler, Saved>()) items.push_back(&*item);
  }
  if (items.empty() || items.front() != &item_at(1)) reject();
  std::ranges::sort(items, {}, &Item::serial);
  Exprs values;
  for (Item* item : items) {
    const int place = items.size() == 1 ? kWhole : static_cast<int>(values.size());
    values.push_back(draft_.add(expr_of(std::exchange(*item, {Awaited{place}, ++serial_}))));
  }
  const Position position = draft_[values.front()].position;
  const ExprId value = values.size() == 1 ? values.front() : draft_.add({syntax::Tuple{values}, position});
  state_.open.push_back({.value = value, .found = {std::nullopt}});
  if (values.size() > 1) open_unpacking(static_cast<int>(values.size()), -1, kWhole);
}

void Machine::open_unpacking(int count, int starred, int place) {
  state_.open.push_back({.place = place, .starred = starred});
  state_.open.back().found.resize(count);
}

void Machine::store(std::optional<ExprId> target) {
  open_assignment();
  note_target(pop_item().as<Awaited>()->target, target);
  close_finished();
}

void Machine::note_target(int place, std::optional<ExprId> target) {
  Targets& targets = state_.open.back();
  if ((place == kWhole) != targets.value.has_value()) reject();
  if (place == kWhole) place = static_cast<int>(targets.order.size());
  if (place >= std::ssize(targets.found)) reject();
  targets.found[place] = target;
  targets.order.push_back(place);
}

void Machine::close_finished() {
  while (state_.open.back().order.size() == state_.open.back().found.size()) {
    const Targets targets = std::move(state_.open.back());
    state_.open.pop_back();
    Exprs found = targets_of(targets);
    const Position position = found.empty() ? step_.position : draft_[found.front()].position;
    if (!targets.value) {
      note_target(targets.place, draft_.add({syntax::Tuple{std::move(found)}, position}));
      continue;
    }
    // `a = b = c` is compiled as `b = (a := c)` is.
    ExprId value = *targets.value;
    for (const syntax::NamedExpr* named = nullptr;
         !targets.is_of_loop && (named = draft_[value].as<syntax::NamedExpr>()) != nullptr;
         value = named->value) {
      found.insert(found.begin(), named->target);
    }
    const Position start = draft_[found.front()].position;
    return emit(syntax::Assign{std::move(found), value}, start);
  }
}

Exprs Machine::targets_of(const Targets& targets) {
  if (!order_is_immaterial(draft_, targets)) reject();
  Exprs found(targets.found.size());
  for (int k = static_cast<int>(found.size()) - 1; k >= 0; --k) {
    // From 3.13 the first store of `_, _ = pair` is dropped.
    if (!targets.found[k] && (k + 1 == std::ssize(found) || name_of(draft_, found[k + 1]) == nullptr))
      reject();
    found[k] = targets.found[k] ? *targets.found[k] : found[k + 1];
  }
  if (targets.starred >= 0) {
    ExprId& starred = found[targets.starred];
    starred = draft_.add({syntax::Starred{starred}, draft_[starred].position});
  }
  return found;
}

}  // namespace plait::bytecode
