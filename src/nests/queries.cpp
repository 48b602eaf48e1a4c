#include "nests/queries.h"

#include <algorithm>
#include <set>

namespace plait::nests {
namespace {

using syntax::NameSet;
using syntax::Tree;

int perfect_depth(Pair nests) { return std::min(nests[0].perfect_depth, nests[1].perfect_depth); }

Kind kind_of(const Clash& clash) {
  if (clash.first.action < Action::Store) return Kind::Anti;
  return clash.second.action < Action::Store ? Kind::Flow : Kind::Output;
}

/// What stands in the way of any reordering, whatever the dependences.
std::optional<Obstacle> obstacle_in(std::span<const Nest> nests) {
  if (std::ranges::any_of(nests, &Nest::has_jumps)) return Obstacle::Control;
  const auto replaces_a_callee = [&](const Use& use) {
    return use.binds() &&
           std::ranges::any_of(nests, [&](const Nest& nest) { return nest.callees.contains(use.name); });
  };
  const auto has_effects = [&](const Nest& nest) {
    return nest.has_effects || std::ranges::any_of(nest.uses, replaces_a_callee);
  };
  return std::ranges::any_of(nests, has_effects) ? std::optional(Obstacle::Effect) : std::nullopt;
}

bool share_outer_loops(const Forms& forms, Pair nests, int depth) {
  if (depth > perfect_depth(nests)) return false;
  const auto bounds = [&](const Loop& loop) { return forms.bounds_of(loop); };
  return std::ranges::equal(std::span(nests[0].loops).first(depth), std::span(nests[1].loops).first(depth),
                            {}, bounds, bounds);
}

/// Whether merging to `depth` may put the second use of a clash before the first.
bool is_reversed(const Clash& clash, const Nest& second, int depth) {
  // What stands between the shared loops is done ahead of the bodies, so there even one iteration is too
  // near. The first's bounds are the exception: they come before all else as it is.
  const bool in_bodies = std::cmp_equal(clash.conflict.depth(), depth);
  const bool keeps_order = in_bodies || (clash.first.in_bounds && second.depth_of(clash.second) >= depth);
  return clash.conflict.may_lead(dependence::Direction::Backward) ||
         (!keeps_order && clash.conflict.within(clash.conflict.depth()).is_possible());
}

std::map<std::string, Reduction> reductions_in(const Nest& nest, const Accesses& accesses) {
  std::map<std::string, Reduction> reductions;
  for (const Use& use : nest.uses) {
    if (use.reduction && !accesses.is_array(use.name)) reductions.emplace(use.name, *use.reduction);
  }
  for (const Use& use : nest.uses) {
    const auto found = reductions.find(use.name);
    if (found != reductions.end() && use.loop != kNoLoop && use.reduction != found->second) {
      reductions.erase(found);
    }
  }
  return reductions;
}

}  // namespace

std::vector<Dependence> dependences(Tree& tree, Pair nests, const NamePairs& aliases) {
  const Forms forms(tree, nests);
  const int depth = perfect_depth(nests);
  const Sharing sharing = share_variables(tree, forms, nests[0], nests[1], depth);
  std::vector<Dependence> found;
  std::set<Dependence> seen;
  Accesses(forms, nests, aliases).any_clash(depth, sharing.private_names, [&](const Clash& clash) {
    if (!clash.conflict.is_possible()) return false;
    Dependence dependence{clash.first.name, kind_of(clash), clash.conflict.distances()};
    dependence.distance.resize(depth);
    if (seen.insert(dependence).second) found.push_back(std::move(dependence));
    return false;
  });
  return found;
}

Merging plan_merge(Tree& tree, Pair nests, std::optional<int> depth, const NamePairs& aliases) {
  const Forms forms(tree, nests);
  const bool matches =
      depth ? share_outer_loops(forms, nests, *depth) : same_shape(forms, nests[0], nests[1]);
  if (!matches) return {{Obstacle::Shape}};
  if (const auto obstacle = obstacle_in(nests)) return {{obstacle}};

  Merging plan{.depth = depth.value_or(perfect_depth(nests))};
  plan.sharing = share_variables(tree, forms, nests[0], nests[1], plan.depth);
  Accesses accesses(forms, nests, aliases);
  const auto reversed = [&](const Clash& clash) { return is_reversed(clash, nests[1], plan.depth); };
  if (plan.sharing.carries_a_counter ||
      accesses.any_clash(plan.depth, plan.sharing.private_names, reversed)) {
    return {{Obstacle::Dependence}};
  }
  plan.verdict.assumes_disjoint = accesses.assumed_disjoint();
  return plan;
}

Parallelism find_parallelism(Tree& tree, const Nest& nest, const NamePairs& aliases) {
  const Forms forms(tree, {&nest, 1});
  Accesses accesses(forms, {&nest, 1}, aliases);
  Parallelism found{{obstacle_in({&nest, 1})}, reductions_in(nest, accesses)};
  if (found.verdict.obstacle) return found;

  NameSet unshared = private_variables(tree, nest);
  for (const auto& [name, reduction] : found.reductions) unshared.insert(name);
  // The loop's own bounds, which no loop is around, are evaluated before it starts.
  const auto is_carried = [](const Clash& clash) {
    return clash.conflict.depth() > 0 && clash.conflict.may_be_carried_by(0);
  };
  if (accesses.any_clash(1, unshared, is_carried)) {
    found.verdict.obstacle = Obstacle::Dependence;
  } else {
    found.verdict.assumes_disjoint = accesses.assumed_disjoint();
  }
  return found;
}

}  // namespace plait::nests
