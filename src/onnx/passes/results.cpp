// From what each `return` gives, to one list of outputs.
#include <algorithm>
#include <map>

#include "ir/aliases.h"
#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "ir/writer.h"
#include "onnx/failures.h"
#include "onnx/passes/leaves.h"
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

bool is_empty_vector(const Statement& statement) {
  const auto* made = statement.as<Generate>();
  return made != nullptr && made->indices.size() == 1 && made->indices[0][0].equals(0);
}

using Test = std::function<bool(Value, const ValueSet&)>;

/// The results of the statements that `selects` picks, and those of scopes that are only given what passes
/// the test. Both are told what has been found so far.
ValueSet propagate(const Block& body, const std::function<bool(const Statement&, const ValueSet&)>& selects,
                   const Test& passes) {
  ValueSet found;
  std::map<Label, const Values*> results;
  for_each_statement(body, [&](const Statement& statement) {
    const auto* scope = statement.as<Scope>();
    if (scope != nullptr) results[scope->label] = &scope->results;
    if (scope != nullptr || selects(statement, found)) {
      for (const Value result : results_of(statement)) found.insert(result);
    }
    const auto* jump = statement.as<Jump>();
    for (std::size_t k = 0; jump != nullptr && results.contains(jump->label) && k < jump->values.size();
         ++k) {
      if (!jump->values[k].is(Op::Undefined) && !passes(jump->values[k], found))
        found.erase((*results[jump->label])[k]);
    }
  });
  return found;
}

/// The vectors that have no elements.
ValueSet find_empty(const Block& body) {
  return propagate(
      body, [](const Statement& statement, const ValueSet&) { return is_empty_vector(statement); },
      [](Value value, const ValueSet& empty) { return empty.contains(value); });
}

/// Whether a value needs one of these, or an array that no path makes.
bool needs_any(Value value, const ValueSet& variables) {
  bool needs = false;
  walk({&value, 1}, [&](Value part) {
    needs |= variables.contains(part) || (part.is(Op::Undefined) && part->type.is_array());
    return !needs;
  });
  return needs;
}

/// What exists only where a list was empty when it became an array, which is then a vector of float64
/// whatever its items would have been. The library makes that first thing in a branch of its own.
ValueSet find_born_of_empty_lists(const Block& body) {
  std::set<const Statement*> vectors;
  const auto selects = [&](const Statement& statement, const ValueSet& found) {
    const auto* branch = statement.as<If>();
    const Statement* first =
        branch != nullptr && !branch->otherwise.empty() ? &branch->otherwise.front() : nullptr;
    if (first != nullptr && is_empty_vector(*first) && is_same_line(first->location, statement.location))
      vectors.insert(first);
    return vectors.contains(&statement) ||
           (statement.as<Loop>() == nullptr &&
            std::ranges::any_of(uses_of(statement), [&](Value use) { return needs_any(use, found); }));
  };
  return propagate(body, selects, needs_any);
}

void insert_before(const Return& at, Block statements) {
  at.block->splice(std::prev(at.block->end()), statements);
}

std::vector<Return> flatten_returns(Plan& plan, Writer& writer) {
  std::vector<Return> returns;
  for_each_block(plan.function().body, [&](Block& block) {
    if (!block.empty() && plan.returns(block.back())) returns.push_back({&block.back(), &block});
  });
  ListsByName lists;
  const auto flatten = [&](Return& at) {
    writer.location = at.statement->location;
    return writer.capture([&] { at.leaves = leaves_of(plan, writer, *at.statement, lists); });
  };
  // The first round only finds out which lists are sequences, and of what.
  std::ranges::for_each(returns, flatten);
  for (Return& at : returns) {
    insert_before(at, flatten(at));
    const auto is_alike = [](const Leaf& a, const Leaf& b) { return a.name == b.name && a.item == b.item; };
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
      plan.outputs.push_back({given.name + ".final", given.extents, given.name, k});
  }
}

[[noreturn]] void refuse_without_return(const Plan& plan) {
  const Statement& last = plan.function().body.back();
  if (last.as<Leave>() == nullptr) throw Unsupported{"the function never returns"};
  throw Unsupported{"every path fails, the last with " + describe(plan.exit(*last.as<Leave>())),
                    last.location};
}

/// The cases that come of empty lists have a say only if all can agree.
ir::Type output_type(graph::Objects cases, const ValueSet& born_of_empty, Location location) {
  if (const auto type = find_common_type(cases)) return *type;
  const auto is_usual = [&](const Object& one) { return !needs_any(one.parts.front(), born_of_empty); };
  if (std::ranges::any_of(cases, is_usual)) std::erase_if(cases, std::not_fn(is_usual));
  return common_type(cases, location);
}

/// Whether a case loses nothing by being given that type, as the sum of an empty list does not.
Value is_preserved(const Object& one, ir::Type type) {
  Pool& pool = one.parts.front().pool();
  if (suits(one, type) || one.parts.front().is(Op::Undefined)) return pool.boolean(true);
  if (!one.is_scalar() || type.rank > 0) return pool.boolean(false);
  const Value back = cast(cast(one.value(), type.dtype), one.dtype());
  return eq(back, one.value()) | is_nan(back);
}

/// Fails the run in the cases that the output cannot hold.
void require_preserved(Plan& plan, Writer& writer, const Leaf& leaf, ir::Type type) {
  for (std::size_t k = 0; k < leaf.cases.size(); ++k) {
    const Value fits = is_preserved(leaf.cases[k], type);
    if (fits.equals(1)) continue;
    std::string message = cat("a list is empty, which gives ", leaf.name, " another rank or dtype");
    writer.add(
        Check{leaf.tag ? ne(leaf.tag, k) | fits : fits, new_failure(plan, "TypeError", std::move(message))});
  }
}

}  // namespace

void list_results(Plan& plan) {
  Writer writer(plan.function());
  std::vector<Return> returns = flatten_returns(plan, writer);
  if (returns.empty()) refuse_without_return(plan);

  const ValueSet born_of_empty = find_born_of_empty_lists(plan.function().body);
  const ValueSet empty = find_empty(plan.function().body);
  for (Return& at : returns) {
    at.statement->as<Leave>()->values.clear();
    for (Leaf& leaf : at.leaves) {
      for (Object& one : leaf.cases) {
        if (one.is(graph::Kind::Array) && one.rank() == 1 && empty.contains(one.memory()))
          one.parts.back() = writer.integer(0);
      }
    }
  }
  for (std::size_t k = 0; k < returns.front().leaves.size(); ++k) {
    const Leaf& first = returns.front().leaves[k];
    std::vector<Object> cases;
    for (const Return& at : returns)
      cases.insert(cases.end(), at.leaves[k].cases.begin(), at.leaves[k].cases.end());
    const ir::Type type =
        first.item ? kTable : output_type(cases, born_of_empty, returns.back().statement->location);
    const Values extents = cases.size() == 1 && !first.item ? cases.front().shape() : Values();
    plan.outputs.push_back(
        {.name = first.name, .extents = extents, .argument = first.argument, .item = first.item});
    for (const Return& at : returns) {
      writer.location = at.statement->location;
      const Leaf& leaf = at.leaves[k];
      insert_before(at, writer.capture([&] {
        if (!leaf.item) require_preserved(plan, writer, leaf, type);
        const Value value = leaf.item ? leaf.cases.front().table() : as_type(writer, leaf, type);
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
