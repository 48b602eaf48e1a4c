// A `for` statement over `range`, reduced to its loops and to what it does with each name.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "syntax/names.h"
#include "syntax/tree.h"

namespace plait::nests {

/// Stands for the loop around what is outside all loops.
inline constexpr int kNoLoop = -1;

struct Loop {
  syntax::StmtId node{};
  std::string variable;
  std::optional<syntax::ExprId> start;
  syntax::ExprId stop{};
  std::optional<syntax::ExprId> step;

  int parent = kNoLoop;
  int level = 0;
  std::vector<int> children;
  bool guarded = false;  ///< Its parent's body may pass it by.
  bool rebound = false;  ///< Its body may bind its variable.
};

enum class Action : std::uint8_t {
  Look,    ///< Uses the variable but no element, as `len(p)` does.
  Read,    ///< Uses the variable and its elements.
  Store,   ///< Uses the variable and changes its elements.
  Update,  ///< `v += …`, which binds a number anew or changes an array.
  Bind,
  Count,  ///< Binds it as the variable of a loop.
};

enum class Reduction : std::uint8_t { Sum, Product, Minimum, Maximum };

struct Use {
  std::string name;
  Action action{};
  /// The subscripts in each pair of brackets that follow the name directly.
  std::vector<syntax::Exprs> brackets;
  int loop = kNoLoop;      ///< The innermost around it. A loop is around its variable but not its bounds.
  bool in_bounds = false;  ///< Of a loop directly within `loop`.
  bool conditional = false;
  std::optional<Reduction> reduction;  ///< If it is the `s` on either side of `s = s + …`, or the like.

  [[nodiscard]] bool binds() const { return action >= Action::Update; }
};

/// How many inputs each of NumPy's ufuncs takes. A further argument is its `out`.
using Ufuncs = std::map<std::string, std::size_t, std::less<>>;

struct Nest {
  std::vector<Loop> loops;  ///< In source order, so the outermost is first.
  std::vector<Use> uses;
  /// For each `Name` that is the variable of a loop around it, that loop.
  std::unordered_map<syntax::ExprId, int> counters;

  syntax::NameSet arrays;   ///< The names of which an item or an attribute is taken.
  syntax::NameSet callees;  ///< The builtins and modules that calls are taken to be pure by.
  bool has_jumps = false;
  bool has_effects = false;

  /// How many loops from the outermost on hold nothing but the next, the last included.
  int perfect_depth = 1;

  /// How many loops are around a use.
  [[nodiscard]] int depth_of(const Use& use) const {
    return use.loop == kNoLoop ? 0 : loops[use.loop].level + 1;
  }
  /// A loop and those around it, outermost first.
  [[nodiscard]] std::vector<int> path_to(int loop) const;
};

/// Whether an attribute of an array, such as `shape`, is independent of its elements.
bool is_metadata(std::string_view attribute);

/// Requires: `root` is a `For`.
/// Throws:   `std::invalid_argument` if it, or a loop in it, is not a plain name over `range(…)`.
Nest read_nest(const syntax::Tree& tree, syntax::StmtId root, const Ufuncs& ufuncs);

}  // namespace plait::nests
