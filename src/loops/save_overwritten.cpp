#include "loops/save_overwritten.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "ir/aliases.h"
#include "ir/arithmetic.h"
#include "ir/bounds.h"
#include "ir/traverse.h"
#include "ir/writer.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Finds the statements after which control may reach one that restarts.
class Exposure {
 public:
  Exposure(const Function& function, MayRestart may_restart) : may_restart_(std::move(may_restart)) {
    std::size_t known = 0;
    do {
      known = jumps_.size() + procedures_.size();
      analyze(function.body, false);
    } while (jumps_.size() + procedures_.size() > known);
  }

  [[nodiscard]] bool follows(const Statement& statement) const { return exposed_.contains(&statement); }

 private:
  // Each tells whether a restart may follow the start, given whether one may follow the end.

  bool analyze(const Block& block, bool after) {
    for (const Statement& statement : block | std::views::reverse) {
      if (after) exposed_.insert(&statement);
      after = passing_through(statement, after) || may_restart_(statement);
    }
    return after;
  }

  bool passing_through(const Statement& statement, bool after) {
    if (statement.as<Leave>() != nullptr) return false;
    if (const auto* jump = statement.as<Jump>()) return jumps_.contains(jump->label);
    if (const auto* branch = statement.as<If>()) {
      const bool then = analyze(branch->then, after);
      return analyze(branch->otherwise, after) || then;
    }
    if (const auto* scope = statement.as<Scope>()) {
      if (after) jumps_.insert(scope->label);
      return analyze(scope->body, false);
    }
    if (const auto* loop = statement.as<Loop>()) {
      if (analyze(loop->body, false) || (loop->counter && after)) jumps_.insert(loop->label);
      return jumps_.contains(loop->label);
    }
    if (const auto* invoke = statement.as<Invoke>()) {
      if (after) jumps_.insert(invoke->procedure);
      return after || procedures_.contains(invoke->procedure);
    }
    const auto* procedure = statement.as<Procedure>();
    if (procedure != nullptr && analyze(procedure->body, false)) procedures_.insert(procedure->label);
    return after;
  }

  MayRestart may_restart_;
  std::set<Label> jumps_;       ///< The labels that a restart may follow a jump to.
  std::set<Label> procedures_;  ///< Those that one may follow the start of.
  std::set<const Statement*> exposed_;
};

/// Whether a subscript moves by equal steps along each index, so that it can be one of a view.
bool is_regular(Value subscript) {
  if (subscript->reads) return false;
  if (subscript->indices.empty() || subscript.is(Op::Index)) return true;
  const bool scales =
      subscript.is(Op::Multiply) && (subscript[0]->indices.empty() || subscript[1]->indices.empty());
  const bool sums = subscript.is(Op::Add) || subscript.is(Op::Subtract) || subscript.is(Op::Negate);
  return (scales || sums) && std::ranges::all_of(subscript->operands, is_regular);
}

class Saver {
 public:
  Saver(Writer& writer, const Aliases& aliases) : writer_(writer), pool_(writer.pool()), aliases_(aliases) {}

  void save_targets(const Statement& statement) {
    const auto* nest = statement.as<Nest>();
    const Values targets = targets_of(statement);
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if (!aliases_.may_be_parameter(targets[k])) continue;
      nest != nullptr ? save(*nest, nest->writes[k]) : save_owner(targets[k]);
    }
  }

 private:
  /// One view for each point of the indices that irregular subscripts depend on: a row at a time for
  /// `a[rows] = 0`.
  void save(const Nest& nest, const Write& write) {
    Values irregular = write.subscripts;
    std::erase_if(irregular, is_regular);
    if (!can_evaluate_before(nest, irregular)) return save_owner(write.array);

    Values looped;
    Values viewed;
    Value has_points = pool_.boolean(true);
    for (const Value index : nest.indices) {
      const bool scatters = std::ranges::any_of(irregular, [&](Value at) { return depends_on(at, index); });
      (scatters ? looped : viewed).push_back(index);
      has_points = has_points & (index[0] > 0);
    }
    if (irregular.empty()) {
      save_view(write, {}, {}, viewed);
      return;
    }
    // Subscripts are within bounds only at the points of the nest.
    writer_.when(has_points, [&] { save_views(write, looped, viewed); });
  }

  void save_owner(Value array) { call(kSaveOwner, {array}); }

  /// Whether plain reads, made before the nest runs, give the subscripts that it will use.
  [[nodiscard]] bool can_evaluate_before(const Nest& nest, const Values& subscripts) const {
    bool can = true;
    walk(subscripts, [&](Value part) {
      const auto changes_it = [&](const Write& write) { return aliases_.may_overlap(write.array, part[0]); };
      if (part.is(Op::Reduce)) can = false;
      if (part.is(Op::Element) && !nest.serial.empty() && std::ranges::any_of(nest.writes, changes_it))
        can = false;
      return can && part->reads;
    });
    return can;
  }

  void save_views(const Write& write, const Values& looped, const Values& viewed) {
    const Label done = writer_.function().new_label();
    const std::function<void(const Values&)> loop = [&](const Values& point) {
      if (point.size() == looped.size()) {
        writer_.when(~save_view(write, looped, point, viewed), [&] { writer_.add(Jump{done}); });
        return;
      }
      writer_.repeat(looped[point.size()][0], {}, [&](Value counter, const Values& /*state*/) {
        loop(concatenate(point, {&counter, 1}));
        return Values();
      });
    };
    Block body = writer_.capture([&] {
      loop({});
      writer_.add(Jump{done});
    });
    writer_.add(Scope{done, {}, std::move(body)});
  }

  Value save_view(const Write& write, const Values& looped, const Values& point, const Values& viewed) {
    Rewriter place;
    place.replace(looped, point);
    for (int axis = 0; axis < std::ssize(viewed); ++axis) place.replace(viewed[axis], pool_.axis(axis));
    Values operands{write.array};
    for (const Value subscript : place(write.subscripts)) {
      operands.push_back(subscript->reads
                             ? writer_.add(Evaluate{pool_.variable(subscript->type), subscript}).result
                             : subscript);
    }
    const Value view = pool_.make(Op::View, {write.array.dtype(), static_cast<int>(viewed.size())}, operands);
    return call(kSaveView, concatenate({view}, extents_of(viewed)));
  }

  Value call(int routine, Values arguments) {
    return writer_.add(CallOut{{pool_.variable({DType::Bool})}, routine, std::move(arguments)})
        .results.front();
  }

  Writer& writer_;
  Pool& pool_;
  const Aliases& aliases_;
};

/// Limits on the int parameters under which checks may be proved, from no limit to one whose square fits.
constexpr std::array kLimits{Wide{1} << 63, Wide{1} << 52, Wide{1} << 31};

/// Bools for the writes that a restart may follow, which say in which calls it may.
using Needs = std::map<const Statement*, Value>;

/// Excuses the calls whose parameters are within a limit, where that proves all the checks after a write.
void excuse_within(Wide limit, Needs& needs, const Function& function, const MayRestart& may_restart) {
  const auto is_always = [](const auto& need) { return need.second.equals(1); };
  if (std::ranges::none_of(needs, is_always)) return;
  Bounds bounds(function, limit);
  Values proved;
  const Exposure restart(function, [&](const Statement& statement) {
    if (!may_restart(statement)) return false;
    const auto* check = statement.as<Check>();
    if (check == nullptr || !bounds.proves(check->condition)) return true;
    proved.push_back(check->condition);
    return false;
  });
  const Value is_beyond = ~bounds.premise_of(proved);
  for (auto& [write, need] : needs) {
    if (need.equals(1) && !restart.follows(*write)) need = is_beyond;
  }
}

}  // namespace

void save_overwritten(Function& function, const MayRestart& may_restart) {
  const Aliases aliases(function);
  const auto is_callers = [&](Value array) { return aliases.may_be_parameter(array); };
  const Exposure restart(function, may_restart);
  Needs needs;
  for_each_statement(function.body, [&](const Statement& statement) {
    if (restart.follows(statement) && std::ranges::any_of(targets_of(statement), is_callers)) {
      needs[&statement] = function.pool->boolean(true);
    }
  });
  for (const Wide limit : kLimits) excuse_within(limit, needs, function, may_restart);

  lower_statements(function, [&](const Statement& statement, Writer& writer) {
    const auto need = needs.find(&statement);
    if (need != needs.end())
      writer.when(need->second, [&] { Saver(writer, aliases).save_targets(statement); });
    return false;
  });
}

}  // namespace plait::loops
