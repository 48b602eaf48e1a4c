#include "dependence/conflict.h"

#include <algorithm>
#include <map>

#include "support/error.h"

namespace plait::dependence {

/// Sets out in a system the variables that some accesses use, with their bounds: a symbol once, and a varying
/// integer once for each access that uses it.
class Instances {
 public:
  Instances(const Space& space, const std::vector<const Access*>& accesses, System& system) : space_(space) {
    for (std::size_t side = 0; side < accesses.size(); ++side) collect(*accesses[side], side);
    for (auto& [key, instance] : instances_) instance = system.add_variable();
    for (const auto& [key, instance] : instances_) {
      for (const Linear& form : facts_of(key.first).natural) system.require_natural(of(form, key.second));
    }
  }

  /// A form as access number `side` sees it.
  [[nodiscard]] Linear of(Linear form, std::size_t side) const {
    for (Linear::Term& term : form.terms) term.variable = instances_.at(key_of(term.variable, side));
    return form;
  }

 private:
  /// Instances are numbered in the order of these, so the terms of a form stay sorted.
  using Key = std::pair<Variable, std::size_t>;

  [[nodiscard]] const Space::Facts& facts_of(Variable variable) const {
    return space_.variables_[static_cast<std::size_t>(variable)];
  }

  [[nodiscard]] Key key_of(Variable variable, std::size_t side) const {
    return {variable, facts_of(variable).varies ? side : 0};
  }

  void collect(const Access& access, std::size_t side) {
    std::vector<Variable> pending = access.loops;
    const auto use = [&](const Linear& form) {
      for (const Linear::Term& term : form.terms) pending.push_back(term.variable);
    };
    for (const auto& subscript : access.subscripts) {
      if (subscript) use(*subscript);
    }
    while (!pending.empty()) {
      const Variable variable = pending.back();
      pending.pop_back();
      if (instances_.try_emplace(key_of(variable, side)).second) {
        std::ranges::for_each(facts_of(variable).natural, use);
      }
    }
  }

  const Space& space_;
  std::map<Key, Variable> instances_;
};

Variable Space::add(bool varies) {
  variables_.push_back({varies});
  return static_cast<Variable>(variables_.size() - 1);
}

Variable Space::add_loop() {
  const Variable loop = add_varying();
  bound_below(loop, {});
  return loop;
}

void Space::assume(Linear form) {
  const auto facts_of = [&](const Linear::Term& term) -> Facts& {
    return variables_[static_cast<std::size_t>(term.variable)];
  };
  const auto varies = [&](const Linear::Term& term) { return facts_of(term).varies; };
  expect(!form.terms.empty(), "a bound is on no variable");
  expect(varies(form.terms.back()) || std::ranges::none_of(form.terms, varies), "a symbol's bound varies");
  facts_of(form.terms.back()).natural.push_back(std::move(form));
}

bool Space::may_be_negative(const Linear& form, const std::vector<Variable>& loops) const {
  const Access access{loops, {form}};
  System system;
  const Instances instances(*this, {&access}, system);
  system.require_natural(instances.of(form, 0) * -1 - 1);
  return system.solve().may_be_solvable;
}

Conflict::Conflict(const Space& space, const Access& first, const Access& second, std::size_t depth)
    : is_zero_(depth) {
  const Instances instances(space, {&first, &second}, system_);
  const auto gap = [&](const Linear& from, const Linear& to) {
    return instances.of(to, 1) - instances.of(from, 0);
  };
  for (std::size_t level = 0; level < depth; ++level) {
    distances_.push_back(gap(Linear::of(first.loops.at(level)), Linear::of(second.loops.at(level))));
  }
  for (std::size_t axis = 0; axis < std::min(first.subscripts.size(), second.subscripts.size()); ++axis) {
    const auto& from = first.subscripts[axis];
    const auto& to = second.subscripts[axis];
    if (!from || !to) continue;
    const Linear apart = gap(*from, *to);
    system_.require_zero(apart);
    for (std::size_t level = 0; level < depth; ++level) {
      if (apart == distances_[level]) is_zero_[level] = true;
    }
  }
}

std::vector<std::optional<std::int64_t>> Conflict::distances() const {
  const Outcome outcome = system_.solve();
  std::vector<std::optional<std::int64_t>> found;
  for (const Linear& distance : distances_) {
    // A constant distance is that of any one pair. Iteration numbers are natural, so it fits.
    const Integer sample = outcome.solution ? value_at(distance, *outcome.solution) : 0;
    const Linear excess = distance - sample;
    const bool varies = may_be_natural(excess - 1) || may_be_natural(excess * -1 - 1);
    found.push_back(varies ? std::nullopt : std::optional(static_cast<std::int64_t>(sample)));
  }
  return found;
}

bool Conflict::may_point(Direction direction, std::size_t level) const {
  return !is_zero_[level] && may_be_natural(distances_[level] * static_cast<int>(direction) - 1);
}

bool Conflict::may_cross(std::size_t level) const {
  return may_point(Direction::Forward, level) || may_point(Direction::Backward, level);
}

bool Conflict::may_lead(Direction direction) const {
  Conflict rest = *this;
  for (std::size_t level = 0; level < depth(); ++level) {
    if (rest.may_point(direction, level)) return true;
    rest.system_.require_zero(distances_[level]);
  }
  return false;
}

Conflict Conflict::within(std::size_t levels) const {
  Conflict rest = *this;
  for (std::size_t level = 0; level < levels; ++level) rest.system_.require_zero(distances_[level]);
  return rest;
}

bool Conflict::may_be_natural(Linear form) const {
  System narrowed = system_;
  narrowed.require_natural(std::move(form));
  return narrowed.solve().may_be_solvable;
}

}  // namespace plait::dependence
