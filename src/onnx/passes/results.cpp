// From what each `return` gives, to one list of outputs.
#include <algorithm>
#include <map>

#include "ir/aliases.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "onnx/passes/leaves.h"
#include "onnx/passes/objects.h"
#include "onnx/passes/passes.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

using namespace ir;
using graph::Object;

struct Return {
  Statement* statement;
  Block* block;
  std::vector<Leaf> leaves;
};

/// The vectors that are made with no elements, and the results of scopes that are only given such.
ValueSet find_empty(const Block& body) {
  ValueSet empty;
  std::map<Label, const Values*> results;
  for_each_statement(body, [&](const Statement& statement) {
    const auto* made = statement.as<Generate>();
    if (made != nullptr && made->indices.size() == 1 && made->indices[0][0].equals(0))
      empty.insert(made->result);
    if (const auto* scope = statement.as<Scope>()) {
      results[scope->label] = &scope->results;
      empty.insert(scope->results.begin(), scope->results.end());
    }
    const auto* jump = statement.as<Jump>();
    for (std::size_t k = 0; jump != nullptr && results.contains(jump->label) && k < jump->values.size();
         ++k) {
      if (!jump->values[k].is(Op::Undefined) && !empty.contains(jump->values[k]))
        empty.erase((*results[jump->label])[k]);
    }
  });
  return empty;
}

void insert_before(const Return& at, Block statements) {
  at.block->splice(std::prev(at.block->end()), statements);
}

std::vector<Return> flatten_returns(Plan& plan, Writer& writer) {
  std::vector<Return> returns;
  for_each_block(plan.function().body, [&](Block& block) {
    if (!block.empty() && plan.returns(block.back())) returns.push_back({&block.back(), &block});
  });
  for (Return& at : returns) {
    const Leave& leave = *at.statement->as<Leave>();
    writer.location = at.statement->location;
    const Object result = with_parts(plan.exit(leave).form, leave.values);
    insert_before(at, writer.capture([&] { at.leaves = leaves_of(plan, writer, result); }));
    const auto is_alike = [](const Leaf& a, const Leaf& b) {
      return a.name == b.name && a.is_list == b.is_list &&
             (!a.is_list ||
              (a.cases[1].dtype() == b.cases[1].dtype() && a.cases[1].rank() == b.cases[1].rank()));
    };
    if (!std::ranges::equal(at.leaves, returns.front().leaves, is_alike)) {
      throw Unsupported{cat("what is returned here differs in structure from what line ",
                            returns.front().statement->location.line, " returns"),
                        at.statement->location};
    }
  }
  return returns;
}

void list_written_arguments(Plan& plan) {
  const Aliases aliases(plan.function());
  std::set<int> written;
  for_each_statement(plan.function().body, [&](const Statement& statement) {
    const auto* assign = statement.as<Assign>();
    for (int k = 0; assign != nullptr && k < std::ssize(plan.givens); ++k) {
      const Given& given = plan.givens[k];
      if (!given.variable->type.is_array() || !aliases.may_overlap(assign->write.array, given.variable))
        continue;
      if (!given.is_input) {
        throw Unsupported{
            cat("this may write to '", given.name, "', which is no argument, and a model keeps no state"),
            statement.location};
      }
      written.insert(k);
    }
  });
  for (const int k : written) {
    const Given& given = plan.givens[k];
    if (std::ranges::count(plan.fields, given.name, &AssignedField::name) == 0)
      plan.outputs.push_back({given.name + ".final", given.extents, k});
  }
}

}  // namespace

void list_results(Plan& plan) {
  Writer writer(plan.function());
  std::vector<Return> returns = flatten_returns(plan, writer);
  if (returns.empty()) throw Unsupported{"the function never returns"};

  const ValueSet empty = find_empty(plan.function().body);
  for (Return& at : returns) {
    at.statement->as<Leave>()->values.clear();
    for (Leaf& leaf : at.leaves) {
      for (Object& one : leaf.cases) {
        if (one.rank() == 1 && empty.contains(one.memory())) one.parts.back() = writer.integer(0);
      }
    }
  }
  for (std::size_t k = 0; k < returns.front().leaves.size(); ++k) {
    const Leaf& first = returns.front().leaves[k];
    std::vector<Object> cases;
    for (const Return& at : returns)
      cases.insert(cases.end(), at.leaves[k].cases.begin(), at.leaves[k].cases.end());
    const ir::Type type = first.is_list ? kTable : common_type(cases, returns.back().statement->location);
    plan.outputs.push_back({first.name, cases.size() == 1 ? cases.front().shape() : Values()});
    for (const Return& at : returns) {
      writer.location = at.statement->location;
      const Leaf& leaf = at.leaves[k];
      insert_before(at, writer.capture([&] {
        const Value value = leaf.is_list ? leaf.cases.front().table() : as_type(writer, leaf, type);
        at.statement->as<Leave>()->values.push_back(value);
      }));
    }
  }
  list_written_arguments(plan);
  if (plan.outputs.empty())
    throw Unsupported{"the function returns no number or array and writes to no argument"};
}

void join_returns(Plan& plan) {
  Function& function = plan.function();
  Scope scope{function.new_label(), {}, std::move(function.body)};
  Statement last;
  for_each_statement(scope.body, [&](Statement& statement) {
    if (!plan.returns(statement)) return;
    last = statement;
    statement.node = Jump{scope.label, last.as<Leave>()->values};
  });
  for (Value& value : last.as<Leave>()->values) {
    const Value result = scope.results.emplace_back(function.pool->variable(value->type));
    if (plan.columns.contains(value)) plan.columns.emplace(result, plan.columns.at(value));
    value = result;
  }
  function.body = {};
  function.body.push_back({std::move(scope), last.location});
  function.body.push_back(std::move(last));
}

}  // namespace plait::onnx
