#include "ir/accumulator.h"
#include "ir/arithmetic.h"
#include "ir/writer.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {

using namespace ir;

/// Hillis and Steele's scan: on each trip, every element takes in the one that is twice as far back.
void expand_scans(Plan& plan) {
  lower_statements(plan.function(), [](Statement& statement, Writer& writer) {
    const auto* scan = statement.as<Scan>();
    if (scan == nullptr) return false;
    const Value array = scan->terms.result;
    const bool sums = scan->reduction == Reduction::Sum || scan->reduction == Reduction::PairwiseSum;
    if (sums && array.dtype() != DType::Bool) return false;

    const Accumulator accumulator{sums ? Reduction::Sum : scan->reduction, array.dtype()};
    const Value length = scan->terms.indices[scan->axis][0];
    const auto step = [&](const Values& state) {
      const Value distance = state[0];
      Values indices = scan->terms.indices;
      indices[scan->axis] = writer.pool().index(max(length - distance, 0));
      Values later = indices;
      later[scan->axis] = distance + indices[scan->axis];
      const Value both = accumulator.combine({element(array, indices)}, {element(array, later)})[0];
      writer.add(Assign{indices, {array, later, both}});
      return Values{2 * distance};
    };
    writer.add(scan->terms);
    writer.repeat_while({writer.integer(1)}, [&](const Values& state) { return state[0] < length; }, step);
    return true;
  });
}

}  // namespace plait::onnx
