// A column of one row is a tensor, and one of a list's items a sequence.
#include "onnx/formulas/evaluator.h"
#include "onnx/model/control.h"
#include "onnx/statements.h"

namespace plait::onnx {
namespace {

using namespace ir;

Type item_type(Tensor sequence) { return {sequence->type.dtype, sequence->type.rank}; }

/// The items of a sequence that is written out.
std::optional<Tensors> items_in(Tensor sequence) {
  if (made_by(sequence, "SequenceEmpty") != nullptr) return Tensors();
  const Node* listed = made_by(sequence, "SequenceConstruct");
  return listed != nullptr ? std::optional(listed->inputs) : std::nullopt;
}

Tensor insert(Builder& b, Tensor sequence, Tensor item, Tensor position = nullptr) {
  return b.add("SequenceInsert", sequence->type,
               position != nullptr ? Tensors{sequence, item, position} : Tensors{sequence, item});
}

Tensor erase(Builder& b, Tensor sequence, Tensor position) {
  return b.add("SequenceErase", sequence->type, {sequence, position});
}

Tensor item_at(Builder& b, Tensor sequence, Tensor position) {
  const auto items = items_in(sequence);
  const auto known = integer_in(position);
  if (items && known >= 0 && known < std::ssize(*items)) return (*items)[*known];
  return b.add("SequenceAt", item_type(sequence), {sequence, position});
}

Tensor with_item(Builder& b, Tensor sequence, Tensor position, Tensor item, bool appends) {
  const Tensor filler = b.filler(item->type);
  if (auto items = items_in(sequence); items && integer_in(position) >= 0) {
    const auto known = static_cast<std::size_t>(*integer_in(position));
    items->resize(std::max(items->size(), known + 1), filler);
    (*items)[known] = item;
    return b.add("SequenceConstruct", sequence->type, *items);
  }
  if (appends) return insert(b, sequence, item);
  const Tensor length = b.add("SequenceLength", {}, {sequence});
  const Tensor missing = apply(b, "Sub", {apply(b, "Add", {position, b.integer(1)}), length});
  const Tensor padded = repeat(b, missing, {sequence},
                               [&](const Tensors& state) { return Tensors{insert(b, state[0], filler)}; })[0];
  return insert(b, erase(b, padded, position), item, position);
}

void put_row(Environment& env, const PutRow& put) {
  Evaluator evaluate(env);
  const Column& column = env.plan.columns.at(put.table);
  const Value value = put.values.front();
  const Tensor item = value.is(Op::Undefined) ? env.b.filler(tensor_type(column.item))
                      : value->type.is_array()
                          ? evaluate.copy(value, {put.values.begin() + 1, put.values.end()})
                          : evaluate.tensor(value);
  Tensor& contents = env.path.contents.at(put.table);
  contents = column.is_sequence
                 ? with_item(env.b, contents, evaluate.tensor(put.position), item, column.only_appends)
                 : item;
}

}  // namespace

void collect_appended(Environment& env, Repetition& loop, Tensor initial, Tensor carried, Tensor next,
                      Tensor last) {
  const Node* appended = made_by(next, "SequenceInsert");
  const auto first = items_in(initial);
  if (!first || appended == nullptr || appended->inputs.size() != 2 || appended->inputs[0] != carried) return;
  env.collected[last] = {*first, loop.collect(appended->inputs[1])};
}

Tensor stack_items(Environment& env, Tensor sequence, Tensor count) {
  Builder& b = env.b;
  const Type type{sequence->type.dtype, sequence->type.rank + 1};
  if (const auto items = items_in(sequence); items && !items->empty()) return stack(b, *items, 0);
  if (!env.collected.contains(sequence))
    return b.add("ConcatFromSequence", type, {sequence}, {{"axis", 0}, {"new_axis", 1}});
  const auto& [first, rest] = env.collected.at(sequence);
  if (first.empty()) return rest;
  const Tensor trips = unsqueeze(b, apply(b, "Sub", {count, b.integer(std::ssize(first))}), {0});
  const Tensor shaped =
      type.rank == 1 ? rest : reshape(b, rest, concat(b, {trips, shape_of(b, first.front())}, 0), type.rank);
  return concat(b, {stack(b, first, 0), shaped}, 0);
}

void emit_column_statement(Environment& env, const Statement& statement) {
  Builder& b = env.b;
  Evaluator evaluate(env);
  if (const auto* made = statement.as<NewTable>()) {
    env.path.contents[made->result] = b.filler(env.type_of(made->result));
  } else if (const auto* put = statement.as<PutRow>()) {
    put_row(env, *put);
  } else if (const auto* get = statement.as<GetRow>()) {
    const Tensor contents = env.path.contents.at(get->table);
    env.define(get->results.front(),
               contents->type.is_sequence ? item_at(b, contents, evaluate.tensor(get->position)) : contents);
  } else {
    const auto& move = std::get<MoveRow>(statement.node);
    Tensor& contents = env.path.contents.at(move.table);
    const Tensor from = evaluate.tensor(move.from);
    contents = insert(b, erase(b, contents, from), item_at(b, contents, from), evaluate.tensor(move.to));
  }
}

}  // namespace plait::onnx
