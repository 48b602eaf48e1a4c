#include "loops/kernels/kernel.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "loops/kernels/schedule.h"
#include "loops/kernels/vector_plan.h"
#include "support/text.h"

namespace plait::loops {
namespace {

using namespace ir;

constexpr int kSideBySideGrain = 64;

struct Copy {
  Sweep sweep;
  Value shared_index;
};

/// Copies a kernel's loops and parameters into a function.
Copy copy_into(Function& function, const Kernel& kernel, const Values& speculations) {
  Rewriter copy({}, function.pool.get());
  for (const Value parameter : kernel.parameters) {
    function.parameters.push_back(function.pool->variable(parameter->type, parameter->range));
  }
  copy.replace(kernel.parameters, function.parameters);
  copy.replace(kernel.speculations, speculations);
  Copy result{kernel.sweep.rewritten(copy), kernel.shared_index ? copy(kernel.shared_index) : Value()};
  result.sweep.indices = copy(kernel.sweep.indices);
  result.sweep.serial = copy(kernel.sweep.serial);
  return result;
}

Function combiner(const std::vector<Sweep::Fold>& folds) {
  Function function;
  Writer writer(function);
  std::vector<Values> states;
  for (int side = 0; side < 2; ++side) {
    for (const Sweep::Fold& fold : folds) {
      states.push_back(writer.variables_like(fold.accumulator.identity(writer.pool())));
      function.parameters = concatenate(function.parameters, states.back());
    }
  }
  Leave combined{};
  for (std::size_t k = 0; k < folds.size(); ++k) {
    combined.values =
        concatenate(combined.values, folds[k].accumulator.combine(states[k], states[folds.size() + k]));
  }
  writer.add(std::move(combined));
  return function;
}

}  // namespace

KernelVersion specialize(const Kernel& kernel, std::uint64_t speculated, int vector_bytes) {
  KernelVersion version;
  version.body.fast_math = kernel.fast_math;
  Pool& pool = *version.body.pool;
  Values constants;
  for (std::size_t k = 0; k < kernel.speculations.size(); ++k) {
    constants.push_back(pool.boolean(((speculated >> k) & 1) != 0));
  }
  const auto [sweep, shared_index] = copy_into(version.body, kernel, constants);

  const auto bound = [&] {
    return version.body.parameters.emplace_back(pool.variable({}, Range{0, kMaxExtent}));
  };
  Writer writer(version.body);
  Leave totals{};
  for (const Values& state : Scheduler(writer, vector_bytes, {shared_index, bound(), bound()}).run(sweep)) {
    totals.values = concatenate(totals.values, state);
  }
  writer.add(std::move(totals));

  if (const auto abreast = plan_abreast(sweep, vector_bytes)) {
    version.grain = abreast->lanes;
  } else if (shared_index && shared_index == sweep.indices.back()) {
    // Whole vectors; and whole cache lines, if the threads go side by side down an outer loop.
    version.grain =
        sweep.indices.size() > 1 ? kSideBySideGrain : plan_vectors(sweep, vector_bytes).widths.front();
  }
  if (!sweep.folds.empty()) version.combine = combiner(sweep.folds);
  for_each_statement(version.body.body, [&](const Statement& statement) {
    version.vectorized |=
        std::ranges::any_of(uses_of(statement), [](Value value) { return value->type.lanes > 1; }) ||
        (statement.as<Store>() != nullptr && statement.as<Store>()->lanes > 1);
  });
  return version;
}

std::string print(const Kernel& kernel) {
  Function function;
  const Values speculations = Writer(function).variables_like(kernel.speculations);
  const Sweep sweep = copy_into(function, kernel, speculations).sweep;
  function.parameters = concatenate(function.parameters, speculations);
  Nest nest{sweep.indices, sweep.serial};
  for (const auto& [place, value] : sweep.effects) nest.writes.push_back({place[0], {place[1]}, value});
  for (const auto& [accumulator, value, position] : sweep.folds) {
    nest.totals.push_back(reduce(accumulator.reduction, sweep.indices, value, position));
    nest.results.push_back(function.pool->variable(value->type));
  }
  function.body.push_back({std::move(nest)});
  const auto bound = [](Value parameter) { return static_cast<std::int64_t>(parameter->range.high); };
  return cat(ir::print(function), "bounds(", join(kernel.parameters, ", ", bound), ")",
             sweep.reads_ahead ? " reads ahead\n" : "\n");
}

}  // namespace plait::loops
