// Lists, dicts, records and cells, from tables of rows of any form to columns of one type.
#include "onnx/passes/tables.h"

#include <algorithm>
#include <map>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "onnx/passes/passes.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// The table that a statement reads or changes, and the positions in it.
struct Access {
  Value* table = nullptr;
  std::vector<Value*> positions;

  static Access of(Statement& statement) {
    if (auto* put = statement.as<PutRow>()) return {&put->table, {&put->position}};
    if (auto* get = statement.as<GetRow>()) return {&get->table, {&get->position}};
    if (auto* move = statement.as<MoveRow>()) return {&move->table, {&move->from, &move->to}};
    return {};
  }
};

const PutRow* put_in(const Statement& statement, Value table) {
  const auto* put = statement.as<PutRow>();
  return put != nullptr && put->table == table ? put : nullptr;
}

int count_changes(const Block& block, Value table) {
  int count = 0;
  for_each_statement(block, [&](const Statement& statement) {
    const auto* move = statement.as<MoveRow>();
    count += put_in(statement, table) != nullptr || (move != nullptr && move->table == table) ? 1 : 0;
  });
  return count;
}

/// How many changes of a new list, from `next` on, fill it in order and then set its length.
int count_first_changes(Block::const_iterator next, Block::const_iterator end, Value table) {
  int count = 0;
  Value length = table.pool().integer(0);
  for (; next != end; ++next) {
    const auto* loop = next->as<Loop>();
    if (const PutRow* put = put_in(*next, table)) {
      if (put->position.equals(0)) return put->values.front() == length ? count + 1 : 0;
      if (put->position != length + 1) return 0;
      length = put->position;
      ++count;
    } else if (loop != nullptr && loop->counter && count_changes(loop->body, table) == 1) {
      const auto fills = [&](const Statement& inner) {
        return put_in(inner, table) != nullptr &&
               put_in(inner, table)->position == length + loop->counter + 1;
      };
      if (std::ranges::none_of(loop->body, fills)) return 0;
      length = length + loop->counter[0];
      ++count;
    }
  }
  return 0;
}

/// The tables that are used otherwise than by name.
ValueSet find_passed(Plan& plan, const ValueSet& made) {
  ValueSet passed;
  for_each_statement(plan.function().body, [&](Statement& statement) {
    const Value accessed = Access::of(statement).table != nullptr ? *Access::of(statement).table : Value();
    if (accessed && !made.contains(accessed)) passed.insert(accessed);
    Values uses = uses_of(statement);
    if (plan.returns(statement)) std::erase_if(uses, [](Value output) { return output.is(Op::Variable); });
    if (accessed) uses.erase(std::ranges::find(uses, accessed));
    for (const Value array : arrays_in(uses)) {
      if (made.contains(array)) passed.insert(array);
    }
  });
  return passed;
}

/// A row's values as items: a number, or an array and its extents. An array's identity is an item of its own.
std::vector<Values> items_of(const Values& values) {
  std::vector<Values> items;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const int rank = values[k]->type.rank;
    items.push_back({values[k]});
    if (rank <= 0) continue;
    items.back().insert(items.back().end(), values.begin() + k + 2, values.begin() + k + 2 + rank);
    items.push_back({values[k + 1]});
    k += 1 + rank;
  }
  return items;
}

class Splitter {
 public:
  explicit Splitter(Plan& plan) : plan_(plan), pool_(*plan.function().pool) {}

  void run() {
    Block& body = plan_.function().body;
    for_each_statement(body, [&](Statement& statement) {
      const Access access = Access::of(statement);
      const auto varies = [](const Value* position) { return !position->is(Op::Constant); };
      if (std::ranges::any_of(access.positions, varies) || statement.as<MoveRow>() != nullptr) {
        appends_.try_emplace(*access.table, only_appends(body, *access.table));
      }
    });
    // After that, since a list that is returned and is not among those has only been appended to.
    for_each_statement(body, [&](Statement& statement) {
      for_each_returned_list(statement, [&](Value list, ir::Type item) {
        appends_.try_emplace(list, true);
        item_column(list, item);
      });
    });
    // Every column is found first, since a row of a sequence must be put in each.
    for_each_statement(body, [&](Statement& statement) {
      if (const auto* put = statement.as<PutRow>()) spread(put->table, put->position, with_form(*put));
      if (const auto* get = statement.as<GetRow>()) spread(get->table, get->position, with_form(*get));
    });
    lower_statements(plan_.function(),
                     [&](Statement& statement, Writer& writer) { return lower(statement, writer); });
  }

 private:
  static constexpr Wide kItems = -1;
  /// The dtype and rank of an item, and how many such come before it in its row.
  using Sort = std::tuple<DType, int, int>;
  using Columns = std::map<Sort, Value>;
  static constexpr Sort kForm{DType::Int32, -1, -1};

  /// What `list_results` leaves of a list is its table.
  void for_each_returned_list(Statement& statement,
                              const std::function<void(Value&, ir::Type)>& visit) const {
    if (!plan_.returns(statement)) return;
    Values& values = statement.as<Leave>()->values;
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (const auto item = plan_.outputs[k].item) visit(values[k], *item);
    }
  }

  [[nodiscard]] Values with_form(const PutRow& put) const {
    return concatenate({pool_.integer(put.form, DType::Int32)}, put.values);
  }
  [[nodiscard]] Values with_form(const GetRow& get) const {
    return concatenate({get.form ? get.form : pool_.variable({DType::Int32})}, get.results);
  }

  [[nodiscard]] Wide row_of(Value table, Value position) const {
    return appends_.contains(table) && !position.equals(0) ? kItems : *position.integer();
  }

  /// The item of a row that belongs in each column.
  ValueMap<Values> spread(Value table, Value position, const Values& values) {
    const Wide row = row_of(table, position);
    std::map<std::pair<DType, int>, int> earlier;
    ValueMap<Values> spread;
    for (Values& item : items_of(values)) {
      const ir::Type type = item.front()->type;
      const Sort sort =
          spread.empty() ? kForm : Sort{type.dtype, type.rank, earlier[{type.dtype, type.rank}]++};
      spread[column_for(table, row, sort)] = std::move(item);
    }
    return spread;
  }

  Value column_for(Value table, Wide row, Sort sort) {
    Value& column = columns_[table][row][sort];
    if (!column) {
      column = pool_.variable(kTable);
      const ir::Type type{std::get<0>(sort), std::get<1>(sort)};
      plan_.columns[column] = {type, row == kItems, row == kItems && appends_.at(table)};
    }
    return column;
  }

  /// A list has one even if nothing is ever put there.
  Value item_column(Value list, ir::Type item) {
    return column_for(list, kItems, {item.dtype, item.rank, 0});
  }

  bool lower(Statement& statement, Writer& writer) {
    if (const auto* made = statement.as<NewTable>()) {
      for (const auto& [row, columns] : columns_[made->result]) {
        for (const auto& [sort, column] : columns) writer.add(NewTable{column});
      }
    } else if (const auto* put = statement.as<PutRow>()) {
      const Wide row = row_of(put->table, put->position);
      const auto items = spread(put->table, put->position, with_form(*put));
      for (const auto& [sort, column] : columns_[put->table][row]) {
        if (!items.contains(column) && row != kItems) continue;
        const Values item =
            items.contains(column) ? items.at(column) : Values{pool_.undefined(plan_.columns[column].item)};
        writer.add(PutRow{column, put->position - 1, put->form, item, {column->id}});
      }
    } else if (const auto* get = statement.as<GetRow>()) {
      if (appends_.contains(get->table) && get->position.equals(0) && !get->form)
        return read_length(*get, writer);
      const auto items = spread(get->table, get->position, with_form(*get));
      for (const auto& [sort, column] : columns_[get->table][row_of(get->table, get->position)]) {
        if (items.contains(column))
          writer.add(GetRow{{}, items.at(column), column, get->position - 1, {column->id}});
      }
    } else if (const auto* move = statement.as<MoveRow>()) {
      for (const auto& [sort, column] : columns_[move->table][kItems]) {
        writer.add(MoveRow{column, move->from - 1, move->to - 1});
      }
    } else {
      for_each_returned_list(statement, [&](Value& list, ir::Type item) { list = item_column(list, item); });
      return false;
    }
    return true;
  }

  /// Into a variable whose range spares the clamps with which the library makes it an extent.
  bool read_length(const GetRow& get, Writer& writer) {
    const Value column = columns_[get.table][0].at({DType::Int64, -1, 0});
    const Value length = pool_.variable({}, Range{0, kMaxExtent});
    writer.add(GetRow{{}, {length}, column, get.position, {column->id}});
    writer.add(Evaluate{get.results.front(), length});
    return true;
  }

  Plan& plan_;
  Pool& pool_;
  ValueMap<bool> appends_;  ///< Has each table whose items are a sequence.
  ValueMap<std::map<Wide, Columns>> columns_;
};

}  // namespace

bool only_appends(const Block& body, Value table) {
  int appending = 0;
  const auto count_in = [&](const Block& block) {
    for (auto at = block.begin(); at != block.end(); ++at) {
      const auto* made = at->as<NewTable>();
      if (made != nullptr && made->result == table) appending += count_first_changes(at, block.end(), table);
    }
    // An `append` puts an item, and then its position as the new length.
    const PutRow* item = nullptr;
    bool is_new = false;
    for (const Statement& statement : block) {
      is_new |= statement.as<NewTable>() != nullptr && statement.as<NewTable>()->result == table;
      const PutRow* put = put_in(statement, table);
      if (put != nullptr && put->position.equals(0) && !std::exchange(is_new, false)) {
        appending += item != nullptr && put->values.front() == item->position ? 2 : 0;
      }
      item = put != nullptr && !put->position.equals(0) && put->form != 0 ? put : nullptr;
    }
  };
  count_in(body);
  for_each_statement(body, [&](const Statement& statement) {
    for (const Block* inner : blocks_of(statement)) count_in(*inner);
  });
  return appending == count_changes(body, table);
}

void merge_tables(Plan& plan) {
  Function& function = plan.function();
  ValueSet made;
  ValueSet repeated;
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* table = statement.as<NewTable>()) made.insert(table->result);
    if (const auto* loop = statement.as<Loop>()) {
      for_each_statement(loop->body, [&](const Statement& inner) {
        if (const auto* table = inner.as<NewTable>()) repeated.insert(table->result);
      });
    }
  });
  const ValueSet passed = find_passed(plan, made);
  if (passed.empty()) return;

  Wide rows = 1;
  for_each_statement(function.body, [&](Statement& statement) {
    const auto* table = statement.as<NewTable>();
    const Access access = Access::of(statement);
    const auto refuse = [&](std::string_view what) {
      throw Unsupported{cat("a list or an object that ", what,
                            " is also kept in another, or is one of several that a variable may hold"),
                        statement.location};
    };
    if (table != nullptr && passed.contains(table->result) && repeated.contains(table->result)) {
      refuse("is made in a loop");
    }
    for (const Value value : plan.returns(statement) ? statement.as<Leave>()->values : Values()) {
      if (passed.contains(value)) refuse("is returned");
    }
    if (access.table == nullptr || !passed.contains(*access.table)) return;
    const auto position = access.positions.front()->integer();
    if (statement.as<GetRow>() == nullptr && !position) refuse("changes at a varying position");
    rows = std::max(rows, position.value_or(0) + 1);
  });

  const Value merged = function.pool->variable(kTable);
  Wide next = 1;
  lower_statements(function, [&](Statement& statement, Writer& writer) {
    if (const auto* table = statement.as<NewTable>(); table != nullptr && passed.contains(table->result)) {
      writer.add(Generate{table->result, {}, {}, writer.integer(std::exchange(next, next + rows))});
      return true;
    }
    const Access access = Access::of(statement);
    if (access.table == nullptr || !passed.contains(*access.table)) return false;
    const Value first = writer.add(Evaluate{writer.pool().variable({}), element(*access.table, {})}).result;
    for (Value* position : access.positions) *position = first + *position;
    *access.table = merged;
    return false;
  });
  // So that every row exists, and is empty.
  function.body.push_front({PutRow{merged, function.pool->integer(next), 0}});
  function.body.push_front({NewTable{merged}});
}

void split_tables(Plan& plan) {
  Splitter(plan).run();
  plan.function().imported_places.clear();
}

}  // namespace plait::onnx
