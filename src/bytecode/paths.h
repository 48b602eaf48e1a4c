// Runs the machine along every path through a function, and folds the branches that lie within expressions.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "bytecode/function_reader.h"

namespace plait::bytecode {

/// Simple statements, and then a choice of where to go.
struct Segment {
  enum class Exit : std::uint8_t {
    Goto,     ///< To the first successor.
    Test,     ///< To the first if `operand` is true, and else to the second.
    Iterate,  ///< To the first, which starts with `target = operand`, with each item; then to the second.
    Leave,    ///< The last statement returns or raises.
  };

  Block statements;
  Exit exit = Exit::Goto;
  ExprId operand{};
  std::array<int, 2> successors{kNowhere, kNowhere};
  int offset = 0;  ///< Of its first instruction.
  int line = 0;
  bool returns_none = false;  ///< That is all it does.
};

/// The first is the entry. Successors come later, except where they close a loop.
using Segments = std::vector<Segment>;

/// Ensures: `and`, `or`, conditional expressions and comprehensions are expressions, so that between segments
///          nothing is on the stack but the iterators of loops. Every segment is reachable.
Segments find_paths(FunctionReader& reader);

/// The same for the code of a comprehension, all of which is one expression.
Expr find_comprehension(FunctionReader& reader);

}  // namespace plait::bytecode
