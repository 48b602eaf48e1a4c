#include "ir/traverse.h"

#include <type_traits>

#include "support/overloaded.h"

namespace plait::ir {
namespace {

template <class T, class U>
concept Is = std::same_as<std::remove_const_t<T>, U>;

/// Calls `visit` on each value within the fields, skipping absent ones.
template <class Visit, class Field>
void visit_field(const Visit& visit, Field& field) {
  if constexpr (Is<Field, Value>) {
    if (field) visit(field);
  } else if constexpr (Is<Field, Write>) {
    visit(field.array);
    visit_field(visit, field.subscripts);
    visit(field.value);
  } else {
    for (auto& item : field) visit_field(visit, item);
  }
}

/// The one place that lists the fields of each statement: `use` gets what it reads, `define` what it binds.
template <class Node, class Use, class Define>
void visit_fields(Node& node, const Use& on_use, const Define& on_define) {
  const auto use = [&](auto&... fields) { (visit_field(on_use, fields), ...); };
  const auto define = [&](auto&... fields) { (visit_field(on_define, fields), ...); };
  std::visit(
      Overloaded{
          [&](Is<If> auto& s) { use(s.condition); },
          [&](Is<Scope> auto& s) { define(s.results); },
          [&](Is<Loop> auto& s) { use(s.counter, s.initial), define(s.state); },
          [&](Is<Jump> auto& s) { use(s.values); },
          [&](Is<Leave> auto& s) { use(s.values); },
          [&](Is<Check> auto& s) { use(s.condition, s.failure.values); },
          [&](Is<NewIdentity> auto& s) { define(s.result); },
          [&](Is<Reshape> auto& s) { use(s.source, s.from, s.to), define(s.result, s.succeeded); },
          [&](Is<Procedure> auto& /*s*/) {},
          [&](Is<Invoke> auto& s) { use(s.arguments), define(s.results); },
          [&](Is<CallOut> auto& s) { use(s.arguments), define(s.results); },
          [&](Is<NewTable> auto& s) { define(s.result); },
          [&](Is<PutRow> auto& s) { use(s.table, s.position, s.values); },
          [&](Is<MoveRow> auto& s) { use(s.table, s.from, s.to); },
          [&](Is<GetRow> auto& s) { use(s.table, s.position), define(s.form, s.results); },
          [&](Is<Generate> auto& s) { use(s.indices, s.value), define(s.result); },
          [&](Is<Scan> auto& s) { use(s.terms.indices, s.terms.value), define(s.terms.result); },
          [&](Is<Assign> auto& s) { use(s.indices, s.write); },
          [&](Is<Evaluate> auto& s) { use(s.value), define(s.result); },
          [&](Is<Nonzero> auto& s) { use(s.mask, s.shape, s.count), define(s.results); },
          [&](Is<MatMul> auto& s) { use(s.left, s.right, s.shape, s.depth), define(s.result); },
          [&](Is<Allocate> auto& s) { use(s.shape), define(s.result); },
          [&](Is<Count> auto& s) { use(s.array); },
          [&](Is<Nest> auto& s) { use(s.indices, s.serial, s.writes, s.totals), define(s.results); },
          [&](Is<Gemm> auto& s) { use(s.target, s.left, s.right, s.rows, s.columns, s.depth); },
          [&](Is<Load> auto& s) { use(s.array, s.offset), define(s.result); },
          [&](Is<Store> auto& s) { use(s.array, s.offset, s.value); },
          [&](Is<Launch> auto& s) { use(s.arguments, s.speculations, s.extent, s.work), define(s.results); },
      },
      node);
}

constexpr auto kIgnore = [](Value) {};

template <class BlockType, class StatementType>
std::vector<BlockType*> inner_blocks(StatementType& statement) {
  if (auto* branch = statement.template as<If>()) return {&branch->then, &branch->otherwise};
  if (auto* scope = statement.template as<Scope>()) return {&scope->body};
  if (auto* loop = statement.template as<Loop>()) return {&loop->body};
  if (auto* procedure = statement.template as<Procedure>()) return {&procedure->body};
  return {};
}

}  // namespace

Values uses_of(const Statement& statement) {
  Values uses;
  visit_fields(statement.node, [&](Value value) { uses.push_back(value); }, kIgnore);
  return uses;
}

Values results_of(const Statement& statement) {
  Values results;
  visit_fields(statement.node, kIgnore, [&](Value value) { results.push_back(value); });
  return results;
}

void rewrite_uses(Statement& statement, Rewriter& rewrite) {
  visit_fields(statement.node, [&](Value& value) { value = rewrite(value); }, kIgnore);
}

void rewrite_results(Statement& statement, Rewriter& rewrite) {
  visit_fields(statement.node, kIgnore, [&](Value& value) { value = rewrite(value); });
}

Values indices_of(const Statement& statement) {
  if (const auto* generate = statement.as<Generate>()) return generate->indices;
  if (const auto* scan = statement.as<Scan>()) return scan->terms.indices;
  if (const auto* assign = statement.as<Assign>()) return assign->indices;
  if (const auto* nest = statement.as<Nest>()) return nest->indices;
  return {};
}

Values targets_of(const Statement& statement) {
  if (const auto* assign = statement.as<Assign>()) return {assign->write.array};
  if (const auto* gemm = statement.as<Gemm>()) return {gemm->target};
  Values targets;
  if (const auto* nest = statement.as<Nest>()) {
    for (const Write& write : nest->writes) targets.push_back(write.array);
  }
  return targets;
}

bool may_raise(const Statement& statement) {
  return statement.as<Check>() != nullptr || statement.as<Invoke>() != nullptr ||
         statement.as<CallOut>() != nullptr;
}

std::vector<Block*> blocks_of(Statement& statement) { return inner_blocks<Block>(statement); }
std::vector<const Block*> blocks_of(const Statement& statement) {
  return inner_blocks<const Block>(statement);
}

void for_each_block(Block& block, const std::function<void(Block&)>& visit) {
  for (Statement& statement : block) {
    for (Block* inner : blocks_of(statement)) for_each_block(*inner, visit);
  }
  visit(block);
}

bool falls_through(const Block& block) {
  if (block.empty()) return true;
  const Statement& last = block.back();
  if (const auto* branch = last.as<If>()) {
    return falls_through(branch->then) || falls_through(branch->otherwise);
  }
  if (const auto* loop = last.as<Loop>()) return static_cast<bool>(loop->counter);
  return last.as<Jump>() == nullptr && last.as<Leave>() == nullptr;
}

Value root_of(Value array) {
  while (!array->operands.empty()) array = array[0];
  return array;
}

Values arrays_in(std::span<const Value> values) {
  Values arrays;
  walk(values, [&](Value value) {
    if (value.is(Op::Variable) && value->type.is_array()) arrays.push_back(value);
    return true;
  });
  return arrays;
}

}  // namespace plait::ir
