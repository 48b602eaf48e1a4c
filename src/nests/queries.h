// What `plait.analysis.loops` asks. Nothing recurses, and no answer costs more for a longer loop.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "nests/accesses.h"
#include "nests/variables.h"

namespace plait::nests {

enum class Kind : std::uint8_t { Flow, Anti, Output };

struct Dependence {
  std::string name;  ///< As the first nest has it.
  Kind kind{};
  /// At each depth to which both nests are perfect: the second's iteration number minus the first's.
  std::vector<std::optional<std::int64_t>> distance;

  auto operator<=>(const Dependence&) const = default;
};

/// Why the answer is no. The first that applies is given.
enum class Obstacle : std::uint8_t { Shape, Control, Effect, Dependence };

struct Verdict {
  std::optional<Obstacle> obstacle;
  NamePairs assumes_disjoint;  ///< Empty if there is an obstacle.
};

struct Merging {
  Verdict verdict;
  int depth = 0;
  Sharing sharing;
};

struct Parallelism {
  Verdict verdict;
  std::map<std::string, Reduction> reductions;
};

/// Two nests, of which the second directly follows the first.
using Pair = std::span<const Nest, 2>;

// These add nodes to the tree, to ask `exposed_uses` about.

/// Each distinct dependence once, by name and then in source order.
std::vector<Dependence> dependences(syntax::Tree& tree, Pair nests, const NamePairs& aliases);

/// Whether the nests can share their outer `depth` loops, which is positive. By default they must have the
/// same shape, and share as many as both are perfect to.
Merging plan_merge(syntax::Tree& tree, Pair nests, std::optional<int> depth, const NamePairs& aliases);

/// Whether the iterations of the outermost loop may run in any order.
Parallelism find_parallelism(syntax::Tree& tree, const Nest& nest, const NamePairs& aliases);

}  // namespace plait::nests
