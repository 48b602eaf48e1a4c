// The library writes some of NumPy's routines as loops over elements, which a runtime would take one by one.
#include <algorithm>

#include "ir/traverse.h"
#include "onnx/failures.h"
#include "onnx/formulas/evaluator.h"
#include "onnx/model/control.h"
#include "onnx/statements.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// A nest of loops that carry nothing and end in one write, with indices in the place of their counters.
struct Sweep {
  const Assign* original = nullptr;
  Assign whole;
  std::vector<const GetRow*> rows;
};

bool flatten(const Environment& env, const Statement& statement, Sweep& sweep, Rewriter& rewrite) {
  const Loop& loop = *statement.as<Loop>();
  if (!loop.counter || !loop.state.empty() || !rewrite(loop.counter[0])->indices.empty()) return false;
  rewrite.replace(loop.counter, sweep.whole.indices.emplace_back(env.pool.index(rewrite(loop.counter[0]))));
  return std::ranges::all_of(loop.body, [&](const Statement& inner) {
    if (const auto* jump = inner.as<Jump>()) return jump->label == loop.label && sweep.original != nullptr;
    if (!is_same_line(inner.location, statement.location) || sweep.original != nullptr) return false;
    if (const auto* check = inner.as<Check>()) return is_left_to_operators(env.plan.exit(check->failure));
    if (inner.as<Loop>() != nullptr) return flatten(env, inner, sweep, rewrite);
    if (const auto* read = inner.as<Evaluate>()) {
      rewrite.replace(read->result, rewrite(read->value));
    } else if (const auto* get = inner.as<GetRow>()) {
      sweep.rows.push_back(get);
    } else if (const auto* assign = inner.as<Assign>()) {
      sweep.original = assign;
      sweep.whole.indices = concatenate(sweep.whole.indices, rewrite(assign->indices));
      sweep.whole.write = {rewrite(assign->write.array), rewrite(assign->write.subscripts),
                           rewrite(assign->write.value)};
    } else {
      return false;
    }
    return true;
  });
}

bool is_made_here(const Environment& env, Value array, Location line) {
  bool found = false;
  for_each_statement(env.plan.function().body, [&](const Statement& statement) {
    const auto* made = statement.as<Generate>();
    found |=
        made != nullptr && made->result == array && !made->value && is_same_line(statement.location, line);
  });
  return found;
}

/// `value` as a reduction of `old` and one term.
std::optional<std::pair<Reduction, Value>> as_update(Value value, Value old) {
  if (is_complex(value.dtype()) || value.dtype() == DType::Bool) return std::nullopt;
  if (value.dtype() == DType::Int64 && value.is(Op::Add)) return std::pair(Reduction::Sum, value - old);
  for (const Value term : value->operands) {
    if (term.dtype() != old.dtype() || term->type.is_array()) continue;
    if (value == old + term) return std::pair(Reduction::Sum, term);
    if (value == old - term) return std::pair(Reduction::Sum, -term);
    if (value == old * term) return std::pair(Reduction::Product, term);
    if (value == min(old, term)) return std::pair(Reduction::Minimum, term);
    if (value == max(old, term)) return std::pair(Reduction::Maximum, term);
  }
  return std::nullopt;
}

/// `bincount`, `histogram` and `ufunc.at`.
bool emit_accumulation(Environment& env, Assign assign) {
  const auto update = as_update(assign.write.value, element(assign.write.array, assign.write.subscripts));
  if (!update) return false;
  assign.write.value = update->second;
  const auto is_target = [&](Value array) { return env.sharing.may_share(array, assign.write.array); };
  if (std::ranges::any_of(arrays_in(concatenate({update->second}, assign.write.subscripts)), is_target))
    return false;
  Evaluator(env).accumulate(assign, update->first);
  return true;
}

/// `numpy.array` of a list. Requires: the array is made by the loop's line, and so has as many rows as the
/// list.
bool emit_stacking(Environment& env, const Loop& loop, const Sweep& sweep) {
  const auto& [array, subscripts, value] = sweep.whole.write;
  const GetRow& row = *sweep.rows.front();
  const Value item = row.results.front();
  const Values shape = env.extents.of(array);
  if (subscripts.empty() || row.position != loop.counter || !env.plan.columns.at(row.table).only_appends ||
      item->type.rank + 1 != (item->type.is_array() ? array->type.rank : 0) ||
      (!item->type.is_array() && shape.size() != 1)) {
    return false;
  }
  const Value whole = item->type.is_array() ? element(item, std::span(subscripts).subspan(1)) : item;
  const auto is_everywhere = [&](Value subscript, Value extent) {
    return subscript.is(Op::Index) ? env.same(subscript[0], extent) : subscript.equals(0) && extent.equals(1);
  };
  if (value != whole || subscripts[0] != sweep.whole.indices[0] ||
      !std::ranges::equal(subscripts, shape, is_everywhere))
    return false;

  Builder& b = env.b;
  Evaluator evaluate(env);
  Tensor& contents = env.path.contents.at(array);
  const Tensor list = env.path.contents.at(row.table);
  const Tensor count = evaluate.tensor(loop.counter[0]);
  const auto stacked = [&] { return stack_items(env, list, count); };
  contents = either(b, evaluate.tensor(env.path.facts.simplify(loop.counter[0] > 0)), stacked,
                    [&] { return contents; });
  return true;
}

/// `numpy.repeat` with a count for each item: a loop that reads a count and an item, writes copies of the
/// item in loops of its own, and carries where the next run starts.
bool emit_repetition(Environment& env, const Statement& statement) {
  const Loop& loop = *statement.as<Loop>();
  Values reads;
  ValueSet arrays;
  ValueSet items;
  bool is_plain = loop.counter && loop.initial == Values{env.pool.integer(0)};
  Rewriter whole;
  const Value k = is_plain ? env.pool.index(loop.counter[0]) : Value();
  if (is_plain) whole.replace(loop.counter, k);
  for_each_statement(loop.body, [&](const Statement& inner) {
    const auto* read = inner.as<Evaluate>();
    const auto* assign = inner.as<Assign>();
    if (read != nullptr) whole.replace(read->result, reads.emplace_back(whole(read->value)));
    if (assign != nullptr) arrays.insert(assign->write.array), items.insert(whole(assign->write.value));
    is_plain &=
        is_same_line(inner.location, statement.location) &&
        (read != nullptr || assign != nullptr || inner.as<Loop>() != nullptr || inner.as<Jump>() != nullptr);
  });
  if (!is_plain || reads.empty() || arrays.size() != 1 || items.size() != 1) return false;
  const Value array = *arrays.begin();
  if (array->type.rank != 1 || !is_made_here(env, array, statement.location)) return false;
  const Value total = env.extents.of(array).front();
  const Value start = loop.state.front();
  const Value count = min(max(min(reads.front(), total - start), 0), kMaxExtent);
  if (reads.front().dtype() != DType::Int64 ||
      whole(loop.body.back().as<Jump>()->values.front()) != start + count)
    return false;

  // An element comes from the item whose number is that of the runs which end before it.
  Builder& b = env.b;
  Evaluator evaluate(env);
  const auto running_sum = [&](Tensor x) { return b.add("CumSum", x->type, {x, b.integer(0)}); };
  const Tensor marks =
      b.add("ScatterElements", {DType::Int64, 1},
            {expand(b, b.integer(0), evaluate.vector({total + 1}), 1),
             running_sum(evaluate.tensor(reads.front(), {k})), evaluate.tensor(like(k, 1), {k})},
            {{"reduction", "add"}});
  const Tensor sources = running_sum(slice(b, marks, {{0, b.integer(0), b.integer(-1)}}));
  env.path.contents.at(array) = gather(b, evaluate.tensor(*items.begin(), {k}), sources, 0);
  env.define(start, evaluate.tensor(total));
  return true;
}

}  // namespace

bool emit_library_loop(Environment& env, const Statement& loop) {
  if (emit_repetition(env, loop)) return true;
  Sweep sweep;
  Rewriter rewrite;
  if (!flatten(env, loop, sweep, rewrite) || !sweep.whole.write.array.is(Op::Variable) ||
      sweep.rows.size() > 1)
    return false;
  const auto is_ragged = [](Value index) { return !index[0]->indices.empty(); };
  if (std::ranges::any_of(sweep.whole.indices, is_ragged)) return false;
  const bool emitted = sweep.rows.empty()
                           ? sweep.original->indices.empty() && emit_accumulation(env, sweep.whole)
                           : is_made_here(env, sweep.whole.write.array, loop.location) &&
                                 emit_stacking(env, *loop.as<Loop>(), sweep);
  if (emitted) spoil_copies(env, *sweep.original);
  return emitted;
}

}  // namespace plait::onnx
