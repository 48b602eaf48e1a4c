#include "onnx/rows.h"

#include <algorithm>

#include "ir/linear.h"
#include "ir/traverse.h"
#include "onnx/model/operators.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// The first subscript of every use of an array in a loop, if they all have the same.
Value only_row(const Environment& env, const Loop& loop, Value array) {
  ValueSet rows;
  const auto note = [&](Value value) {
    const bool is_access = value.is(Op::Element) && value[0] == array;
    if (is_access) rows.insert(value[1]);
    const bool is_other = value.is(Op::Variable) && value->type.is_array() && value != array &&
                          env.sharing.owner_of(value) == array;
    if (is_other || (!is_access && contains(value->operands, array))) rows.insert(Value());
    return true;
  };
  for_each_statement(loop.body, [&](const Statement& statement) {
    Values uses = uses_of(statement);
    if (const auto* assign = statement.as<Assign>(); assign != nullptr && assign->write.array == array) {
      rows.insert(assign->write.subscripts.front());
      std::erase(uses, array);
    }
    if (contains(uses, array)) rows.insert(Value());
    walk(uses, note);
  });
  return rows.size() == 1 ? *rows.begin() : Value();
}

bool differs_on_every_trip(const Environment& env, const Loop& loop, Value row) {
  const LinearForm form = LinearForm::of(row);
  bool is_steady = form.coefficient(loop.counter) != 0;
  for (const auto& [atom, coefficient] : form.terms) {
    if (atom == loop.counter) continue;
    walk({&atom, 1}, [&](Value part) {
      const bool is_leaf = part.is(Op::Variable) || part.is(Op::Counter);
      is_steady &= !part->reads && part->indices.empty() && (!is_leaf || env.numbers.contains(part));
      return !is_leaf;
    });
  }
  return is_steady;
}

}  // namespace

Values taken_row_by_row(const Environment& env, const Loop& loop, Values arrays) {
  std::erase_if(arrays, [&](Value array) {
    const Value row = loop.counter && array->type.rank > 0 ? only_row(env, loop, array) : Value();
    return !row || !differs_on_every_trip(env, loop, row);
  });
  return arrays;
}

Tensor Rows::into(Builder& b, Tensor array) const {
  const int fixed = array->type.rank - (updates->type.rank - 1);
  const Tensor shape =
      concat(b, {shape_of(b, updates, 0, 1), shape_of(b, array, fixed, array->type.rank)}, 0);
  return scatter(b, array, b.add("Reshape", coordinates->type, {coordinates, b.integers({-1, fixed})}),
                 updates->type.rank == 1 ? updates : reshape(b, updates, shape, updates->type.rank));
}

}  // namespace plait::onnx
