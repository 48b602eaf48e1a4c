#include "ir/bounds.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/ranges.h"
#include "ir/traverse.h"

namespace plait::ir {
namespace {

/// What a loop carries has its base widened so many times, and then its drift, before it is given up on.
constexpr int kBaseWidenings = 2;
constexpr int kWidenings = 8;

bool is_integer_scalar(Value value) { return !value->type.is_array() && !is_inexact(value.dtype()); }

}  // namespace

Range Bounds::Bound::range() const { return {base.low - drift * kMaxTrips, base.high + drift * kMaxTrips}; }

Bounds::Bound Bounds::Bound::joined(const Bound& other) const {
  return {{std::min(base.low, other.base.low), std::max(base.high, other.base.high)},
          std::max(drift, other.drift)};
}

Bounds::Bounds(const Function& function, Wide limit) : function_(function) {
  for (const Value parameter : function.parameters) {
    if (parameter->type != Type{}) continue;
    variables_[parameter] = {
        {std::max(parameter->range.low, -limit), std::min(parameter->range.high, limit)}};
  }
  find_flows(function.body);
  for (bool changed = true; changed;) {
    changed = false;
    derived_.clear();
    for (const Flow& flow : flows_) changed |= follow(flow);
  }
}

/// Nothing is known of what procedures take and give.
void Bounds::find_flows(const Block& body) {
  std::map<Label, std::pair<const Values*, bool>> labels;
  const auto add = [&](const Values& values, const Values& variables, bool ends_a_trip) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (variables[k]->type == Type{}) flows_.push_back({values[k], variables[k], ends_a_trip});
    }
  };
  for_each_statement(body, [&](const Statement& statement) {
    if (const auto* scope = statement.as<Scope>()) {
      labels[scope->label] = {&scope->results, false};
    } else if (const auto* loop = statement.as<Loop>()) {
      labels[loop->label] = {&loop->state, true};
      add(loop->initial, loop->state, false);
    } else if (const auto* jump = statement.as<Jump>(); jump != nullptr && labels.contains(jump->label)) {
      const auto [variables, is_loop] = labels.at(jump->label);
      add(jump->values, *variables, is_loop);
    }
  });
}

bool Bounds::follow(const Flow& flow) {
  const Bound offered = bound_of(flow.value);
  const auto [known, is_first] = variables_.try_emplace(flow.variable, offered);
  Bound& bound = known->second;
  const Wide step = std::max(bound.base.low - offered.base.low, offered.base.high - bound.base.high);
  const bool is_covered = offered.drift <= bound.drift && step <= (flow.ends_a_trip ? bound.drift : 0);
  if (is_covered || Range::of(DType::Int64).within(bound.base)) return is_first;

  const int widenings = flow.ends_a_trip ? ++widenings_[flow.variable] : 0;
  if (widenings <= kBaseWidenings) {
    bound = bound.joined(offered);
  } else {
    bound.drift = std::max({bound.drift, offered.drift, step});
  }
  if (widenings > kWidenings || !bound.range().within(Range::of(DType::Int64))) {
    bound = {Range::of(DType::Int64)};
  }
  return true;
}

Bounds::Bound Bounds::bound_of(Value value) {
  if (const auto found = variables_.find(value); found != variables_.end()) return found->second;
  if (const auto found = derived_.find(value); found != derived_.end()) return found->second;
  const Bound bound = derive(value);
  return derived_[value] = bound.range().within(Range::of(value.dtype())) ? bound : Bound{value->range};
}

/// The bound before any wrapping.
Bounds::Bound Bounds::derive(Value value) {
  const Values& operands = value->operands;
  if (operands.empty() || value->reads || !std::ranges::all_of(operands, is_integer_scalar)) {
    return {value->range};
  }
  if (operands.size() > 1) {
    const Bound a = bound_of(operands.end()[-2]);
    const Bound b = bound_of(operands.back());
    if (value.is(Op::Add) || value.is(Op::Subtract)) {
      return {exact_range(value->op, a.base, b.base), a.drift + b.drift};
    }
    const bool is_extreme = value.is(Op::Minimum) || value.is(Op::Maximum);
    if (value.is(Op::Select) || (is_extreme && a.drift + b.drift > 0)) return a.joined(b);
  }
  return {range_from_operands(value)};
}

/// The simplifier knows each operation, so it is asked about the same one on operands that have these bounds.
Range Bounds::range_from_operands(Value value) {
  Values operands;
  for (const Value operand : value->operands) {
    const Range range = bound_of(operand).range();
    operands.push_back(range.low == range.high ? scratch_.integer(range.low, operand.dtype())
                                               : scratch_.variable(operand->type, range));
  }
  return scratch_.make(value->op, value->type, std::move(operands), value->payload)->range;
}

bool Bounds::proves(Value condition) { return bound_of(condition).range().low == 1; }

Value Bounds::premise_of(std::span<const Value> conditions) const {
  ValueMap<Values> sources;
  for (const Flow& flow : flows_) sources[flow.variable].push_back(flow.value);
  ValueSet reached;
  for (Values pending(conditions.begin(), conditions.end()); !pending.empty();) {
    const Value value = pending.back();
    pending.pop_back();
    if (!reached.insert(value).second) continue;
    pending = concatenate(concatenate(std::move(pending), value->operands), sources[value]);
  }

  Value premise = function_.pool->boolean(true);
  for (const Value parameter : function_.parameters) {
    if (parameter->type != Type{} || !reached.contains(parameter)) continue;
    const Range assumed = variables_.at(parameter).base;
    premise = premise & (parameter >= assumed.low) & (parameter <= assumed.high);
  }
  return premise;
}

}  // namespace plait::ir
