#include "nests/variables.h"

#include <algorithm>

#include "syntax/liveness.h"

namespace plait::nests {
namespace {

using namespace syntax;
using Uses = std::vector<const Use*>;

/// What one iteration of the outer `depth` loops of a nest does with its variables.
struct Iteration {
  Iteration(Tree& tree, const Nest& nest, int depth) {
    for (const Use& use : nest.uses) {
      (use.binds() ? bindings : readings)[use.name].push_back(&use);
    }
    Block body = tree[nest.loops[depth - 1].node].as<For>()->body;
    exposed = exposed_uses(tree, body);

    // What may be left unbound is exposed to a read at the end.
    Tuple all;
    for (const auto& [name, uses] : bindings) all.elts.push_back(tree.add(Expr{Name{name}}));
    body.push_back(tree.add(Stmt{ExprStmt{tree.add(Expr{std::move(all)})}}));
    sometimes_unbound = exposed_uses(tree, body);
    sometimes_unbound.erase(nest.loops[depth - 1].variable);

    std::map<std::string_view, int> levels;
    for (int level = 0; level < depth; ++level) {
      exposed.erase(nest.loops[level].variable);
      levels.try_emplace(nest.loops[level].variable, level);
    }
    for (const Use& use : nest.uses) {
      const int around = nest.depth_of(use);
      const bool counts = levels.contains(use.name) && levels.at(use.name) < around;
      if (use.in_bounds && around > 0 && around < depth && !counts) exposed.insert(use.name);
    }
  }

  [[nodiscard]] bool mentions(const std::string& name) const {
    return bindings.contains(name) || readings.contains(name);
  }

  std::map<std::string, Uses> bindings;
  std::map<std::string, Uses> readings;
  NameSet exposed;  ///< What it may read before binding, the bounds of all but the outermost loop included.
  NameSet sometimes_unbound;
};

bool counts(const Use* use) { return use->action == Action::Count; }

bool carries_a_counter(const Nest& nest, const Iteration& iteration, int depth) {
  const auto is_shared = [&](const Use* use) { return counts(use) && use->loop < depth; };
  return std::ranges::any_of(std::span(nest.loops).first(depth - 1), [&](const Loop& loop) {
    return loop.rebound && (iteration.readings.contains(loop.variable) ||
                            !std::ranges::all_of(iteration.bindings.at(loop.variable), is_shared));
  });
}

/// For each loop, the level of the innermost one at or around it whose bounds may change, or -1.
std::vector<int> varying_levels(const Forms& forms, const Nest& nest) {
  std::vector<int> levels;
  for (const Loop& loop : nest.loops) {
    const int outer = loop.parent == kNoLoop ? -1 : levels[loop.parent];
    levels.push_back(forms.has_invariant_bounds(loop) ? outer : loop.level);
  }
  return levels;
}

}  // namespace

NameSet private_variables(Tree& tree, const Nest& nest) {
  const Iteration iteration(tree, nest, 1);
  const auto is_plain = [](const Use* use) { return counts(use) || !use->conditional; };
  NameSet names;
  for (const auto& [name, bindings] : iteration.bindings) {
    if (iteration.exposed.contains(name)) continue;
    if (!iteration.sometimes_unbound.contains(name) || std::ranges::all_of(bindings, is_plain)) {
      names.insert(name);
    }
  }
  return names;
}

Sharing share_variables(Tree& tree, const Forms& forms, const Nest& first, const Nest& second, int depth) {
  const Iteration early(tree, first, depth);
  const Iteration late(tree, second, depth);
  Sharing sharing;
  sharing.carries_a_counter =
      carries_a_counter(first, early, depth) || carries_a_counter(second, late, depth);
  for (int level = 0; level < depth; ++level) {
    const std::string& a = first.loops[level].variable;
    const std::string& b = second.loops[level].variable;
    sharing.needs_counters |= a == b ? first.loops[level].rebound : early.mentions(b) || late.mentions(a);
    if (!first.loops[level].rebound && !second.loops[level].rebound) sharing.renames[b] = a;
  }
  if (sharing.needs_counters) sharing.renames.clear();

  // What the second's outermost bounds read is what the first has left.
  NameSet awaited;
  for (const Use& use : second.uses) {
    if (use.loop == kNoLoop) awaited.insert(use.name);
  }
  const std::vector<int> varying = varying_levels(forms, second);
  for (const auto& [name, bindings] : late.bindings) {
    if (!early.bindings.contains(name) || awaited.contains(name)) continue;
    if (early.exposed.contains(name) || late.exposed.contains(name)) continue;
    // The second has the last word if it binds the name at every iteration at which the first may, or never.
    int outermost = depth - 1;
    for (const Use* use : early.bindings.at(name)) outermost = std::min(outermost, first.depth_of(*use) - 1);
    const auto is_steady = [&](const Use* use) {
      return !use->conditional && varying[use->loop] <= outermost;
    };
    const bool always_binds = !late.sometimes_unbound.contains(name) && varying[depth - 1] <= outermost;
    if (always_binds || std::ranges::all_of(bindings, is_steady)) {
      sharing.private_names.insert(name);
    } else if (std::ranges::all_of(bindings, counts)) {
      sharing.private_names.insert(name);
      sharing.restored.insert(name);
    }
  }
  return sharing;
}

}  // namespace plait::nests
