#include "loops/tasks/independent_trips.h"

#include <algorithm>
#include <set>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/precondition.h"
#include "loops/survey.h"
#include "loops/tasks/task.h"

namespace plait::loops {
namespace {

using namespace ir;

/// For a loop whose number of trips is not known beforehand.
constexpr double kGuessedTrips = 30;

int cost_of_all(const Values& values) {
  int cost = 1;
  walk(values, [&](Value value) {
    cost += info(value->op).cost;
    return true;
  });
  return cost;
}

class Candidate {
 public:
  Candidate(const Function& function, const Aliases& aliases, Bounds& bounds, const Statement& statement)
      : function_(function),
        pool_(*function.pool),
        aliases_(aliases),
        bounds_(bounds),
        loop_(*statement.as<Loop>()),
        inner_(defined_within(statement)),
        precondition_(pool_, inner_),
        trips_(loop_, {}),
        body_(loop_.body) {}

  std::optional<IndependentTrips> prove(bool can_undo, const std::function<Value(Value)>& is_worthwhile) {
    if (!is_closed()) return std::nullopt;
    simplify(body_);
    survey();
    if (written_.empty() || !has_no_dependence() || (may_fail_ && !can_undo && !can_run_again()))
      return std::nullopt;
    const Value trips = loop_.counter[0];
    if (!precondition_.ensure((trips <= kMaxExtent) & is_worthwhile(as_count(trips) * work_of(body_))))
      return std::nullopt;
    return IndependentTrips{precondition_.condition(), std::move(body_)};
  }

 private:
  /// Whether a trip ends only by starting the next, or by an exit.
  [[nodiscard]] bool is_closed() const {
    std::set<Label> labels{loop_.label};
    bool closed = true;
    for_each_statement(loop_.body, [&](const Statement& statement) {
      closed &= is_self_contained(statement);
      if (const auto* scope = statement.as<Scope>()) labels.insert(scope->label);
      if (const auto* loop = statement.as<Loop>()) labels.insert(loop->label);
      if (const auto* jump = statement.as<Jump>()) closed &= labels.contains(jump->label);
    });
    return closed;
  }

  /// Drops the checks that can be made beforehand.
  void simplify(Block& body) {
    Rewriter unwrap([&](Value value) { return precondition_.without_wrapping(value); });
    for_each_block(body, [&](Block& block) {
      block.remove_if([&](Statement& statement) {
        const auto* check = statement.as<Check>();
        if (check != nullptr && bounds_.proves(check->condition)) return true;
        rewrite_uses(statement, unwrap);
        if (check != nullptr && precondition_.ensure(check->condition)) return true;
        may_fail_ |= check != nullptr || statement.as<Leave>() != nullptr;
        return false;
      });
    });
  }

  [[nodiscard]] bool is_outer(Value array) const {
    return array->type.is_array() && !array.is(Op::Undefined) && !inner_.contains(root_of(array));
  }

  void survey(const Statement& statement) {
    for (const Value read : reads_in(uses_of(statement))) {
      if (!is_outer(read[0])) continue;
      read_.push_back(Access::of(read));
      if (!contains(stored_, read)) seen_.push_back(root_of(read[0]));
    }
    if (statement.as<Check>() != nullptr || statement.as<Leave>() != nullptr) {
      shown_ = concatenate(shown_, arrays_in(uses_of(statement)));
    }
    if (const auto* nest = statement.as<Nest>()) {
      for (const Write& write : nest->writes) written_.push_back(Access::of(write));
    }
    const auto* loop = statement.as<Loop>();
    const auto* jump = statement.as<Jump>();
    for (const Value value : loop != nullptr ? loop->initial : (jump != nullptr ? jump->values : Values())) {
      if (is_outer(value)) passed_on_.push_back(value);
    }
  }

  void survey() {
    for (const Statement& statement : body_) {
      survey(statement);
      for (const Block* block : blocks_of(statement)) {
        for_each_statement(*block, [&](const Statement& inner) { survey(inner); });
      }
      if (const auto* nest = statement.as<Nest>(); nest != nullptr && nest->indices.empty()) {
        for (const Write& write : nest->writes) stored_.push_back(element(write.array, write.subscripts));
      }
    }
    std::erase_if(written_, [&](const Access& write) {
      return !is_outer(write.array) && !aliases_.may_overlap_any(write.array, passed_on_);
    });
  }

  bool has_no_dependence() {
    return std::ranges::all_of(written_, [&](const Access& write) {
      const auto is_independent = [&](const Access& other) { return are_independent(write, other); };
      const auto is_apart = [&](Value array) { return are_apart(write.array, array); };
      return is_outer(write.array) && std::ranges::all_of(passed_on_, is_apart) &&
             std::ranges::all_of(written_, is_independent) && std::ranges::all_of(read_, is_independent);
    });
  }

  bool are_apart(Value a, Value b) {
    return !aliases_.may_overlap(a, b) || precondition_.ensure_apart(a, b, function_, aliases_);
  }

  bool are_independent(const Access& write, const Access& other) {
    if (write.array != other.array) return are_apart(write.array, other.array);
    return crossed_loops(write, other, trips_, aliases_).empty();
  }

  /// Whether the loop may start again after any of its trips have run, and no trip that it does not reach
  /// has left a trace.
  [[nodiscard]] bool can_run_again() const {
    return std::ranges::none_of(written_, [&](const Access& write) {
      return aliases_.may_be_visible(write.array) || aliases_.may_overlap_any(write.array, shown_) ||
             contains(seen_, root_of(write.array));
    });
  }

  /// What an extent is half-way through the loops around it.
  Value as_count(Value extent) {
    Rewriter midway([&](Value part) {
      return part.is(Op::Counter) && inner_.contains(part) ? midway(part[0]) / 2 : Value();
    });
    const Value typical = midway(extent);
    return precondition_.is_invariant(typical) ? cast(typical, DType::Float64) : pool_.real(kGuessedTrips);
  }

  Value work_of(const Block& block) {
    Value work = pool_.real(0);
    for (const Statement& statement : block) {
      Value own = pool_.real(cost_of_all(uses_of(statement)));
      for (const Block* inner : blocks_of(statement)) own = own + work_of(*inner);
      for (const Value index : indices_of(statement)) own = own * as_count(index[0]);
      if (const auto* loop = statement.as<Loop>()) {
        own = own * (loop->counter ? as_count(loop->counter[0]) : pool_.real(kGuessedTrips));
      }
      work = work + own;
    }
    return work;
  }

  const Function& function_;
  Pool& pool_;
  const Aliases& aliases_;
  Bounds& bounds_;
  const Loop& loop_;
  ValueSet inner_;
  Precondition precondition_;
  SharedLoops trips_;
  Block body_;  ///< A copy.
  bool may_fail_ = false;
  // Of the arrays that exist before the loop.
  std::vector<Access> read_;
  std::vector<Access> written_;
  Values passed_on_;  ///< To a variable of the trip, through which any element may be read.
  Values shown_;      ///< To the caller, by an exit.
  Values stored_;     ///< Elements that every trip has written by now.
  Values seen_;       ///< The arrays of which other elements are read.
};

}  // namespace

std::optional<IndependentTrips> IndependentTripFinder::find(
    const Statement& statement, const std::function<Value(Value)>& is_worthwhile) {
  const auto* loop = statement.as<Loop>();
  if (loop == nullptr || !loop->counter || !loop->state.empty()) return std::nullopt;
  if (!bounds_) bounds_.emplace(function_, Wide{1} << 63);
  return Candidate(function_, aliases_, *bounds_, statement).prove(can_undo_, is_worthwhile);
}

}  // namespace plait::loops
