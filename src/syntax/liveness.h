// Which variables may be read before they are next bound.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "syntax/names.h"
#include "syntax/tree.h"

namespace plait::syntax {

struct LivenessSolution;

/// The variables live at one point. A view, valid as long as the `Liveness` that gave it.
class LiveSet {
 public:
  LiveSet(const LivenessSolution& solution, std::uint32_t point) : solution_(&solution), point_(point) {}

  /// A hash lookup and a search in a short vector.
  [[nodiscard]] bool contains(std::string_view name) const;
  [[nodiscard]] NameSet names() const;

 private:
  const LivenessSolution* solution_;
  std::uint32_t point_;
};

/// Liveness of the parameters and locals of one function.
///
/// Ensures: a variable that is not live at a point is never read from there on before it is bound,
///          by the function or by a closure that it calls, whatever raises.
/// Cost:    one control-flow graph and one bit-set fixed point. Keeps no reference to the tree.
class Liveness {
 public:
  /// Requires: `function` is a `FunctionDef`.
  Liveness(const Tree& tree, StmtId function, const Constants& constants = {});

  /// Whether `stmt` belongs to the function itself, and not to a function or class nested in it.
  /// The queries below require this.
  [[nodiscard]] bool covers(StmtId stmt) const;

  /// Live just before `stmt`.
  [[nodiscard]] LiveSet live_in(StmtId stmt) const;

  /// Live where control goes once `stmt` completes; for a jump, at its destination.
  [[nodiscard]] LiveSet live_out(StmtId stmt) const;

  /// Live where `continue` goes in `loop`: before a `while` tests or a `for` takes its next item.
  [[nodiscard]] LiveSet live_at_head(StmtId loop) const;

  /// The arm that an `if` always takes, if its test is one of the constants.
  [[nodiscard]] std::optional<bool> constant_condition(StmtId stmt) const;

 private:
  std::shared_ptr<const LivenessSolution> solution_;
};

/// Names that some path through `block` reads before the block binds them, globals and builtins
/// included. A jump out of the block ends the path.
NameSet exposed_uses(const Tree& tree, std::span<const StmtId> block, const Constants& constants = {});

}  // namespace plait::syntax
