#include <algorithm>
#include <set>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/kernels/addresses.h"
#include "loops/survey.h"
#include "shaders/offload_loops.h"

namespace plait::shaders {
namespace {

using namespace ir;

class Offloader {
 public:
  Offloader(Function& function, const Target& target, JobWriter& jobs, std::vector<Remark>& declined)
      : writer_(function),
        pool_(*function.pool),
        target_(target),
        jobs_(jobs),
        declined_(declined),
        aliases_(function),
        addresses_(function),
        shapes_(loops::known_shapes(function)) {}

  void run(Block& body) {
    if (!find_host_loops(body, false)) return;
    find_hosts_numbers(body, false);
    offload_within(body, false);
  }

 private:
  /// Gives whether the block has work for the device.
  bool find_host_loops(const Block& block, bool is_repeated) {
    bool has_work = false;
    for (const Statement& statement : block) {
      const auto* nest = statement.as<Nest>();
      bool own = is_job(statement) || statement.as<Invoke>() != nullptr ||
                 (nest != nullptr && !is_small(*nest, is_repeated));
      for (const Block* inner : blocks_of(statement))
        own |= find_host_loops(*inner, is_repeated || repeats(statement));
      if (!own && repeats(statement)) host_loops_.insert(&statement);
      has_work |= own;
    }
    return has_work;
  }

  static bool repeats(const Statement& statement) {
    return statement.as<Loop>() != nullptr || statement.as<Procedure>() != nullptr;
  }
  static bool is_small(const Nest& nest, bool is_repeated) {
    return (is_repeated || nest.indices.empty()) && is_brief(nest);
  }

  /// The host needs what steers it, and the extents and views of any nest.
  void find_hosts_numbers(const Block& block, bool is_hosts) {
    for (const Statement& statement : block) {
      const auto need = [&](std::span<const Value> values) {
        walk(values, [&](Value value) { return needed_.insert(value).second; });
      };
      if (is_hosts || (statement.as<Nest>() == nullptr && statement.as<Evaluate>() == nullptr))
        need(uses_of(statement));
      walk(uses_of(statement), [&](Value value) {
        if (value.is(Op::Index) || value.is(Op::Speculate) || value->type.is_array()) need(value->operands);
        if (value.is(Op::Stretch)) need(std::span(value->operands).subspan(1));
        return true;
      });
      for (const Block* inner : blocks_of(statement))
        find_hosts_numbers(*inner, is_hosts || host_loops_.contains(&statement));
    }
  }

  void offload_within(Block& block, bool is_repeated) {
    for (auto statement = block.begin(); statement != block.end();) {
      if (!host_loops_.contains(&*statement)) {
        for (Block* inner : blocks_of(*statement)) offload_within(*inner, is_repeated || repeats(*statement));
      }
      const auto* nest = statement->as<Nest>();
      const auto* evaluate = statement->as<Evaluate>();
      if (nest == nullptr && evaluate == nullptr) {
        ++statement;
        continue;
      }
      writer_.location = statement->location;
      rewrite_uses(*statement, from_cells_);
      block.splice(statement, writer_.capture([&] {
        nest != nullptr ? offload(*nest, is_repeated) : offload(*evaluate);
      }));
      statement = block.erase(statement);
    }
  }

  /// An array of rank 0 for a number that the device may compute.
  Value allocate_cell(Value variable) {
    return jobs_.allocate(writer_, {pool_.variable({variable.dtype(), 0})});
  }

  void define_from_cell(Value variable, Value cell) {
    needed_.contains(variable) ? void(writer_.add(Evaluate{variable, element(cell, {})}))
                               : from_cells_.replace(variable, element(cell, {}));
  }

  /// So that one element can be read without fetching its whole array.
  void offload(const Evaluate& evaluate) {
    const Value cell = allocate_cell(evaluate.result);
    offload(Nest{.writes = {{cell, {}, evaluate.value}}}, true);
    define_from_cell(evaluate.result, cell);
  }

  void offload(Nest nest, bool is_repeated) {
    const Values results = std::exchange(nest.results, writer_.variables_like(nest.results));
    Values cells;
    for (const Value result : results) cells.push_back(allocate_cell(result));
    const bool follows_data = is_small(nest, is_repeated);
    Value done = pool_.boolean(false);
    try {
      done = jobs_.write(writer_, plans_for(nest, cells), follows_data);
    } catch (const Declined& declined) {
      if (!follows_data) declined_.push_back({{writer_.location}, declined.reason});
    }
    writer_.when(~done, [&] {
      writer_.add(nest);
      for (std::size_t k = 0; k < cells.size(); ++k)
        writer_.add(Nest{.writes = {{cells[k], {}, nest.results[k]}}});
    });
    for (std::size_t k = 0; k < cells.size(); ++k) define_from_cell(results[k], cells[k]);
  }

  /// In the order in which they are preferred.
  std::vector<Plan> plans_for(const Nest& nest, const Values& cells) {
    const loops::Sweep rolled = addresses_.sweep(nest);
    const loops::Sweep sweep = loops::unroll_short_loops(rolled);
    std::vector<Plan> plans;
    const auto offer = [&](std::optional<Plan> plan) {
      if (plan) plans.push_back(std::move(*plan));
    };
    offer(plan_totals(writer_, target_, sweep, cells));
    offer(try_scatter(nest, rolled));
    offer(plan_tiles(writer_, target_, sweep));
    offer(plan_rows(writer_, target_, sweep));
    offer(plan_map(writer_, target_, sweep));
    if (plans.empty()) throw Declined{"its terms must be combined in order"};
    return plans;
  }

  std::optional<Plan> try_scatter(const Nest& nest, const loops::Sweep& sweep) {
    if (nest.serial.empty() || nest.writes.size() != 1 || !nest.totals.empty()) return std::nullopt;
    const Write& write = nest.writes.front();
    const Value target = element(write.array, write.subscripts);
    const auto reads_target = [&](Value read) { return aliases_.may_overlap(read[0], write.array); };
    if (!target.is(Op::Element) || !shapes_.contains(target[0]) ||
        std::ranges::any_of(reads_in(concatenate({write.value}, write.subscripts)), reads_target)) {
      return std::nullopt;
    }
    return plan_scatter(writer_, target_, sweep, shapes_.at(target[0]),
                        addresses_.rewriter()(subscripts_of(target)));
  }

  Writer writer_;
  Pool& pool_;
  const Target& target_;
  JobWriter& jobs_;
  std::vector<Remark>& declined_;
  Aliases aliases_;
  loops::Addresses addresses_;
  ValueMap<Values> shapes_;
  std::set<const Statement*> host_loops_;
  ValueSet needed_;
  Rewriter from_cells_;
};

}  // namespace

Offloaded offload(Function& function, const Target& target) {
  Offloaded offloaded;
  JobWriter jobs(function, target, offloaded);
  offload_loops(function, target, jobs, offloaded.declined);
  Offloader(function, target, jobs, offloaded.declined).run(function.body);
  return offloaded;
}

}  // namespace plait::shaders
