#include "shaders/offload_loops.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/kernels/addresses.h"
#include "loops/kernels/schedule.h"
#include "loops/save_overwritten.h"
#include "loops/survey.h"
#include "loops/tasks/independent_trips.h"
#include "shaders/shapes/grid.h"

namespace plait::shaders {
namespace {

using namespace ir;

constexpr double kMostBriefPoints = 256;
constexpr int kFewestTrips = 4;
/// For a loop that is run again and again, or whose nests could be jobs of their own.
constexpr int kManyTrips = 32;
/// More would not stay in registers.
constexpr int kLargestTemporary = 64;

/// Takes the saves out of a loop, and gives the arrays that they were for.
Values remove_saves(Loop& loop) {
  Values saved;
  Rewriter all_saved;
  for_each_block(loop.body, [&](Block& block) {
    block.remove_if([&](const Statement& statement) {
      const auto* call = statement.as<CallOut>();
      if (call == nullptr || (call->routine != loops::kSaveView && call->routine != loops::kSaveOwner))
        return false;
      saved.push_back(root_of(call->arguments.front()));
      all_saved.replace(call->results.front(), like(call->results.front(), 0));
      return true;
    });
  });
  if (!saved.empty())
    for_each_statement(loop.body, [&](Statement& statement) { rewrite_uses(statement, all_saved); });
  return saved;
}

/// Brings one trip into the machine form.
class TripLowering {
 public:
  TripLowering(Writer& writer, loops::Addresses& addresses)
      : writer_(writer),
        addresses_(addresses),
        known_([this](Value value) { return settle_owners(value); }) {}

  Block lower(Block block) {
    return writer_.capture([&] {
      for (Statement& statement : block) lower(statement);
    });
  }

  std::vector<Invocation::Array> temporaries;

 private:
  Value spell(Value value) { return known_(addresses_.rewriter()(value)); }

  Value settle_owners(Value value) {
    if (!value.is(Op::SameOwner)) return {};
    const Values roots{root_of(value[0]), root_of(value[1])};
    const auto is_temporary = [&](Value root) {
      return std::ranges::count(temporaries, root, &Invocation::Array::variable) != 0;
    };
    return std::ranges::any_of(roots, is_temporary) ? value.pool().boolean(roots[0] == roots[1])
                                                    : value.pool().make(Op::SameOwner, value->type, roots);
  }

  void lower(Statement& statement) {
    if (const auto* evaluate = statement.as<Evaluate>()) {
      return known_.replace(evaluate->result, loops::Scheduler(writer_, 0).evaluate(spell(evaluate->value)));
    }
    if (const auto* nest = statement.as<Nest>()) return lower(*nest);
    if (const auto* allocate = statement.as<Allocate>()) return lower(*allocate);
    if (const auto* check = statement.as<Check>()) {
      return writer_.when(~spell(check->condition), [&] { writer_.add(Leave{}); });
    }
    if (statement.as<NewIdentity>() != nullptr) throw Declined{"it compares arrays by identity"};
    if (auto* leave = statement.as<Leave>()) *leave = {};
    Rewriter spelling([&](Value value) { return spell(value); });
    rewrite_uses(statement, spelling);
    if (std::ranges::any_of(results_of(statement), [](Value result) { return result->type.is_array(); })) {
      throw Declined{"a trip chooses between arrays"};
    }
    for (Block* inner : blocks_of(statement)) *inner = lower(std::move(*inner));
    writer_.add_all({std::move(statement)});
  }

  void lower(const Nest& nest) {
    loops::Sweep sweep = addresses_.sweep(nest).rewritten(known_);
    sweep.indices = known_(sweep.indices);
    sweep.serial = known_(sweep.serial);
    sweep = loops::unroll_short_loops(std::move(sweep));
    const loops::Scheduler::States states = loops::Scheduler(writer_, 0).run(sweep);
    for (std::size_t k = 0; k < states.size(); ++k) {
      known_.replace(nest.results[k], sweep.folds[k].accumulator.result(states[k]));
    }
  }

  void lower(const Allocate& allocate) {
    const Wide elements = product(writer_.pool(), allocate.shape).integer().value_or(kMaxExtent);
    if (elements > kLargestTemporary)
      throw Declined{"each trip makes an array that is not known to be small"};
    const Value array = allocate.result;
    temporaries.push_back({array, std::max(static_cast<int>(elements), 1), false});
    for (int k = 0; allocate.zeroed && k < elements; ++k) {
      writer_.add(Store{array, writer_.integer(k * size_of(array.dtype())),
                        writer_.pool().integer(0, array.dtype())});
    }
  }

  Writer& writer_;
  loops::Addresses& addresses_;
  Rewriter known_;
};

class LoopOffloader {
 public:
  LoopOffloader(Function& function, const Target& target, JobWriter& jobs, std::vector<Remark>& declined)
      : writer_(function),
        target_(target),
        jobs_(jobs),
        declined_(declined),
        aliases_(function),
        addresses_(function),
        finder_(function, true) {}

  void offload_within(Block& block, bool is_repeated) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      const bool is_loop = statement->as<Loop>() != nullptr;
      Value done;
      writer_.location = statement->location;
      if (is_loop) block.splice(statement, writer_.capture([&] { done = try_job(*statement, is_repeated); }));
      for (Block* inner : blocks_of(*statement)) offload_within(*inner, is_repeated || is_loop);
      if (!done) continue;
      If unless{~done};
      const Location location = unless.then.emplace_back(std::move(*statement)).location;
      *statement = {std::move(unless), location};
    }
  }

 private:
  /// Gives whether the job has run, or nothing if there is none.
  Value try_job(const Statement& original, bool is_repeated) {
    if (!original.as<Loop>()->counter || !original.as<Loop>()->state.empty()) return {};
    Statement statement = original;
    Loop& loop = *statement.as<Loop>();
    const Values saved = remove_saves(loop);
    bool has_nests = false;
    for_each_statement(loop.body, [&](const Statement& inner) {
      has_nests |= inner.as<Nest>() != nullptr && !is_brief(*inner.as<Nest>());
    });
    const auto is_worthwhile = [&](Value /*work*/) {
      return loop.counter[0] >= (is_repeated || has_nests ? kManyTrips : kFewestTrips);
    };
    std::optional<loops::IndependentTrips> trips = finder_.find(statement, is_worthwhile);
    if (!trips) return {};
    try {
      Values counters{loop.counter};
      join_inner_loops(trips->body, loops::defined_within(statement), counters, trips->condition);
      TripLowering lowering(writer_, addresses_);
      Block body = lowering.lower({one_trip(loop, std::move(trips->body))});
      Plan plan = plan_trips(writer_, target_, counters, std::move(body), std::move(lowering.temporaries));
      plan.suits = is_worthwhile({});
      plan.obstacle = select(trips->condition, plan.obstacle, static_cast<int>(Obstacle::Unproved));
      Value done;
      Block job = writer_.capture([&] { done = jobs_.write(writer_, {&plan, 1}); });
      // A whole array costs less to save than it does to send.
      for (const Value array : saved) {
        writer_.when(trips->condition, [&] {
          writer_.add(CallOut{{writer_.pool().variable({DType::Bool})}, loops::kSaveOwner, {array}});
        });
      }
      writer_.add_all(std::move(job));
      return done;
    } catch (const Declined& declined) {
      if (!has_nests) declined_.push_back({{statement.location}, declined.reason});
      return {};
    }
  }

  /// The jump to the next trip ends it.
  static Statement one_trip(const Loop& loop, Block body) { return {Scope{loop.label, {}, std::move(body)}}; }

  /// Gives each trip of a loop that ends the body an invocation too, which repeats what comes before that
  /// loop.
  void join_inner_loops(Block& body, const ValueSet& own, Values& counters, Value& condition) {
    if (body.size() < 2 || body.back().as<Jump>() == nullptr) return;
    const auto inner = std::prev(body.end(), 2);
    Values written;
    for (const Block* block : blocks_of(std::as_const(*inner))) {
      for_each_statement(*block,
                         [&](const Statement& each) { written = concatenate(written, targets_of(each)); });
    }
    const auto can_repeat = [&](const Statement& statement) {
      const auto is_written = [&](Value read) { return aliases_.may_overlap_any(read[0], written); };
      return (statement.as<Check>() != nullptr || statement.as<Evaluate>() != nullptr) &&
             std::ranges::none_of(reads_in(uses_of(statement)), is_written);
    };
    if (!std::all_of(body.begin(), inner, can_repeat)) return;
    auto trips = finder_.find(*inner, [&](Value /*work*/) { return inner->as<Loop>()->counter[0] > 0; });
    if (!trips || loops::mentions(Values{trips->condition, inner->as<Loop>()->counter[0]},
                                  Values(own.begin(), own.end())))
      return;
    counters.push_back(inner->as<Loop>()->counter);
    condition = condition & trips->condition;
    join_inner_loops(trips->body, own, counters, condition);
    *inner = one_trip(*inner->as<Loop>(), std::move(trips->body));
  }

  Writer writer_;
  const Target& target_;
  JobWriter& jobs_;
  std::vector<Remark>& declined_;
  Aliases aliases_;
  loops::Addresses addresses_;
  loops::IndependentTripFinder finder_;
};

}  // namespace

void offload_loops(Function& function, const Target& target, JobWriter& jobs, std::vector<Remark>& declined) {
  LoopOffloader(function, target, jobs, declined).offload_within(function.body, false);
}

bool is_brief(const Nest& nest) {
  Values expressions;
  for (const Write& write : nest.writes)
    expressions = concatenate(std::move(expressions), concatenate({write.value}, write.subscripts));
  for (const Value total : nest.totals) expressions.push_back(total[0]);
  Pool& pool = expressions.front().pool();
  const Value work = count_points(pool, nest.indices) * (trips_within(pool, expressions) + 1);
  return work.real().value_or(kMostBriefPoints + 1) <= kMostBriefPoints;
}

}  // namespace plait::shaders
