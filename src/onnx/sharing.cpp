#include "onnx/sharing.h"

#include <algorithm>

#include "ir/traverse.h"

namespace plait::onnx {

using namespace ir;

Sharing::Sharing(const Plan& plan) : plan_(plan), aliases_(plan.function()) {
  for (const Given& given : plan.givens) definitions_[given.variable] = {++clock_};
  survey(plan.function().body, {});
}

void Sharing::survey(const Block& block, const Site& around) {
  for (const Statement& statement : block) {
    const int position = ++clock_;
    const auto* scope = statement.as<Scope>();
    const auto* loop = statement.as<Loop>();
    if (scope != nullptr) {
      labels_[scope->label] = &scope->results;
      survey(scope->body, around);
    }
    for (const Value result : results_of(statement)) {
      Definition& definition = definitions_[result];
      definition.position = clock_;
      definition.siblings = scope != nullptr ? &scope->results : (loop != nullptr ? &loop->state : nullptr);
      if (const auto* get = statement.as<GetRow>()) definition.column = get->table;
    }
    if (loop != nullptr) {
      labels_[loop->label] = &loop->state;
      pass(loop->initial, loop->state);
      Site inside = around;
      inside.loops.emplace_back(position, &ends_[loop->label]);
      survey(loop->body, inside);
      ends_[loop->label] = ++clock_;
    } else if (const auto* branch = statement.as<If>()) {
      survey(branch->then, around);
      survey(branch->otherwise, around);
    } else if (const auto* jump = statement.as<Jump>()) {
      pass(jump->values, *labels_.at(jump->label));
    } else if (const auto* reshape = statement.as<Reshape>()) {
      reshapings_[reshape->result] = reshape;
    } else if (const auto* put = statement.as<PutRow>(); put != nullptr && put->values[0]->type.is_array()) {
      stored_[put->table].emplace_back(position, put->values[0]);
    } else if (const auto* assign = statement.as<Assign>()) {
      writes_[assign] = {position, around.loops};
    }
  }
}

void Sharing::pass(const Values& values, const Values& variables) {
  for (std::size_t k = 0; k < values.size(); ++k) definitions_[variables[k]].incoming.push_back(values[k]);
}

Value Sharing::owner_of(Value array) const {
  const Reshape* reshape = reshaping_of(root_of(array));
  return reshape != nullptr ? owner_of(reshape->source) : root_of(array);
}

const Reshape* Sharing::reshaping_of(Value variable) const {
  return reshapings_.contains(variable) ? reshapings_.at(variable) : nullptr;
}

bool Sharing::spoils(const Assign& write, Value other) const {
  const Value target = owner_of(write.write.array);
  if (!plan_.columns.contains(other)) return other != target && may_share(target, other);
  if (!stored_.contains(other) || !definitions_.contains(target)) return false;

  // A new array can be in the column only if it was put there since it was made.
  const Definition& made = definitions_.at(target);
  const Site& site = writes_.at(&write);
  const auto repeated =
      std::ranges::find_if(site.loops, [&](const auto& loop) { return loop.first > made.position; });
  const int latest = repeated != site.loops.end() ? *repeated->second : site.position;
  return std::ranges::any_of(stored_.at(other), [&](const auto& put) {
    const auto [position, array] = put;
    if (made.is_new()) return made.position < position && position < latest && may_share(target, array);
    const ValueSet origins = origins_of(array);
    return std::ranges::any_of(origins_of(target), [&](Value origin) { return origins.contains(origin); });
  });
}

ValueSet Sharing::origins_of(Value array) const {
  ValueSet found;
  for (Values pending{array}; !pending.empty();) {
    const Value next = owner_of(pending.back());
    pending.pop_back();
    if (!definitions_.contains(next) || !found.insert(next).second) continue;
    const Definition& definition = definitions_.at(next);
    pending.insert(pending.end(), definition.incoming.begin(), definition.incoming.end());
    if (!stored_.contains(definition.column)) continue;
    for (const auto& [position, item] : stored_.at(definition.column)) pending.push_back(item);
  }
  return found;
}

bool Sharing::may_share(Value a, Value b) const {
  Pairs asked;
  return may_share(a, b, asked);
}

/// Follows the later of the two back to what it was given. Variables of one label are followed together,
/// which shows that two buffers that a loop swaps are always two.
bool Sharing::may_share(Value a, Value b, Pairs& asked) const {
  a = owner_of(a);
  b = owner_of(b);
  if (!definitions_.contains(a) || !definitions_.contains(b)) return false;
  if (a == b) return true;
  if (!aliases_.may_overlap(a, b) || !asked.emplace(a->id, b->id).second) return false;
  if (definitions_.at(a).position < definitions_.at(b).position) std::swap(a, b);
  const Definition& later = definitions_.at(a);
  const Definition& earlier = definitions_.at(b);
  if (later.siblings == nullptr) return !later.is_new();
  for (std::size_t k = 0; k < later.incoming.size(); ++k) {
    if (may_share(later.incoming[k], later.siblings == earlier.siblings ? earlier.incoming[k] : b, asked))
      return true;
  }
  return false;
}

}  // namespace plait::onnx
