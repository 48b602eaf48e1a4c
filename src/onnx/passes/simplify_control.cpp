#include <algorithm>
#include <map>

#include "ir/arithmetic.h"
#include "ir/bounds.h"
#include "ir/dead_code.h"
#include "ir/facts.h"
#include "ir/traverse.h"
#include "onnx/failures.h"
#include "onnx/passes/passes.h"
#include "support/restore.h"

namespace plait::onnx {
namespace {

using namespace ir;

bool holds_check(const Block& block) {
  bool found = false;
  for_each_statement(block, [&](const Statement& statement) { found |= statement.as<Check>() != nullptr; });
  return found;
}

/// The branch of a scope that does nothing but choose ints and bools, such as the tag of a union.
const If* choice_of_integers(const Scope& scope) {
  const auto* choice = scope.body.size() == 1 ? scope.body.front().as<If>() : nullptr;
  const auto only_arrives = [&](const Block& side) {
    return side.size() == 1 && side.front().as<Jump>() != nullptr &&
           side.front().as<Jump>()->label == scope.label;
  };
  const auto is_integer = [](Value result) {
    return !result->type.is_array() && !is_inexact(result.dtype());
  };
  return choice != nullptr && only_arrives(choice->then) && only_arrives(choice->otherwise) &&
                 std::ranges::all_of(scope.results, is_integer)
             ? choice
             : nullptr;
}

/// One walk over the function.
class Simplifier {
 public:
  Simplifier(Plan& plan, ValueMap<Value>& settled) : plan_(plan), settled_(settled) {}

  /// Tells whether another walk might find more.
  bool run() {
    simplify(plan_.function().body);
    return changed_;
  }

 private:
  void simplify(Block& block, Value assumption = {}) {
    const Restore outer(facts_);
    if (assumption) facts_.assume(assumption);
    for (auto at = block.begin(); at != block.end();) {
      rewrite_uses(*at, rewrite_);
      if (auto* branch = at->as<If>()) sink_rest(*branch, block, std::next(at));
      std::optional<Block> replacement = std::visit([&](auto& node) { return visit(*at, node); }, at->node);
      for (const Value result : results_of(*at)) births_.try_emplace(result, ++clock_);
      if (replacement) {
        changed_ = true;
        block.splice(at, *replacement);
        at = block.erase(at);
      } else {
        ++at;
      }
      if (at != block.begin() && at != block.end() && !goes_on_after(block, std::prev(at))) {
        changed_ = true;
        at = block.erase(at, block.end());
      }
    }
  }

  static bool goes_on_after(Block& block, Block::iterator statement) {
    const auto next = std::next(statement);
    Block alone;
    alone.splice(alone.end(), block, statement);
    const bool goes_on = falls_through(alone);
    block.splice(next, alone);
    return goes_on;
  }

  /// So that an early exit needs no flag to skip what follows it.
  void sink_rest(If& branch, Block& block, Block::iterator rest) const {
    const bool first_goes_on = falls_through(branch.then);
    if (first_goes_on == falls_through(branch.otherwise)) return;
    if (only_fails(plan_, first_goes_on ? branch.otherwise : branch.then)) return;
    Block& side = first_goes_on ? branch.then : branch.otherwise;
    side.splice(side.end(), block, rest, block.end());
  }

  template <class Node>
  std::optional<Block> visit(Statement& /*statement*/, Node& /*node*/) {
    return std::nullopt;
  }

  std::optional<Block> visit(Statement& /*statement*/, Jump& jump) {
    arrivals_[jump.label].push_back(jump.values);
    return std::nullopt;
  }

  std::optional<Block> visit(Statement& /*statement*/, Evaluate& evaluate) {
    if (evaluate.value->reads) return std::nullopt;
    settle(evaluate.result, evaluate.value);
    return Block();
  }

  std::optional<Block> visit(Statement& statement, Check& check) {
    check.failure.values.clear();  // A model cannot format a message.
    decide(check.condition);
    facts_.assume(check.condition);
    if (!check.condition.is(Op::Constant)) return std::nullopt;
    return check.condition.equals(1) ? Block() : Block{{check.failure, statement.location}};
  }

  std::optional<Block> visit(Statement& statement, Leave& leave) const {
    if (!plan_.returns(statement)) leave.values.clear();
    return std::nullopt;
  }

  std::optional<Block> visit(Statement& statement, If& branch) {
    decide(branch.condition);
    if (branch.condition.is(Op::Constant)) {
      Block& taken = branch.condition.equals(1) ? branch.then : branch.otherwise;
      simplify(taken);
      return std::move(taken);
    }
    simplify(branch.then, branch.condition);
    simplify(branch.otherwise, ~branch.condition);
    if (branch.then.empty() && branch.otherwise.empty()) return Block();
    if (only_fails(plan_, branch.then))
      return as_check(statement, branch.condition, branch.then, branch.otherwise);
    if (only_fails(plan_, branch.otherwise))
      return as_check(statement, ~branch.condition, branch.otherwise, branch.then);
    return std::nullopt;
  }

  static Block as_check(const Statement& statement, Value fails, Block& failing, Block& other) {
    other.push_front({Check{~fails, *failing.back().as<Leave>()}, failing.back().location});
    failing.pop_back();
    // One of these may fail first, with a message of its own.
    if (holds_check(failing)) other.push_front({If{fails, std::move(failing)}, statement.location});
    return std::move(other);
  }

  std::optional<Block> visit(Statement& /*statement*/, Scope& scope) {
    const int start = clock_;
    simplify(scope.body);
    const std::vector<Values>& arrivals = arrivals_[scope.label];
    if (arrivals.empty()) return std::move(scope.body);
    const bool is_undecided = plan_.undecided.contains(scope.label);
    const auto* last = scope.body.back().as<Jump>();
    if (!is_undecided && arrivals.size() == 1 && last != nullptr && last->label == scope.label) {
      for (std::size_t k = 0; k < scope.results.size(); ++k) settle(scope.results[k], last->values[k]);
      scope.body.pop_back();
      return std::move(scope.body);
    }
    if (const If* choice = choice_of_integers(scope)) {
      for (std::size_t k = 0; k < scope.results.size(); ++k) {
        settle(scope.results[k], select(choice->condition, arrivals[0][k], arrivals[1][k]));
      }
      return Block();
    }
    settle_unchanging(scope.results, arrivals, start, !is_undecided);
    return std::nullopt;
  }

  std::optional<Block> visit(Statement& statement, Loop& loop) {
    const auto skipped = [&](Block instead) {
      for (std::size_t k = 0; k < loop.state.size(); ++k) settle(loop.state[k], loop.initial[k]);
      return instead;
    };
    if (loop.counter && (loop.counter[0] <= 0).equals(1)) return skipped({});
    if (loop.counter && only_fails(plan_, loop.body) && !repeats(loop) &&
        !is_left_to_operators(plan_.exit(*loop.body.back().as<Leave>()))) {
      return skipped({{Check{loop.counter[0] <= 0, *loop.body.back().as<Leave>()}, statement.location}});
    }
    const int start = clock_;
    for (const Value variable : loop.state) births_[variable] = ++clock_;
    if (loop.counter) births_[loop.counter] = ++clock_;
    simplify(loop.body);
    if (loop.counter && loop.state.empty() && loop.body.size() == 1 &&
        loop.body.back().as<Jump>() != nullptr && repeats(loop)) {
      return Block();
    }
    arrivals_[loop.label].push_back(loop.initial);
    settle_unchanging(loop.state, arrivals_[loop.label], start, true);
    return std::nullopt;
  }

  static bool repeats(const Loop& loop) {
    bool found = false;
    for_each_statement(loop.body, [&](const Statement& statement) {
      found |= statement.as<Jump>() != nullptr && statement.as<Jump>()->label == loop.label;
    });
    return found;
  }

  /// Replaces each variable that is only ever given one value, if that exists from `start` on.
  void settle_unchanging(const Values& variables, const std::vector<Values>& arrivals, int start,
                         bool arrays_too) {
    for (std::size_t k = 0; k < variables.size(); ++k) {
      ValueSet offered;
      for (const Values& values : arrivals) {
        if (values[k] != variables[k] && !values[k].is(Op::Undefined)) offered.insert(values[k]);
      }
      if (offered.size() > 1 || (variables[k]->type.is_array() && !arrays_too)) continue;
      const Value only =
          offered.empty() ? variables[k].pool().undefined(variables[k]->type) : *offered.begin();
      bool exists = true;
      walk({&only, 1},
           [&](Value part) { return exists &= !births_.contains(part) || births_.at(part) <= start; });
      if (exists) settle(variables[k], only);
    }
  }

  void decide(Value& condition) const {
    if (const Value known = facts_.simplify(condition); known.is(Op::Constant)) condition = known;
  }

  void settle(Value variable, Value value) {
    changed_ |= settled_.emplace(variable, value).second;
    rewrite_.replace(variable, value);
  }

  Plan& plan_;
  ValueMap<Value>& settled_;
  Rewriter rewrite_{
      [this](Value value) { return settled_.contains(value) ? rewrite_(settled_.at(value)) : Value(); }};
  std::map<Label, std::vector<Values>> arrivals_;
  ValueMap<int> births_;  ///< When each variable was defined, by the clock.
  Facts facts_;
  int clock_ = 0;
  bool changed_ = false;
};

}  // namespace

void simplify_control(Plan& plan) {
  ValueMap<Value> settled;
  // Dead code goes only once nothing is left that uses a variable which has been replaced.
  for (int round = 0; round < 2; ++round) {
    while (Simplifier(plan, settled).run()) {
    }
    remove_dead_code(plan.function());
  }
}

void drop_needless_checks(Plan& plan) {
  Bounds bounds(plan.function(), -lowest(DType::Int64));
  std::vector<Check*> needless;
  for_each_statement(plan.function().body, [&](Statement& statement) {
    auto* check = statement.as<Check>();
    if (check != nullptr && !is_left_to_operators(plan.exit(check->failure)) &&
        bounds.proves(check->condition)) {
      needless.push_back(check);
    }
  });
  for (Check* check : needless) check->condition = plan.function().pool->boolean(true);
}

}  // namespace plait::onnx
