#include "loops/survey.h"

#include <algorithm>

#include "ir/traverse.h"

namespace plait::loops {

using namespace ir;

bool mentions(std::span<const Value> values, const Values& variables) {
  bool found = false;
  if (!variables.empty()) walk(values, [&](Value value) { return !(found |= contains(variables, value)); });
  return found;
}

bool mentions(const Statement& statement, const Values& variables) {
  return !variables.empty() && mentions(uses_of(statement), variables);
}

ValueSet defined_within(const Statement& statement) {
  ValueSet defined;
  const auto note = [&](const Statement& inner) {
    for (const Value result : results_of(inner)) defined.insert(result);
    if (const auto* loop = inner.as<Loop>(); loop != nullptr && loop->counter) defined.insert(loop->counter);
  };
  note(statement);
  for (const Block* block : blocks_of(statement)) for_each_statement(*block, note);
  return defined;
}

ValueMap<Values> known_shapes(const Function& function) {
  ValueMap<Values> shapes;
  for (auto parameter = function.parameters.begin(); parameter != function.parameters.end(); ++parameter) {
    // An array is passed as its memory, its identity and its extents.
    if (const int rank = (*parameter)->type.rank; rank > 0)
      shapes[*parameter] = {parameter + 2, parameter + 2 + rank};
  }
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* allocate = statement.as<Allocate>()) shapes[allocate->result] = allocate->shape;
  });
  return shapes;
}

bool is_rectangular(const Values& expressions, const std::function<bool(Value)>& is_invariant) {
  bool rectangular = true;
  walk(expressions, [&](Value part) {
    if (part.is(Op::Index) || part.is(Op::Speculate) || part.is(Op::Stretch) || part->type.is_array()) {
      rectangular &=
          std::ranges::all_of(std::span(part->operands).subspan(part.is(Op::Stretch) ? 1 : 0), is_invariant);
    }
    return rectangular;
  });
  return rectangular;
}

}  // namespace plait::loops
