// The uses of names in one nest or two, as accesses for the dependence engine.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "dependence/conflict.h"
#include "nests/forms.h"
#include "nests/nest.h"

namespace plait::nests {

using NamePairs = std::set<std::pair<std::string, std::string>>;

/// A use in the first nest and one in the last that may touch one location, which one of them changes.
struct Clash {
  const Use& first;
  const Use& second;
  /// Over the outer loops that are around both. It may yet prove impossible.
  dependence::Conflict conflict;
};

class Accesses {
 public:
  /// The names of each pair in `aliases` may overlap in any way. Keeps references to the other arguments.
  Accesses(const Forms& forms, std::span<const Nest> nests, const NamePairs& aliases);

  /// Whether `test` holds of some clash, over at most `depth` loops. Takes them in a fixed order. Binding one
  /// of the `private_names` clashes with nothing.
  bool any_clash(int depth, const syntax::NameSet& private_names,
                 const std::function<bool(const Clash&)>& test);

  /// The pairs of arrays, each in order, that would have clashes if they overlapped and are taken not to.
  [[nodiscard]] NamePairs assumed_disjoint() const;
  [[nodiscard]] bool is_array(std::string_view name) const { return arrays_.contains(name); }

 private:
  using Subscripts = std::vector<std::optional<dependence::Linear>>;

  struct Site {
    const Use* use;
    Subscripts subscripts;
  };

  /// One nest, in the engine's terms.
  struct Side {
    const Nest* nest;
    std::vector<dependence::Variable> iterations;             ///< By loop.
    std::vector<std::optional<dependence::Linear>> counters;  ///< By loop: the value of its variable.
    std::map<std::string, std::vector<Site>, std::less<>> sites;
  };

  void add_loop(Side& side, const Loop& loop);
  void add_sites(Side& side);
  std::optional<dependence::Linear> translate(const Side& side, int loop, const dependence::Linear& form);
  Subscripts subscripts_of(const Side& side, const Use& use);
  [[nodiscard]] static std::vector<dependence::Variable> loops_around(const Side& side, const Use& use);

  [[nodiscard]] bool stores(const Use& use) const;
  [[nodiscard]] bool may_overlap(const std::string& a, const std::string& b) const;
  [[nodiscard]] syntax::NameSet partners_of(const std::string& name) const;
  [[nodiscard]] std::optional<Clash> clash(const Site& a, const Site& b, int depth, bool is_private) const;

  const Forms& forms_;
  dependence::Space space_;
  std::map<dependence::Variable, dependence::Variable> symbols_;  ///< By atom.
  std::vector<Side> sides_;
  std::map<std::string, syntax::NameSet, std::less<>> aliases_;
  syntax::NameSet arrays_;
  syntax::NameSet views_;    ///< Arrays that the nests assign, and so may be parts of any other.
  syntax::NameSet numbers_;  ///< The other names that they assign.
};

}  // namespace plait::nests
