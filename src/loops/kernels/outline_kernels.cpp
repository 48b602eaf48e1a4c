#include <algorithm>
#include <map>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/kernels/addresses.h"
#include "loops/kernels/kernel.h"
#include "loops/kernels/schedule.h"
#include "loops/kernels/speculate_on_shapes.h"
#include "loops/kernels/stream_reductions.h"
#include "loops/kernels/vector_plan.h"

namespace plait::loops {
namespace {

using namespace ir;

/// A nest of constant extents with no more work than this is not worth a launch.
constexpr Wide kMaxInlineWork = 256;

/// Copies a sweep into a kernel's own pool. What is the same at every point is computed by the caller and
/// passed in.
class Extractor {
 public:
  Extractor(const Sweep& sweep, Launch& launch)
      : launch_(launch), copy_([this](Value value) { return pass(value); }, kernel.pool.get()) {
    const Values indices = copy_(sweep.indices);
    kernel.sweep = sweep.rewritten(copy_);
    kernel.sweep.indices = indices;
    kernel.sweep.serial = copy_(sweep.serial);
  }

  Kernel kernel;

 private:
  Value pass(Value value) {
    if (value->reads || !value->indices.empty() || value.is(Op::Constant) || is_linear(value)) return {};
    if (value.is(Op::Speculate) && kernel.speculations.size() < kMaxSpeculations) {
      launch_.speculations.push_back(value);
      return kernel.speculations.emplace_back(kernel.pool->variable(value->type));
    }
    if (value.is(Op::Complex) || (value.is(Op::Select) && value[0].is(Op::Speculate))) return {};
    launch_.arguments.push_back(value);
    return kernel.parameters.emplace_back(kernel.pool->variable(value->type, rough_range(value)));
  }

  /// All that a kernel needs to know of a number: that a loop over it is short, or that sums cannot wrap.
  static std::optional<Range> rough_range(Value value) {
    for (const Range range :
         {Range{0, kShortReduction}, Range{-4 * Wide{kMaxExtent}, 4 * Wide{kMaxExtent}}}) {
      if (value->type == Type{} && value->range.within(range)) return range;
    }
    return std::nullopt;
  }

  Launch& launch_;
  Rewriter copy_;
};

class Outliner {
 public:
  explicit Outliner(Function& function) : addresses_(function), aliases_(function) {}

  bool lower(Statement& statement, Writer& writer) {
    if (const auto* evaluate = statement.as<Evaluate>()) {
      values_[evaluate->result] = Scheduler(writer, 0).evaluate(addresses_.rewriter()(evaluate->value));
      return true;
    }
    if (const auto* nest = statement.as<Nest>()) {
      lower_nest(*nest, writer);
      return true;
    }
    rewrite_uses(statement, addresses_.rewriter());
    return false;
  }

  /// Replaces the results of evaluations and nests by the expressions that now stand for them.
  void resolve_results(Function& function) {
    Rewriter resolve([&](Value value) {
      const auto found = values_.find(value);
      return found == values_.end() ? Value() : resolve(found->second);
    });
    for_each_statement(function.body, [&](Statement& statement) { rewrite_uses(statement, resolve); });
  }

  std::vector<Kernel> kernels;

 private:
  void lower_nest(const Nest& nest, Writer& writer) {
    Sweep sweep = addresses_.sweep(nest);
    sweep.reads_ahead = !nest.serial.empty() && only_reads_ahead(nest, aliases_);

    Values totals;
    if (const auto flat = flatten_loops(sweep)) {
      totals = writer.either(
          flat->condition, [&] { return run(flat->sweep, writer); }, [&] { return run(sweep, writer); });
    } else if (const auto streamed = stream_reductions(sweep)) {
      const auto run_steps = [&] {
        for (const Sweep& step : streamed->steps) run(step, writer);
      };
      writer.when(streamed->condition, run_steps, [&] { run(sweep, writer); });
    } else {
      totals = run(sweep, writer);
    }
    for (std::size_t k = 0; k < totals.size(); ++k) values_[nest.results[k]] = totals[k];
  }

  /// Gives the result of each fold.
  Values run(const Sweep& rolled, Writer& writer) {
    const Sweep sweep = unroll_short_loops(rolled);
    const Value work =
        product(writer.pool(), extents_of(sweep.indices)) * sweep.work_per_point(writer.pool());
    const bool brief = work.integer().value_or(kMaxExtent) <= kMaxInlineWork ||
                       (sweep.indices.empty() && work.is(Op::Constant));
    const Scheduler::States states = brief ? Scheduler(writer, 0).run(sweep) : launch(sweep, work, writer);
    Values totals;
    for (const Sweep::Fold& fold : sweep.folds) {
      totals.push_back(fold.accumulator.result(states[totals.size()]));
    }
    return totals;
  }

  Scheduler::States launch(const Sweep& sweep, Value work, Writer& writer) {
    Launch launch{.extent = writer.integer(1), .work = work};
    Kernel kernel = std::move(Extractor(speculate_on_shapes(sweep), launch).kernel);
    kernel.fast_math = writer.function().fast_math;
    const auto shared =
        std::ranges::find_if(sweep.indices, [&](Value index) { return !contains(sweep.serial, index); });
    if (shared != sweep.indices.end()) {
      kernel.shared_index = kernel.sweep.indices[shared - sweep.indices.begin()];
      launch.extent = (*shared)[0];
    }
    const auto [known, is_new] = numbers_.try_emplace(print(kernel), static_cast<int>(kernels.size()));
    if (is_new) kernels.push_back(std::move(kernel));
    launch.kernel = known->second;
    kernels[launch.kernel].launched_from.push_back(writer.location);

    Scheduler::States states;
    for (const Sweep::Fold& fold : sweep.folds) {
      states.push_back(writer.variables_like(fold.accumulator.identity(writer.pool())));
      launch.results = concatenate(launch.results, states.back());
    }
    writer.add(std::move(launch));
    return states;
  }

  Addresses addresses_;
  Aliases aliases_;
  ValueMap<Value> values_;
  std::map<std::string, int> numbers_;
};

}  // namespace

std::vector<Kernel> outline_kernels(Function& function) {
  Outliner outliner(function);
  lower_statements(function,
                   [&](Statement& statement, Writer& writer) { return outliner.lower(statement, writer); });
  outliner.resolve_results(function);
  return std::move(outliner.kernels);
}

}  // namespace plait::loops
