// What CPython builds piece by piece: displays, f-strings, argument lists and functions.
#include <algorithm>
#include <array>

#include "bytecode/machine.h"

namespace plait::bytecode {
namespace {

Exprs* elements_of(Expr& display) {
  if (auto* list = std::get_if<syntax::List>(&display.node)) return &list->elts;
  auto* set = std::get_if<syntax::Set>(&display.node);
  return set == nullptr ? nullptr : &set->elts;
}

/// What `*iterable` comes to among other elements.
Exprs spread(Draft& draft, Expr iterable) {
  if (auto* tuple = std::get_if<syntax::Tuple>(&iterable.node)) return std::move(tuple->elts);
  const Position position = iterable.position;
  return {draft.add({syntax::Starred{draft.add(std::move(iterable))}, position})};
}

/// Whether a dict can be the keywords of a call as they are written: strings, each once.
bool has_only_keywords(const Draft& draft, const syntax::Dict& dict) {
  syntax::NameSet seen;
  return std::ranges::all_of(dict.items, [&](const syntax::DictItem& item) {
    const std::string* keyword = item.key ? text_of(draft[*item.key]) : nullptr;
    return keyword != nullptr && seen.insert(*keyword).second;
  });
}

}  // namespace

void Machine::build_dict() {
  const bool has_keys = step_.op == Op::BuildDictWithKeys;
  const Expr keys = has_keys ? pop_expr() : Expr{syntax::Tuple{}};
  const auto* tuple = keys.as<syntax::Tuple>();
  if (tuple == nullptr || (has_keys && std::ssize(tuple->elts) != step_.operand)) reject();
  syntax::Dict dict;
  dict.items.resize(step_.operand);
  for (int k = step_.operand - 1; k >= 0; --k) {
    dict.items[k].value = pop();
    dict.items[k].key = has_keys ? tuple->elts[k] : pop();
  }
  push_node(std::move(dict));
}

void Machine::build_string() {
  syntax::JoinedStr joined;
  for (const ExprId part : pop(step_.operand)) {
    const auto* field = draft_[part].as<syntax::JoinedStr>();
    if (field == nullptr && text_of(draft_[part]) == nullptr) reject();
    const Exprs values = field != nullptr ? field->values : Exprs{part};
    joined.values.insert(joined.values.end(), values.begin(), values.end());
  }
  push_node(std::move(joined));
}

void Machine::format() {
  constexpr std::array kConversions{-1, int{'s'}, int{'r'}, int{'a'}};
  syntax::FormattedValue field;
  if ((step_.operand & 4) != 0) {
    field.format_spec = pop();
    if (text_of(draft_[*field.format_spec]) != nullptr) {
      field.format_spec = draft_.add({syntax::JoinedStr{{*field.format_spec}}, step_.position});
    }
  }
  const Converted operand =
      item_at(1).is<Converted>() ? *pop_item().as<Converted>() : Converted{pop(), step_.operand};
  field.value = operand.value;
  field.conversion = kConversions[operand.conversion & 3];
  push_node(syntax::JoinedStr{{draft_.add({field, step_.position})}});
}

void Machine::add_to_display() {
  const bool is_entry = step_.op == Op::AddEntry;
  const bool is_single = is_entry || step_.op == Op::Append;
  if (is_single && item_at(step_.operand + (is_entry ? 2 : 1)).is<Collector>()) {
    // The element of any comprehension is noted as that of a generator expression is.
    if (is_entry) push_node(syntax::Tuple{pop(2)});
    push_node(syntax::Yield{pop()});
    return drop();
  }
  if (step_.op == Op::ListToTuple) {
    Expr list = pop_expr();
    if (!list.is<syntax::List>()) reject();
    return push_node(syntax::Tuple{std::move(*elements_of(list))});
  }
  if (step_.operand != 1) reject();
  const bool is_frozen = item_at(1).is<Value>() && item_at(1).as<Value>()->is_frozen;
  Expr added = step_.op == Op::Extend ? pop_collection() : pop_expr();
  const std::optional<ExprId> key = is_entry ? std::optional(pop()) : std::nullopt;
  Expr display = pop_expr();
  if (auto* dict = std::get_if<syntax::Dict>(&display.node)) {
    dict->items.push_back({key, draft_.add(std::move(added))});
  } else if (Exprs* elements = elements_of(display)) {
    const Exprs more = is_single   ? Exprs{draft_.add(std::move(added))}
                       : is_frozen ? *elements_of(added)
                                   : spread(draft_, std::move(added));
    elements->insert(elements->end(), more.begin(), more.end());
  } else {
    reject();
  }
  push(Value{std::move(display)});
}

/// The callee shares two places with a filler, in either order.
Expr Machine::pop_callee() {
  if (item_at(2).is<Filler>()) std::swap(item_at(1), item_at(2));
  if (!pop_item().is<Filler>()) reject();
  return pop_expr();
}

void Machine::call() {
  if (step_.op == Op::Call && step_.operand == 0 && !item_at(1).is<Filler>() && !item_at(2).is<Filler>()) {
    return call_implicitly();
  }
  const Expr names = step_.op == Op::CallWithKeywords ? pop_expr() : Expr{syntax::Tuple{}};
  const auto* keywords = names.as<syntax::Tuple>();
  if (keywords == nullptr || std::ssize(keywords->elts) > step_.operand) reject();
  syntax::Call call;
  const Exprs values = pop(static_cast<int>(keywords->elts.size()));
  for (std::size_t k = 0; k < values.size(); ++k) {
    const std::string* keyword = text_of(draft_[keywords->elts[k]]);
    if (keyword == nullptr) reject();
    call.keywords.push_back({*keyword, values[k]});
  }
  call.args = pop(step_.operand - static_cast<int>(values.size()));
  call.func = draft_.add(pop_callee());
  const Position position = start_with(call.func);
  push(Value{{std::move(call), position}});
}

/// The calls that CPython writes by itself have their one argument in the filler's place.
void Machine::call_implicitly() {
  if (item_at(2).is<Failure>()) {
    const ExprId message = pop();
    stack_.pop_back();
    return push(Failure{message});
  }
  if (const Closure* callee = item_at(2).as<Closure>();
      callee != nullptr && callee->code->is_comprehension()) {
    const Code& code = *callee->code;
    Expr iterable = pop_collection();
    stack_.pop_back();
    Expr comprehension = FunctionReader(draft_, code, &reader_).read_comprehension(std::move(iterable));
    return push_node(std::move(comprehension.node));
  }
  if (!item_at(1).is<Closure>()) reject();
  Closure decorated = std::move(*pop_item().as<Closure>());
  decorated.decorators.insert(decorated.decorators.begin(), pop());
  push(std::move(decorated));
}

void Machine::call_unpacking() {
  syntax::Call call;
  if (step_.operand != 0 && item_at(1).is<Filler>()) {
    stack_.pop_back();
  } else if (step_.operand != 0) {
    // Each part was merged into the first, which must not repeat a keyword, and so is never a user's dict.
    const Expr merged = pop_expr();
    if (!merged.is<syntax::Dict>()) reject();
    const auto add = [&](const syntax::DictItem& item) {
      const std::string* keyword = item.key ? text_of(draft_[*item.key]) : nullptr;
      if (item.key && keyword == nullptr) reject();
      call.keywords.push_back({item.key ? std::optional(*keyword) : std::nullopt, item.value});
    };
    for (const syntax::DictItem& item : merged.as<syntax::Dict>()->items) {
      const auto* written = item.key ? nullptr : draft_[item.value].as<syntax::Dict>();
      const bool is_keywords = written != nullptr && has_only_keywords(draft_, *written);
      std::ranges::for_each(is_keywords ? written->items : std::vector{item}, add);
    }
  }
  call.args = spread(draft_, pop_expr());
  call.func = draft_.add(pop_callee());
  const Position position = start_with(call.func);
  push(Value{{std::move(call), position}});
}

void Machine::set_function_attributes() {
  enum Attribute : std::uint8_t {
    kDefaults = 1,
    kKeywordDefaults = 2,
    kAnnotations = 4,
    kCells = 8,
    kAnnotate = 16
  };
  if (!item_at(1).is<Closure>()) reject();
  Closure closure = std::move(*pop_item().as<Closure>());
  // From 3.14 annotations are a function, which runs only if someone asks for them.
  if ((step_.operand & (kCells | kAnnotate)) != 0 && !pop_item().is<Filler, Closure>()) reject();
  if ((step_.operand & kAnnotations) != 0) closure.annotations = pop();
  if ((step_.operand & kKeywordDefaults) != 0) closure.keyword_defaults = pop();
  if ((step_.operand & kDefaults) != 0) closure.defaults = pop();
  push(std::move(closure));
}

}  // namespace plait::bytecode
