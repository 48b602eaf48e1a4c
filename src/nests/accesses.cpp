#include "nests/accesses.h"

#include <algorithm>

namespace plait::nests {

using dependence::Linear;
using dependence::Variable;
using syntax::NameSet;

Accesses::Accesses(const Forms& forms, std::span<const Nest> nests, const NamePairs& aliases)
    : forms_(forms) {
  for (const auto& [a, b] : aliases) {
    aliases_[a].insert(b);
    aliases_[b].insert(a);
    arrays_.insert({a, b});
  }
  for (const Nest& nest : nests) arrays_.insert(nest.arrays.begin(), nest.arrays.end());
  for (const Nest& nest : nests) {
    for (const Use& use : nest.uses) {
      if (use.binds() && !is_array(use.name)) numbers_.insert(use.name);
      if (use.action == Action::Bind && is_array(use.name)) views_.insert(use.name);
    }
    Side& side = sides_.emplace_back(Side{&nest});
    for (const Loop& loop : nest.loops) add_loop(side, loop);
    add_sites(side);
  }
}

void Accesses::add_loop(Side& side, const Loop& loop) {
  const auto bounds = forms_.bounds_of(loop);
  const auto start = translate(side, loop.parent, bounds[0]);
  const auto stop = translate(side, loop.parent, bounds[1]);
  const Linear& step = bounds[2];
  const Variable iteration = side.iterations.emplace_back(space_.add_loop());
  auto& counter = side.counters.emplace_back();
  if (!start || !step.terms.empty() || step.constant == 0) return;
  const Linear value = *start + Linear::of(iteration) * step.constant;
  if (stop) space_.assume((*stop - value) * (step.constant > 0 ? 1 : -1) - 1);
  if (!loop.rebound && value.is_modest()) counter = value;
}

void Accesses::add_sites(Side& side) {
  std::set<std::tuple<std::string_view, Action, int, bool, Subscripts>> seen;
  for (const Use& use : side.nest->uses) {
    Subscripts subscripts = subscripts_of(side, use);
    if (seen.emplace(use.name, use.action, use.loop, use.in_bounds, subscripts).second) {
      side.sites[use.name].push_back({&use, std::move(subscripts)});
    }
  }
}

/// A form over atoms, within `loop`, as one over iteration numbers and symbols.
std::optional<Linear> Accesses::translate(const Side& side, int loop, const Linear& form) {
  Linear result = Linear::of(form.constant);
  for (const auto& [variable, coefficient] : form.terms) {
    const Forms::Atom& atom = forms_[variable];
    if (atom.level) {
      int owner = loop;
      while (side.nest->loops[owner].level > *atom.level) owner = side.nest->loops[owner].parent;
      if (!side.counters[owner]) return std::nullopt;
      result.add(*side.counters[owner], coefficient);
    } else if (atom.invariant) {
      const auto [symbol, is_new] = symbols_.try_emplace(variable);
      if (is_new) symbol->second = space_.add_symbol();
      if (is_new && atom.natural) space_.bound_below(symbol->second, {});
      result.add(Linear::of(symbol->second), coefficient);
    } else {
      return std::nullopt;
    }
  }
  return result.is_modest() ? std::optional(result) : std::nullopt;
}

Accesses::Subscripts Accesses::subscripts_of(const Side& side, const Use& use) {
  Subscripts subscripts;
  for (const syntax::Exprs& bracket : use.brackets) {
    // Only after integers do the next brackets go on with the next axis.
    if (!std::ranges::all_of(subscripts, [](const auto& known) { return known.has_value(); })) break;
    for (const syntax::ExprId expr : bracket) {
      auto subscript = translate(side, use.loop, forms_[expr]);
      // A negative subscript counts from the end.
      if (subscript && space_.may_be_negative(*subscript, loops_around(side, use))) subscript.reset();
      subscripts.push_back(std::move(subscript));
    }
  }
  return subscripts;
}

std::vector<Variable> Accesses::loops_around(const Side& side, const Use& use) {
  std::vector<Variable> loops;
  for (const int loop : side.nest->path_to(use.loop)) loops.push_back(side.iterations[loop]);
  return loops;
}

bool Accesses::stores(const Use& use) const {
  return use.action == Action::Store || (use.action == Action::Update && is_array(use.name));
}

bool Accesses::may_overlap(const std::string& a, const std::string& b) const {
  if (a == b || (aliases_.contains(a) && aliases_.at(a).contains(b))) return true;
  return (views_.contains(a) && !numbers_.contains(b)) || (views_.contains(b) && !numbers_.contains(a));
}

/// The names in the last nest that may be the same variable or overlap it.
NameSet Accesses::partners_of(const std::string& name) const {
  NameSet partners = views_;
  partners.insert(name);
  if (aliases_.contains(name)) partners.insert(aliases_.at(name).begin(), aliases_.at(name).end());
  if (views_.contains(name)) {
    for (const auto& [other, sites] : sides_.back().sites) partners.insert(other);
  }
  std::erase_if(partners, [&](const std::string& other) {
    return !sides_.back().sites.contains(other) || !may_overlap(name, other);
  });
  return partners;
}

std::optional<Clash> Accesses::clash(const Site& a, const Site& b, int depth, bool is_private) const {
  const Use& first = *a.use;
  const Use& second = *b.use;
  const auto changes = [&](const Use& writer, const Use& other) {
    return stores(writer) && (stores(other) || other.action == Action::Read);
  };
  const bool same_name = first.name == second.name;
  const bool over_variable = same_name && !is_private && (first.binds() || second.binds());
  if (!over_variable && !changes(first, second) && !changes(second, first)) return std::nullopt;

  dependence::Access from{loops_around(sides_.front(), first)};
  dependence::Access to{loops_around(sides_.back(), second)};
  const bool overlaps_itself = aliases_.contains(first.name) && aliases_.at(first.name).contains(first.name);
  if (same_name && !views_.contains(first.name) && !overlaps_itself) {
    from.subscripts = a.subscripts;
    to.subscripts = b.subscripts;
  }
  const std::size_t shared = std::min({static_cast<std::size_t>(depth), from.loops.size(), to.loops.size()});
  return Clash{first, second, {space_, from, to, shared}};
}

bool Accesses::any_clash(int depth, const NameSet& private_names,
                         const std::function<bool(const Clash&)>& test) {
  const auto writes = [](const Site& site) { return site.use->action >= Action::Store; };
  for (const auto& [name, sites] : sides_.front().sites) {
    const bool is_private = private_names.contains(name);
    if (is_private && numbers_.contains(name)) continue;
    for (const std::string& partner : partners_of(name)) {
      const std::vector<Site>& others = sides_.back().sites.at(partner);
      if (std::ranges::none_of(sites, writes) && std::ranges::none_of(others, writes)) continue;
      for (const Site& a : sites) {
        for (const Site& b : others) {
          if (const auto found = clash(a, b, depth, is_private); found && test(*found)) return true;
        }
      }
    }
  }
  return false;
}

NamePairs Accesses::assumed_disjoint() const {
  const auto arrays_in = [&](const Side& side, bool only_stored) {
    NameSet names;
    for (const Use& use : side.nest->uses) {
      const bool touches = stores(use) || (use.action == Action::Read && !only_stored);
      if (touches && is_array(use.name)) names.insert(use.name);
    }
    return names;
  };
  NamePairs pairs;
  const auto add = [&](const NameSet& stored, const NameSet& touched) {
    for (const std::string& a : stored) {
      for (const std::string& b : touched) {
        if (!may_overlap(a, b)) pairs.insert(std::minmax(a, b));
      }
    }
  };
  add(arrays_in(sides_.front(), true), arrays_in(sides_.back(), false));
  add(arrays_in(sides_.back(), true), arrays_in(sides_.front(), false));
  return pairs;
}

}  // namespace plait::nests
