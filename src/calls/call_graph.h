// Which functions a call can reach. This is all that other stages need to include.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_set>
#include <vector>

#include "calls/arguments.h"
#include "calls/world.h"
#include "syntax/codes.h"
#include "syntax/names.h"

namespace plait::calls {

class Solver;

/// One way in which a callee arrives at a site.
struct Closure {
  int code = 0;
  std::vector<const Argument*> bound;  ///< By `functools.partial`, innermost first.
  /// What chiefly feeds each parameter; null for a default or an empty `*` or `**`. Absent if the signature
  /// cannot take the arguments.
  std::optional<std::vector<const Argument*>> sources;
};

/// The least fixed point of value flow from one function, with one summary of each function for all of its
/// callers. Functions are named by their numbers in `Codes`.
///
/// Ensures: while the variables that it read from the `World` keep their values, a complete site calls only
///          its callees and its external callables.
/// Cost:    cubic at worst, and near linear on ordinary code. Nothing recurses.
///
/// Lists of functions have the root first, and then go by file and position; sites go by their function.
class CallGraph {
 public:
  /// `arguments` has one object for each parameter of `root`; without it they are unknown. `codes` and
  /// `world` must outlive the graph. Throws `syntax::NoDefinition` if the root has none.
  CallGraph(syntax::Codes& codes, World& world, Object root,
            std::optional<std::span<const Object>> arguments = std::nullopt);
  ~CallGraph();

  /// Adds a call that only types revealed, such as a method, a property or an operator, and solves on.
  /// Changes nothing if the graph has the call already, so every call may be reported.
  ///
  /// `expr` is any expression of `caller`; it becomes an incomplete site if it is none. If the callee was
  /// external there, it is now followed and gets its arguments. Otherwise its parameters and cells are
  /// unknown. Throws `syntax::NoDefinition` if either function has none.
  void connect(int caller, syntax::ExprId expr, int callee);

  // Functions. One that is not reached has no sites, no callers and no parameters known to be unused.

  [[nodiscard]] std::vector<int> functions() const;
  [[nodiscard]] bool reaches(int code) const;
  /// In source order, and then those that `connect` added.
  [[nodiscard]] std::span<const SiteId> sites(int code) const;
  [[nodiscard]] std::vector<SiteId> callers(int callee) const;
  [[nodiscard]] bool escapes(int code) const;
  [[nodiscard]] syntax::NameSet unused_parameters(int code) const;
  [[nodiscard]] bool is_recursive(int code) const { return cycles().members.contains(code); }
  [[nodiscard]] const std::vector<std::vector<int>>& recursive_groups() const { return cycles().groups; }

  // Sites: calls, and the decorators of nested definitions.

  [[nodiscard]] std::optional<SiteId> site_at(int code, syntax::ExprId expr) const;
  [[nodiscard]] int code(SiteId site) const;
  [[nodiscard]] syntax::ExprId expr(SiteId site) const;
  [[nodiscard]] syntax::Position position(SiteId site) const;
  [[nodiscard]] std::vector<int> callees(SiteId site) const;
  [[nodiscard]] std::vector<Object> external(SiteId site) const;
  [[nodiscard]] std::vector<Closure> closures(SiteId site) const;
  /// False if some value of unknown origin may be called there.
  [[nodiscard]] bool is_complete(SiteId site) const;

  /// Some callee arrives through a parameter, or as the result of a followed function.
  [[nodiscard]] bool has_indirect_calls() const;
  /// Some callee carries values that were bound in a function other than the one that calls it.
  [[nodiscard]] bool has_closures() const;

 private:
  struct Cycles {
    std::vector<std::vector<int>> groups;
    std::unordered_set<int> members;
  };

  [[nodiscard]] bool comes_before(int code, int other) const;
  [[nodiscard]] const Cycles& cycles() const;

  std::unique_ptr<Solver> solver_;
  int root_;
  mutable std::optional<Cycles> cycles_;  ///< Found when first asked for, and again after a new call.
};

}  // namespace plait::calls
