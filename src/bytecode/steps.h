// Instructions as a graph, from which CPython's choices of layout are gone.
#pragma once

#include <array>
#include <vector>

#include "bytecode/decode.h"

namespace plait::bytecode {

struct Edge {
  int step = kNowhere;
  bool keeps = false;  ///< What was tested stays on the stack, as the value of an `and` or an `or`.

  bool operator==(const Edge&) const = default;
};

/// Where control goes: next, or if the test holds, or with another item; and where it goes otherwise.
using Edges = std::array<Edge, 2>;

struct Step {
  Op op = Op::Nop;
  int operand = 0;
  bool keeps = false;  ///< As in `Instruction`.
  int offset = 0;
  syntax::Position position;
  Edges edges;
  bool is_loop_head = false;  ///< An edge comes back to it.
  bool returns_none = false;  ///< It starts the one `return None` that all paths share.
};

using Steps = std::vector<Step>;

/// The reachable steps of a function, the first of which is its entry.
///
/// Requires: idioms have been recognised.
/// Ensures:  there is no `Jump`, and every conditional jump is a `Branch`. What CPython has copied, which is
///           the test of a `while` and short runs that end the function, is there once. Edges go forwards,
///           except to loop heads; apart from that the order is that of the source.
Steps find_steps(const Instructions& instructions, const Code& code);

/// Where control goes from `step` if the value on top of the stack is known to be false.
Edge on_false(const Steps& steps, int step);

}  // namespace plait::bytecode
