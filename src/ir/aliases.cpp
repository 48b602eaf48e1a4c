#include "ir/aliases.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/traverse.h"

namespace plait::ir {

Aliases::Aliases(const Function& function) : pool_(*function.pool) {
  Values inputs = function.parameters;
  for (const int place : function.imported_places) inputs.push_back(places_[place] = pool_.variable(kTable));
  for (const Value input : inputs) {
    if (!input->type.is_array()) continue;
    define(input, false);
    roots_[input].origins = {function.parameters_overlap ? 1 : roots_[input].position};
  }
  last_parameter_ = static_cast<int>(roots_.size());
  for (const Statement& statement : function.body) {
    if (const auto* procedure = statement.as<Procedure>()) procedures_[procedure->label] = procedure;
  }
  survey(function.body);

  // Each origin travels on its own, the lowest first, so it takes each flow once and joins each set at its
  // end.
  std::vector<std::set<int>*> origins(roots_.size() + 1);
  std::vector<std::vector<int>> successors(origins.size());
  std::map<int, std::vector<int>> sources;
  for (auto& [variable, root] : roots_) {
    origins[root.position] = &root.origins;
    for (const Value to : flows_[variable]) successors[root.position].push_back(roots_.at(to).position);
    for (const int origin : std::exchange(root.origins, {})) sources[origin].push_back(root.position);
  }
  std::vector<int> last_seen(origins.size());
  for (auto& [origin, pending] : sources) {
    while (!pending.empty()) {
      const int position = pending.back();
      pending.pop_back();
      if (std::exchange(last_seen[position], origin) == origin) continue;
      origins[position]->insert(origins[position]->end(), origin);
      pending.insert(pending.end(), successors[position].begin(), successors[position].end());
    }
  }
  for (const auto& [place, contents] : places_) {
    stored_.insert(roots_.at(contents).origins.begin(), roots_.at(contents).origins.end());
  }
}

void Aliases::define(Value variable, bool allocated) {
  if (!variable->type.is_array()) return;
  const int position = static_cast<int>(roots_.size()) + 1;
  roots_[variable] = {position, allocated, allocated ? std::set{position} : std::set<int>()};
}

void Aliases::pass(const Values& values, const Values& variables) {
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k]->type.is_array()) flows_[root_of(values[k])].push_back(variables[k]);
  }
}

Value Aliases::contents_of(int place) {
  if (!places_.contains(place)) define(places_[place] = pool_.variable(kTable), false);
  return places_[place];
}

void Aliases::survey(const Block& block) {
  for (const Statement& statement : block) {
    const auto* scope = statement.as<Scope>();
    const auto* loop = statement.as<Loop>();
    const auto* reshape = statement.as<Reshape>();
    const auto* invoke = statement.as<Invoke>();
    const auto* get = statement.as<GetRow>();
    if (scope != nullptr) {
      labels_[scope->label] = &scope->results;
      survey(scope->body);
    }
    for (const Value result : results_of(statement)) {
      define(result, scope == nullptr && loop == nullptr && reshape == nullptr && invoke == nullptr &&
                         get == nullptr);
    }
    if (loop != nullptr) {
      labels_[loop->label] = &loop->state;
      pass(loop->initial, loop->state);
      survey(loop->body);
    } else if (reshape != nullptr) {
      pass({reshape->source}, {reshape->result});
    } else if (const auto* procedure = statement.as<Procedure>()) {
      for (const Value variable : concatenate(procedure->parameters, procedure->results)) {
        define(variable, false);
      }
      labels_[procedure->label] = &procedure->results;
      survey(procedure->body);
    } else if (invoke != nullptr) {
      pass(invoke->arguments, procedures_.at(invoke->procedure)->parameters);
      pass(procedures_.at(invoke->procedure)->results, invoke->results);
    } else if (const auto* put = statement.as<PutRow>()) {
      for (const int place : put->places) pass(put->values, Values(put->values.size(), contents_of(place)));
    } else if (get != nullptr) {
      for (const int place : get->places) {
        for (const Value result : arrays_in(get->results)) pass({contents_of(place)}, {result});
      }
    } else if (const auto* jump = statement.as<Jump>()) {
      pass(jump->values, *labels_.at(jump->label));
    } else if (const auto* branch = statement.as<If>()) {
      survey(branch->then);
      survey(branch->otherwise);
    }
  }
}

bool Aliases::may_overlap(Value a, Value b) const {
  if (root_of(a) == root_of(b)) return true;
  const auto first = roots_.find(root_of(a));
  const auto second = roots_.find(root_of(b));
  if (first == roots_.end() || second == roots_.end()) return false;
  const Root& x = first->second;
  const Root& y = second->second;
  // What a loop carries may come from the same statement as a later allocation, but not from the same run of
  // it.
  if ((x.position > y.position ? x : y).allocated) return false;
  return std::ranges::any_of(x.origins, [&](int origin) { return y.origins.contains(origin); });
}

bool Aliases::may_overlap_any(Value array, const Values& others) const {
  return std::ranges::any_of(others, [&](Value other) { return may_overlap(array, other); });
}

bool Aliases::may_be_parameter(Value array) const {
  const auto found = roots_.find(root_of(array));
  return found != roots_.end() && !found->second.origins.empty() &&
         *found->second.origins.begin() <= last_parameter_;
}

bool Aliases::may_be_visible(Value array) const {
  const auto found = roots_.find(root_of(array));
  return may_be_parameter(array) ||
         (found != roots_.end() &&
          std::ranges::any_of(found->second.origins, [&](int origin) { return stored_.contains(origin); }));
}

}  // namespace plait::ir
