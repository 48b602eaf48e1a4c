// CPython's stack at some step, with expressions in place of values.
//
// The expressions on the stack have not been written into a statement yet. They lie in their order of
// evaluation, so taking operands off the top keeps that order. Only an assignment may disturb it.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "bytecode/draft.h"
#include "bytecode/steps.h"

namespace plait::bytecode {

// Items that stand for something evaluated.

struct Value {
  Expr expr;
  bool is_target = false;  ///< Of an augmented assignment, whose operands CPython keeps for the store.
  bool is_frozen = false;  ///< A constant `frozenset`, as a set display.
};

/// `a < b` of `a < b < c`, standing where `b` does.
struct Chain {
  Expr so_far;
  Edge on_failure;
};

/// The operand of an f-string's field, after `!r` or its like.
struct Converted {
  ExprId value;
  int conversion;
};

/// The result of `+=` or its like, before it is stored.
struct Updated {
  syntax::AugAssign statement;
  bool is_target;
};

/// A code object, or the function made of it, until it turns out to be a lambda, a `def` or a comprehension.
struct Closure {
  const Code* code;
  Position position;
  std::optional<ExprId> defaults;
  std::optional<ExprId> keyword_defaults;
  std::optional<ExprId> annotations;
  Exprs decorators;
};

/// The exception of a failed `assert`.
struct Failure {
  std::optional<ExprId> message;
};

/// A value that the innermost open `Targets` has still to store.
struct Awaited {
  int target;
};

// Items that only take up room.

/// CPython's null, or a word whose content does not matter.
struct Filler {};
struct Iterator {};

/// What a slot held before an inlined comprehension.
struct Saved {
  int slot;
};

/// The result of a comprehension that is still running.
struct Collector {
  Op build;  ///< `BuildList`, `BuildSet`, `BuildDict`, or for a generator expression `Yield`.
  Position position;
};

struct Item {
  std::variant<Value, Chain, Converted, Updated, Closure, Failure, Awaited, Filler, Iterator, Saved,
               Collector>
      content;
  int serial;  ///< Identifies it on all paths. Later items have greater ones.

  template <class Kind>
  Kind* as() {
    return std::get_if<Kind>(&content);
  }

  template <class... Kinds>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Kinds>(content) || ...);
  }

  bool operator==(const Item& other) const { return serial == other.serial; }
};

using Stack = std::vector<Item>;

/// The targets of an assignment, or of an unpacking within one, while the stores are under way.
struct Targets {
  std::optional<ExprId> value;  ///< Of an assignment, each of whose targets gets all of it.
  bool is_of_loop = false;      ///< The value is then the iterable.
  int place = 0;                ///< Of an unpacking, among the targets around it.
  int starred = -1;
  std::vector<std::optional<ExprId>> found;  ///< Absent where CPython drops a store that the next undoes.
  std::vector<int> order;                    ///< In which they have been stored.
};

struct State {
  Stack stack;
  std::vector<Targets> open;  ///< Innermost last.

  /// Whether a statement may start here: within the innermost loop, all that was evaluated has been used.
  /// CPython may store or drop the result of a comprehension before it restores the slots.
  [[nodiscard]] bool is_settled() const {
    auto item = stack.rbegin();
    while (item != stack.rend() && item->is<Filler, Saved>()) ++item;
    return item == stack.rend() || item->is<Iterator>();
  }
};

}  // namespace plait::bytecode
