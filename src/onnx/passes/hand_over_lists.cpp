// A list that a jump passes to a variable, as in `previous = current; current = []`, is copied into a table
// of that variable's own. Nothing can tell, provided that the list is never again used by its old name.
#include <algorithm>
#include <map>
#include <ranges>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "onnx/passes/objects.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// What a jump, or the start of a loop, passes to the variables of a label.
struct Transfer {
  Label label;
  Values* values;

  static std::optional<Transfer> of(Statement& statement) {
    if (auto* jump = statement.as<Jump>()) return Transfer{jump->label, &jump->values};
    if (auto* loop = statement.as<Loop>()) return Transfer{loop->label, &loop->initial};
    return std::nullopt;
  }
};

Value table_in(const Statement& statement) {
  if (const auto* put = statement.as<PutRow>()) return put->table;
  if (const auto* get = statement.as<GetRow>()) return get->table;
  return statement.as<MoveRow>() != nullptr ? statement.as<MoveRow>()->table : Value();
}

/// Variables that are passed to one another.
struct Family {
  /// Whether one is a list that is returned, or changed at a varying position. `merge_tables` serves the
  /// rest.
  bool needs_tables = false;
  bool escapes = false;         ///< Whether one may be known by a second name.
  std::map<int, PutRow> items;  ///< A put of each form.
  std::optional<PutRow> head;
  Places places;
};

class Handover {
 public:
  explicit Handover(Plan& plan) : plan_(plan), body_(plan.function().body) {}

  void run() {
    for_each_statement(body_, [&](Statement& statement) { relate(statement); });
    if (relatives_.empty()) return;
    for_each_statement(body_, [&](Statement& statement) { survey(statement); });
    live_before(body_, {});
    lower_statements(plan_.function(),
                     [&](Statement& statement, Writer& writer) { return lower(statement, writer); });
  }

 private:
  [[nodiscard]] Value eldest(Value table) const {
    while (relatives_.at(table) != table) table = relatives_.at(table);
    return table;
  }

  Family* family_of(Value table) { return relatives_.contains(table) ? &families_[eldest(table)] : nullptr; }

  bool is_handed_over(Value table) {
    const Family* family = family_of(table);
    return family != nullptr && family->needs_tables && family->head && !family->escapes;
  }

  void relate(Statement& statement) {
    if (const auto* scope = statement.as<Scope>()) variables_[scope->label] = scope->results;
    if (const auto* loop = statement.as<Loop>()) variables_[loop->label] = loop->state;
    const auto transfer = Transfer::of(statement);
    for (std::size_t k = 0; transfer && k < transfer->values->size(); ++k) {
      const Value from = (*transfer->values)[k];
      const Value to = variables_.at(transfer->label)[k];
      if (to->type != kTable || from.is(Op::Undefined)) continue;
      for (const Value table : {from, to}) relatives_.try_emplace(table, table);
      const Value ancestor = eldest(from);
      relatives_[eldest(to)] = ancestor;
    }
  }

  void survey(Statement& statement) {
    if (statement.as<Scope>() != nullptr || statement.as<NewTable>() != nullptr) return;
    if (plan_.returns(statement)) survey_result(*statement.as<Leave>());
    Values others = concatenate(uses_of(statement), results_of(statement));
    if (Transfer::of(statement) || statement.as<Leave>() != nullptr)
      std::erase_if(others, [](Value passed) { return passed.is(Op::Variable); });
    const Value table = table_in(statement);
    if (table) others.erase(std::ranges::find(others, table));
    for (const Value other : arrays_in(others)) {
      if (Family* family = family_of(other)) family->escapes = true;
    }
    Family* family = table ? family_of(table) : nullptr;
    if (family == nullptr || statement.as<GetRow>() != nullptr) return;
    const auto* put = statement.as<PutRow>();
    family->needs_tables |= put == nullptr || !put->position.is(Op::Constant);
    if (put == nullptr || put->form == 0) return;
    if (put->position.equals(0)) {
      family->head = *put;
    } else {
      family->items.try_emplace(put->form, *put);
      for (const int place : put->places) {
        if (std::ranges::count(family->places, place) == 0) family->places.push_back(place);
      }
    }
  }

  void survey_result(const Leave& leave) {
    const graph::Object result = with_parts(plan_.exit(leave).form, leave.values);
    for_each_object(result, [&](const graph::Object& part) {
      Family* family = part.is(graph::Kind::MutableList) ? family_of(part.table()) : nullptr;
      if (family != nullptr) family->needs_tables = true;
    });
  }

  /// The tables that are live at the start of a block. Marks those that outlive being passed on.
  ValueSet live_before(Block& block, ValueSet live) {
    for (Statement& statement : block | std::views::reverse) {
      for (const Value result : results_of(statement)) live.erase(result);
      if (auto* branch = statement.as<If>()) {
        ValueSet other = live_before(branch->otherwise, live);
        live = live_before(branch->then, std::move(live));
        live.merge(other);
      } else if (auto* scope = statement.as<Scope>()) {
        awaited_[scope->label] = live;
        live = live_before(scope->body, {});
      } else if (auto* loop = statement.as<Loop>()) {
        await_in(*loop, std::move(live));
        live = live_before(*Transfer::of(statement));
      } else if (statement.as<Jump>() != nullptr) {
        live = live_before(*Transfer::of(statement));
      } else {
        std::ranges::copy_if(arrays_in(uses_of(statement)), std::inserter(live, live.end()),
                             [&](Value array) { return relatives_.contains(array); });
      }
    }
    return live;
  }

  ValueSet live_before(const Transfer& transfer) {
    ValueSet live = awaited_.at(transfer.label);
    for (const Value value : *transfer.values) {
      if (Family* family = family_of(value)) family->escapes |= !live.insert(value).second;
    }
    return live;
  }

  void await_in(Loop& loop, ValueSet after) {
    ValueSet& awaited = awaited_[loop.label];
    awaited.merge(after);
    for (bool grows = true; grows;) {
      grows = false;
      for (const Value table : live_before(loop.body, {}))
        grows |= !contains(loop.state, table) && awaited.insert(table).second;
    }
  }

  /// Writes what comes before the statement, which stays.
  bool lower(Statement& statement, Writer& writer) {
    auto* scope = statement.as<Scope>();
    auto* loop = statement.as<Loop>();
    if (scope != nullptr || loop != nullptr) {
      std::erase_if(scope != nullptr ? scope->results : loop->state, [&](Value variable) {
        if (is_handed_over(variable)) writer.add(NewTable{variable});
        return is_handed_over(variable);
      });
    }
    if (const auto transfer = Transfer::of(statement)) pass_by_copies(*transfer, writer);
    return false;
  }

  void pass_by_copies(const Transfer& transfer, Writer& writer) {
    const Values& variables = variables_.at(transfer.label);
    std::vector<std::pair<Value, Value>> copies;
    Values rest;
    for (std::size_t k = 0; k < variables.size(); ++k) {
      Value from = (*transfer.values)[k];
      if (!is_handed_over(variables[k])) {
        rest.push_back(from);
      } else if (from != variables[k] && !from.is(Op::Undefined)) {
        // An earlier copy would overwrite it.
        if (contains(std::span(variables).first(k), from)) {
          const Value spare = writer.add(NewTable{writer.pool().variable(kTable)}).result;
          copy(*family_of(variables[k]), std::exchange(from, spare), spare, writer);
        }
        copies.emplace_back(from, variables[k]);
      }
    }
    for (const auto& [from, to] : copies) copy(*family_of(to), from, to, writer);
    *transfer.values = std::move(rest);
  }

  static void copy(const Family& family, Value from, Value to, Writer& writer) {
    const auto get = [&](const PutRow& like, Value row, const Places& places) {
      if (like.values.empty()) return Values();
      return writer.add(GetRow{{}, writer.variables_like(like.values), from, row, places}).results;
    };
    const Value length = get(*family.head, writer.integer(0), family.head->places).front();
    writer.repeat(length, {}, [&](Value k, const Values& /*state*/) {
      const Value present =
          writer.add(GetRow{writer.pool().variable({DType::Int32}), {}, from, k + 1, family.places}).form;
      for (const auto& item : family.items) {
        writer.when(family.items.size() > 1 ? eq(present, item.first) : writer.pool().boolean(true), [&] {
          writer.add(PutRow{to, k + 1, item.first, get(item.second, k + 1, family.places), family.places});
        });
      }
      return Values();
    });
    writer.add(PutRow{to, writer.integer(0), family.head->form, {length}, family.head->places});
  }

  Plan& plan_;
  Block& body_;
  std::map<Label, Values> variables_;
  ValueMap<Value> relatives_;          ///< A forest, with a tree for each family.
  ValueMap<Family> families_;          ///< By their roots.
  std::map<Label, ValueSet> awaited_;  ///< The tables that are live on arrival, other than the label's own.
};

}  // namespace

void hand_over_lists(Plan& plan) { Handover(plan).run(); }

}  // namespace plait::onnx
