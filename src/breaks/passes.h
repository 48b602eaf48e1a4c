// Cutting a function that cannot be compiled whole into regions that can, and statements that stay in Python.
//
// Both passes take a `FunctionDef` whose body is the code to be cut, and whose last statement is a `return`
// of the variables that are live after that code. They only decide: the host edits the tree, since CPython
// must compile what is left of it.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "syntax/names.h"
#include "syntax/walk.h"

namespace plait::breaks {

using syntax::ExprId;
using syntax::NameSet;
using syntax::NodeId;
using syntax::StmtId;

/// The variables of the whole function. Any other name is a global.
struct Variables {
  NameSet plain;
  NameSet shared;   ///< Those that other functions can reach, through cells.
  NameSet watched;  ///< The plain ones that may be read whenever the code raises or calls.

  [[nodiscard]] bool contains(std::string_view name) const {
    return plain.contains(name) || shared.contains(name);
  }
};

/// The variables of a function as it was written, which has these free ones.
Variables find_variables(const syntax::Function& function, const NameSet& free);

/// A node that only works in the frame of its own function, such as a `yield` or a call of `locals`.
struct Obstacle {
  NodeId node;
  std::string reason;  ///< Empty if leaving it in Python costs nothing worth reporting.
};

/// The obstacles of a function as it was written.
std::vector<Obstacle> find_obstacles(const syntax::Function& function);

/// A part of an expression that becomes a statement of its own, which assigns it to a new variable.
struct Hoist {
  enum class Place : std::uint8_t {
    Region,  ///< It may be compiled.
    Python,
    /// It fetches a global or a method, which compiled code can neither hold nor change. So it ends no
    /// region: Python does it afterwards.
    Lookup,
  };
  ExprId value{};
  Place place = Place::Region;
  bool is_test = false;  ///< Only its truth matters, which must be asked for once.
};

/// How one statement is taken apart.
struct Isolation {
  StmtId statement{};
  /// In order of evaluation, so inner parts come first. The target of an augmented assignment may be one,
  /// and is then to be stored back. Those of a `while` belong at the top of each trip.
  std::vector<Hoist> hoists;
  bool stays = false;  ///< Whether what remains of it, without any blocks that it has, stays in Python.
};

/// The expression or statement to leave to Python if the compiler refuses `node`. A name costs nothing to
/// evaluate, so it is the use of its value that must go; a callee takes its call along.
NodeId widen_culprit(const syntax::Function& function, NodeId node, const Variables& variables);

/// Separates the culprits from the work around them.
///
/// Ensures: everything is evaluated in its old order, once the hoists are made. A statement with a block in
///          which one stays, stays; so does a `break` or a `continue` of a loop that stays.
std::vector<Isolation> isolate(const syntax::Function& function, const std::set<NodeId>& culprits,
                               const Variables& variables);

/// A run of statements that is compiled as a function. Its sets hold only plain variables.
struct Region {
  syntax::Block statements;
  NameSet reads;              ///< What it takes in.
  NameSet writes;             ///< What it may assign, of that which is live afterwards...
  NameSet overwrites;         ///< ...and of that which is not.
  NameSet spends;             ///< What it reads for the last time.
  NameSet live_after;         ///< For cutting it further...
  NameSet watched;            ///< ...as is this.
  bool must_restart = false;  ///< Whether a handler could see its variables as they are when it raises.
  bool returns = false;
};

/// The longest runs of statements that do not stay, but for those in which nothing is computed.
std::vector<Region> find_regions(const syntax::Function& function, const std::set<StmtId>& staying,
                                 const std::set<StmtId>& lookups, const Variables& variables);

}  // namespace plait::breaks
