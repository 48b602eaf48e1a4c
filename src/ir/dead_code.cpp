#include "ir/dead_code.h"

#include <algorithm>
#include <map>

#include "ir/traverse.h"

namespace plait::ir {
namespace {

bool is_control(const Statement& statement) {
  return statement.as<If>() != nullptr || statement.as<Leave>() != nullptr || may_raise(statement);
}

Value changed_table(const Statement& statement) {
  if (const auto* put = statement.as<PutRow>()) return put->table;
  return statement.as<MoveRow>() != nullptr ? statement.as<MoveRow>()->table : Value();
}

Values values_in(const Write& write) {
  Values values = write.subscripts;
  values.insert(values.end(), {write.array, write.value});
  return values;
}

class DeadCode {
 public:
  explicit DeadCode(Function& function) {
    for_each_statement(function.body, [&](const Statement& statement) { survey(statement); });
    while (!pending_.empty()) {
      const Value value = pending_.back();
      pending_.pop_back();
      if (!live_.insert(value).second) continue;
      need(value->operands);
      if (const auto found = needs_.find(value); found != needs_.end()) need(found->second);
    }
  }

  void sweep(Block& block) {
    block.remove_if([&](Statement& statement) { return prune(statement); });
  }

 private:
  void need(const Values& values) { pending_.insert(pending_.end(), values.begin(), values.end()); }

  void need_if(Value wanted, const Values& values) {
    Values& needs = needs_[wanted];
    needs.insert(needs.end(), values.begin(), values.end());
  }

  void survey_write(const Write& write, const Values& indices) {
    Values values = values_in(write);
    values.insert(values.end(), indices.begin(), indices.end());
    const Value root = root_of(write.array);
    fresh_.contains(root) ? need_if(root, values) : need(values);
  }

  void survey_transfer(Label label, const Values& values) {
    for (std::size_t k = 0; k < values.size(); ++k) need_if(labels_[label][k], {values[k]});
  }

  void survey(const Statement& statement) {
    if (is_control(statement) || statement.as<Gemm>() != nullptr) {
      need(uses_of(statement));
    } else if (const auto* scope = statement.as<Scope>()) {
      labels_[scope->label] = scope->results;
    } else if (const auto* procedure = statement.as<Procedure>()) {
      need(labels_[procedure->label] = procedure->results);
    } else if (const Value table = changed_table(statement)) {
      fresh_.contains(table) ? need_if(table, uses_of(statement)) : need(uses_of(statement));
    } else if (const auto* loop = statement.as<Loop>()) {
      labels_[loop->label] = loop->state;
      survey_transfer(loop->label, loop->initial);
      if (loop->counter) need({loop->counter});
    } else if (const auto* jump = statement.as<Jump>()) {
      survey_transfer(jump->label, jump->values);
    } else if (const auto* assign = statement.as<Assign>()) {
      survey_write(assign->write, assign->indices);
    } else if (const auto* nest = statement.as<Nest>()) {
      for (const Write& write : nest->writes) survey_write(write, nest->indices);
      for (std::size_t k = 0; k < nest->totals.size(); ++k) need_if(nest->results[k], {nest->totals[k]});
    } else {
      for (const Value result : results_of(statement)) {
        need_if(result, uses_of(statement));
        if (statement.as<Reshape>() == nullptr && statement.as<GetRow>() == nullptr) fresh_.insert(result);
      }
    }
  }

  /// Keeps the items whose counterparts among `variables` are live.
  void keep_live(Values& items, const Values& variables) const {
    Values kept;
    for (std::size_t k = 0; k < items.size(); ++k) {
      if (live_.contains(variables[k])) kept.push_back(items[k]);
    }
    items = std::move(kept);
  }

  /// Trims a statement, and tells whether nothing is left of it.
  bool prune(Statement& statement) const {
    const auto is_dead = [&](Value value) { return !live_.contains(value); };
    if (auto* scope = statement.as<Scope>()) {
      std::erase_if(scope->results, is_dead);
    } else if (auto* loop = statement.as<Loop>()) {
      keep_live(loop->initial, loop->state);
      std::erase_if(loop->state, is_dead);
    } else if (auto* jump = statement.as<Jump>()) {
      keep_live(jump->values, labels_.at(jump->label));
    } else if (const auto* assign = statement.as<Assign>()) {
      return is_dead(root_of(assign->write.array));
    } else if (const Value table = changed_table(statement)) {
      return is_dead(table);
    } else if (auto* nest = statement.as<Nest>()) {
      std::erase_if(nest->writes, [&](const Write& write) { return is_dead(root_of(write.array)); });
      keep_live(nest->totals, nest->results);
      std::erase_if(nest->results, is_dead);
      return nest->writes.empty() && nest->totals.empty();
    } else if (const Values results = results_of(statement); !results.empty()) {
      return !may_raise(statement) && std::ranges::all_of(results, is_dead);
    }
    return false;
  }

  ValueSet live_;
  ValueSet fresh_;          ///< Arrays that nothing else can see until they are used.
  ValueMap<Values> needs_;  ///< What becomes live with each variable.
  std::map<Label, Values> labels_;
  Values pending_;
};

void remove_unused_procedures(Block& body) {
  std::map<Label, const Block*> unused;
  std::vector<const Statement*> pending;
  for (const Statement& statement : body) {
    if (const auto* procedure = statement.as<Procedure>()) {
      unused[procedure->label] = &procedure->body;
    } else {
      pending.push_back(&statement);
    }
  }
  while (!unused.empty() && !pending.empty()) {
    const Statement& statement = *pending.back();
    pending.pop_back();
    std::vector<const Block*> reached = blocks_of(statement);
    if (const auto* invoke = statement.as<Invoke>();
        invoke != nullptr && unused.contains(invoke->procedure)) {
      reached = {unused.extract(invoke->procedure).mapped()};
    }
    for (const Block* block : reached) {
      for (const Statement& inner : *block) pending.push_back(&inner);
    }
  }
  body.remove_if([&](const Statement& statement) {
    return statement.as<Procedure>() != nullptr && unused.contains(statement.as<Procedure>()->label);
  });
}

}  // namespace

void remove_dead_code(Function& function) {
  remove_unused_procedures(function.body);
  DeadCode dead(function);
  for_each_block(function.body, [&](Block& block) { dead.sweep(block); });
}

}  // namespace plait::ir
