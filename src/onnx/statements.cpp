#include "onnx/statements.h"

#include <algorithm>

#include "ir/traverse.h"
#include "onnx/formulas/evaluator.h"
#include "support/overloaded.h"

namespace plait::onnx {
namespace {

using namespace ir;

Tensor generate(Environment& env, const Generate& made) {
  Evaluator evaluate(env);
  const Value value = made.value ? made.value : env.pool.undefined({made.result.dtype()});
  // How the library lists a few numbers.
  const bool is_list = made.indices.size() == 1 && is_small(made.indices[0]) &&
                       !made.indices[0][0].equals(0) && value.is(Op::Select) && !value->reads;
  if (!is_list) return evaluate.tensor(value, made.indices);
  Tensors items;
  for (int k = 0; k < *made.indices[0][0].integer(); ++k) {
    items.push_back(evaluate.tensor(substitute(value, made.indices[0], env.pool.integer(k))));
  }
  return stack(env.b, items, 0);
}

Tensor cumulative_sum(Environment& env, const Scan& scan) {
  return with_kernel(env.b, "CumSum", {generate(env, scan.terms)}, true, [&](const Tensors& terms) {
    return env.b.add("CumSum", terms[0]->type, {terms[0], env.b.integer(scan.axis)});
  });
}

Tensor multiply_matrices(Environment& env, const MatMul& product) {
  Values indices;
  for (const Value extent : product.shape) indices.push_back(env.pool.index(extent));
  const Values inner{env.pool.index(product.depth)};
  Values left = indices;
  Values right = indices;
  left.back() = right.end()[-2] = inner.front();
  const Value x = element(product.left, left);
  const Value y = element(product.right, right);
  const auto total = [&](Value a, Value b) { return reduce(Reduction::Sum, inner, a * b); };
  const Value value = is_complex(x.dtype()) ? complex(total(real(x), real(y)) - total(imag(x), imag(y)),
                                                      total(real(x), imag(y)) + total(imag(x), real(y)))
                                            : total(x, y);
  return Evaluator(env).tensor(value, indices);
}

void find_true(Environment& env, const Nonzero& search) {
  Builder& b = env.b;
  const Tensor found = b.add("NonZero", {DType::Int64, 2}, {Evaluator(env).copy(search.mask, search.shape)});
  if (search.count.is(Op::Variable)) env.define(search.count, extent_of(b, found, 1));
  for (int axis = 0; axis < std::ssize(search.results); ++axis) {
    env.define(search.results[axis], gather(b, found, b.integer(axis), 0));
  }
  if (search.indexes_by_mask) env.selections[search.count] = &search;
}

/// Arrays that are made once have numbers of their own. Those of a loop's trips would need more.
Tensor identify(Environment& env, Value serial) {
  constexpr std::int64_t kBeyondInputs = std::int64_t{1} << 32;
  return env.b.is_in_loop() ? env.b.unsupported({}, "the result depends on whether two arrays are one object")
                            : env.b.integer(kBeyondInputs + serial->id);
}

}  // namespace

void emit_statement(Environment& env, const Statement& statement) {
  std::visit(Overloaded{
                 [&](const Generate& made) { env.define(made.result, generate(env, made)); },
                 [&](const Scan& scan) { env.define(scan.terms.result, cumulative_sum(env, scan)); },
                 [&](const MatMul& product) { env.define(product.result, multiply_matrices(env, product)); },
                 [&](const Evaluate& read) { env.define(read.result, Evaluator(env).tensor(read.value)); },
                 [&](const Nonzero& search) { find_true(env, search); },
                 [&](const NewIdentity& made) { env.define(made.result, identify(env, made.result)); },
                 [&](const CallOut& call) { emit_library_call(env, call); },
                 [&](const Reshape& view) {
                   env.define(view.succeeded,
                              env.b.unsupported({DType::Bool},
                                                "the result depends on how an array is laid out in memory"));
                 },
                 [&](const Assign& assign) {
                   if (root_of(assign.write.array).is(Op::Undefined)) return;
                   Evaluator(env).assign(assign);
                   spoil_copies(env, assign);
                 },
                 [&](const auto& /*on_column*/) { emit_column_statement(env, statement); },
             },
             statement.node);
}

void spoil_copies(Environment& env, const Assign& write) {
  for (auto& [variable, tensor] : env.path.contents) {
    if (!env.sharing.spoils(write, variable)) continue;
    tensor = env.b.unsupported(tensor->type,
                               "this writes to an array that may also be known by another name, or be "
                               "in a list, depending on the data or on the layout in memory");
  }
}

Values changed_by(const Environment& env, const Statement& statement) {
  ValueSet changed;
  for_each_statement(*blocks_of(statement).front(), [&](const Statement& inner) {
    if (const auto* put = inner.as<PutRow>()) changed.insert(put->table);
    if (const auto* move = inner.as<MoveRow>()) changed.insert(move->table);
    const auto* assign = inner.as<Assign>();
    if (assign == nullptr) return;
    changed.insert(env.sharing.owner_of(assign->write.array));
    for (const auto& [variable, tensor] : env.path.contents) {
      if (env.sharing.spoils(*assign, variable)) changed.insert(variable);
    }
  });
  Values present;
  for (const auto& [variable, tensor] : env.path.contents) {
    if (changed.contains(variable)) present.push_back(variable);
  }
  return present;
}

}  // namespace plait::onnx
