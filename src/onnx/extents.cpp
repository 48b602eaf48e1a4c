#include "onnx/extents.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "onnx/affine.h"
#include "support/restore.h"

namespace plait::onnx {
namespace {

using namespace ir;

/// How many places from `start` on, `step` apart, lie within an extent.
Value places_within(const Affine& walk, Value extent) {
  const Value backwards = walk.step < 0;
  const Value pace = max(select(backwards, -walk.step, walk.step), 1);
  const Value room = select(backwards, walk.start + 1, extent - walk.start);
  return (max(room, 0) + pace - 1) / pace;
}

bool uses_axis(Value view, int axis) {
  bool found = false;
  walk(subscripts_of(view), [&](Value part) { return !(found |= part == view.pool().axis(axis)); });
  return found;
}

}  // namespace

/// A loop's extents are guessed from its first trip, and the function is surveyed again if a guess fails.
Extents::Extents(const Plan& plan) : plan_(plan), pool_(*plan.function().pool) {
  for (const Given& given : plan.givens) extents_[given.variable] = given.extents;
  while (!std::exchange(is_settled_, true)) {
    arrivals_.clear();
    measured_.clear();
    for (const Given& given : plan.givens) {
      for (const Value extent : given.extents) {
        if (extent.is(Op::Variable)) measured_[extent] = given.variable;
      }
    }
    visible_ = {plan.function().parameters.begin(), plan.function().parameters.end()};
    survey(plan.function().body, {});
  }
}

std::optional<Values> Extents::find(Value array) const {
  if (array.is(Op::Part)) return find(array[0]);
  if (!array.is(Op::View)) return extents_.contains(array) ? std::optional(extents_.at(array)) : std::nullopt;
  const auto underneath = find(array[0]);
  if (!underneath) return std::nullopt;
  Values probes;
  for (int axis = 0; axis < array->type.rank; ++axis)
    probes.push_back(pool_.index(pool_.integer(kMaxExtent)));
  Rewriter probe([&](Value part) { return part.is(Op::Axis) ? probes[part->payload] : Value(); });

  Values extents(probes.size());
  for (std::size_t source = 0; source < underneath->size(); ++source) {
    const Value subscript = probe(subscripts_of(array)[source]);
    if (subscript->indices.empty() || (*underneath)[source].equals(1)) continue;
    const auto walk = Affine::of(subscript);
    if (!walk || walk->count != walk->index[0]) return std::nullopt;
    Value& extent = extents[std::ranges::find(probes, walk->index) - probes.begin()];
    const Value room = places_within(*walk, (*underneath)[source]);
    extent = extent ? min(extent, room) : room;
  }
  std::ranges::replace(extents, Value(), pool_.integer(1));
  return extents;
}

bool Extents::repeats(Value array) const {
  for (int axis = 0; array.is(Op::View) && axis < array->type.rank; ++axis) {
    if (!uses_axis(array, axis)) return true;
  }
  return repeating_.contains(root_of(array));
}

bool Extents::may_be_absent(Value array) const {
  return root_of(array).is(Op::Undefined) || sometimes_absent_.contains(root_of(array));
}

void Extents::survey(const Block& block, Facts facts) {
  const Restore outer(visible_);
  for (const Statement& statement : block) {
    const auto* scan = statement.as<Scan>();
    if (const auto* made = scan != nullptr ? &scan->terms : statement.as<Generate>()) {
      extents_[made->result] = extents_of(made->indices);
    } else if (const auto* product = statement.as<MatMul>()) {
      extents_[product->result] = product->shape;
    } else if (const auto* reshape = statement.as<Reshape>()) {
      extents_[reshape->result] = reshape->to;
    } else if (const auto* found = statement.as<Nonzero>()) {
      for (const Value result : found->results) extents_[result] = {found->count};
    } else if (const auto* get = statement.as<GetRow>()) {
      extents_[get->results.front()] = {get->results.begin() + 1, get->results.end()};
      for (const Value extent : extents_[get->results.front()]) measured_[extent] = get->results.front();
    } else if (const auto* call = statement.as<CallOut>()) {
      // The one call that is exported gives an array like its argument. The others give nothing that is used.
      for (const Value result : arrays_in(call->results))
        extents_[result].assign(result->type.rank, pool_.undefined({}));
      if (plan_.program.library_calls[call->routine].name == kOrderRows) {
        extents_[call->results.front()] = {call->arguments.begin() + 1, call->arguments.end()};
      }
    } else if (const auto* check = statement.as<Check>()) {
      facts.assume(check->condition);
    } else if (const auto* jump = statement.as<Jump>()) {
      arrivals_[jump->label].push_back({jump->values, facts});
    } else if (const auto* branch = statement.as<If>()) {
      for (const bool taken : {true, false}) {
        Facts within = facts;
        within.assume(taken ? branch->condition : ~branch->condition);
        survey(taken ? branch->then : branch->otherwise, within);
      }
    } else if (const auto* scope = statement.as<Scope>()) {
      survey(scope->body, facts);
      join(scope->results, arrivals_[scope->label]);
    } else if (const auto* loop = statement.as<Loop>()) {
      survey_loop(*loop, facts);
    }
    show(results_of(statement));
  }
}

void Extents::show(const Values& variables) {
  for (const Value variable : variables) {
    visible_.insert(variable);
    for (const Value extent : find(variable).value_or(Values())) {
      if (measured_from(extent) == variable) visible_.insert(extent);
    }
  }
}

Value Extents::unknown(Value variable, int axis) {
  Value& extent = unknowns_[{variable->id, axis}];
  return extent ? extent : extent = pool_.variable({}, Range{0, kMaxExtent});
}

void Extents::survey_loop(const Loop& loop, const Facts& facts) {
  join(loop.state, {{loop.initial, facts}});
  show(loop.state);
  if (loop.counter) visible_.insert(loop.counter);
  survey(loop.body, facts);
  visible_.erase(loop.counter);
  for (const Arrival& arrival : arrivals_[loop.label]) {
    for (std::size_t k = 0; k < loop.state.size(); ++k) {
      const Value variable = loop.state[k];
      if (!variable->type.is_array()) continue;
      if (may_be_absent(arrival.values[k]) && sometimes_absent_.insert(variable).second) is_settled_ = false;
      if (arrival.values[k].is(Op::Undefined)) continue;
      if (!is_passable(arrival.values[k]) && variable->type.rank > 0) irregular_.insert(variable);
      if (repeats(arrival.values[k]) && repeating_.insert(variable).second) is_settled_ = false;
      for (int axis = 0; axis < variable->type.rank; ++axis) {
        const Value guess = extents_.at(variable)[axis];
        if (guess != unknown(variable, axis) && !holds(guess, loop.state, k, axis, arrival)) {
          is_settled_ &= !refuted_.emplace(variable->id, guess->id, axis).second;
        }
        if (is_passable(arrival.values[k]) && repeats(arrival.values[k]) &&
            of(arrival.values[k])[axis].equals(1) && !guess.equals(1)) {
          irregular_.insert(variable);
        }
      }
    }
  }
}

void Extents::join(const Values& variables, const std::vector<Arrival>& arrivals) {
  const auto is_visible = [&](Value value) {
    bool visible = true;
    walk({&value, 1}, [&](Value part) {
      return visible &= visible_.contains(part) || !(part.is(Op::Variable) || part.is(Op::Counter));
    });
    return visible;
  };
  for (std::size_t k = 0; k < variables.size(); ++k) {
    const Value variable = variables[k];
    if (!variable->type.is_array()) continue;
    std::vector<Values> offered;
    for (const Arrival& arrival : arrivals) {
      const Value array = arrival.values[k];
      if (const auto extents = find(array)) offered.push_back(*extents);
      if (!is_passable(array) && !array.is(Op::Undefined) && variable->type.rank > 0)
        irregular_.insert(variable);
      if (repeats(array)) repeating_.insert(variable);
      if (may_be_absent(array)) sometimes_absent_.insert(variable);
    }
    Values extents;
    for (int axis = 0; axis < variable->type.rank; ++axis) {
      Values guesses;
      for (const Values& shape : offered) {
        if (is_visible(shape[axis])) guesses.push_back(shape[axis]);
      }
      std::ranges::copy_if(variables, std::back_inserter(guesses),
                           [](Value other) { return other->type == ir::Type{}; });
      const auto found = std::ranges::find_if(guesses, [&](Value guess) {
        return !refuted_.contains({variable->id, guess->id, axis}) &&
               std::ranges::all_of(arrivals,
                                   [&](const Arrival& at) { return holds(guess, variables, k, axis, at); });
      });
      const Value extent = found != guesses.end() ? *found : unknown(variable, axis);
      if (found == guesses.end() || contains(variables, extent)) measured_.try_emplace(extent, variable);
      const bool may_repeat =
          std::ranges::any_of(offered, [&](const Values& shape) { return shape[axis].equals(1); });
      if (may_repeat && repeating_.contains(variable) && !extent.equals(1)) irregular_.insert(variable);
      extents.push_back(extent);
    }
    extents_[variable] = std::move(extents);
  }
}

bool Extents::holds(Value extent, const Values& variables, std::size_t position, int axis,
                    const Arrival& arrival) const {
  const auto sibling = std::ranges::find(variables, extent);
  const Value claimed = sibling != variables.end() ? arrival.values[sibling - variables.begin()] : extent;
  const auto actual = find(arrival.values[position]);
  if (!actual) return sibling == variables.end() || claimed.is(Op::Undefined);
  return arrival.facts.simplify(claimed) == arrival.facts.simplify((*actual)[axis]);
}

}  // namespace plait::onnx
