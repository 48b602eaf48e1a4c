#include <cmath>

#include "onnx/formulas/evaluator.h"
#include "onnx/statements.h"
#include "support/text.h"

namespace plait::onnx {
namespace {

/// `TopK` puts equal elements in the order of their positions.
Tensor ascending_order(Builder& b, Tensor rows) {
  const int rank = rows->type.rank;
  const Tensor length = shape_of(b, rows, rank - 1, rank);
  // It may be asked for no elements, but not by a constant.
  if (integers_in(length) == Integers{0}) return cast(b, rows, DType::Int64);
  return with_kernel(b, "TopK", {rows}, false, [&](const Tensors& keys) {
    Node& node = b.prepare("TopK", {keys[0], length}, {{"largest", 0}});
    b.place(node);
    b.output(node, keys[0]->type);
    return b.output(node, {DType::Int64, rank});
  });
}

/// It does not say where a NaN goes, so those are sorted with the infinities, and then after them.
Tensor order_rows(Environment& env, const Values& arguments) {
  Builder& b = env.b;
  const Tensor rows = Evaluator(env).copy(arguments.front(), {arguments.begin() + 1, arguments.end()});
  if (!is_float(rows->type.dtype)) return ascending_order(b, rows);
  const auto in_order = [&](Tensor x, Tensor order) {
    return b.add("GatherElements", x->type, {x, order}, {{"axis", -1}});
  };
  const Tensor is_nan = apply(b, "IsNaN", {rows});
  const Tensor rough =
      ascending_order(b, where(b, is_nan, b.number(env.pool.real(HUGE_VAL, rows->type.dtype)), rows));
  return in_order(rough, ascending_order(b, in_order(is_nan, rough)));
}

}  // namespace

void emit_library_call(Environment& env, const ir::CallOut& call) {
  const graph::LibraryCall& routine = env.plan.program.library_calls[call.routine];
  if (routine.name == kOrderRows) return env.define(call.results.front(), order_rows(env, call.arguments));
  std::string reason = cat(routine.name, " has no ONNX form");
  if (env.plan.declined_calls.contains(call.routine))
    reason += " " + env.plan.declined_calls.at(call.routine);
  if (routine.has_effects) throw Unsupported{reason, env.b.location};
  for (const Value result : call.results) env.define(result, env.b.unsupported(env.type_of(result), reason));
}

}  // namespace plait::onnx
