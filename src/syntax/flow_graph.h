// The control-flow graph of one scope, reduced to what happens to its variables.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "syntax/scopes.h"
#include "syntax/tree.h"

namespace plait::syntax {

using BlockIndex = std::uint32_t;

struct Event {
  enum class Kind : std::uint8_t {
    Read,
    Bind,
    Release,  ///< A closure becomes callable, and reads its captures.
    Call,     ///< Other code may run, and with it any closure released so far.
  };

  Kind kind = Kind::Call;
  std::string_view name;  ///< Of a read or a binding.
  /// Of a read or a binding: the `Name`, or else the pattern or the statement that holds the name.
  NodeId node;
  const Captures* captures = nullptr;  ///< Of a release.
  /// Of a release: the captures that belong to a comprehension around the closure.
  std::vector<std::string_view> hidden;
};

struct BasicBlock {
  std::vector<Event> events;
  std::vector<BlockIndex> successors;
  std::optional<BlockIndex> handler;  ///< Reached from any point of the block that raises.
};

/// The blocks at whose starts a statement begins and ends.
struct StatementPoints {
  StmtId stmt{};
  BlockIndex before = 0;
  BlockIndex after = 0;            ///< For a jump, its destination.
  std::optional<BlockIndex> head;  ///< Of a loop.
};

/// Refers to the tree and the facts that it was built from.
struct FlowGraph {
  static constexpr BlockIndex kEntry = 0;

  std::vector<BasicBlock> blocks;
  std::vector<BlockIndex> order;  ///< Every block, in the order of the source.

  /// A statement in a `finally` is listed once for each copy of that clause.
  std::vector<StatementPoints> statements;

  /// The captures of the undecorated `def`s of each name. Reading the name releases them.
  std::unordered_multimap<std::string_view, const Captures*> definitions;
};

enum class AtEnd : std::uint8_t { Stop, Return };

/// Builds the graph of `body`, whose scope has these `facts`.
///
/// Ensures: every path that an execution can take is in the graph, and its size is linear in `body`.
///          A `finally` is copied for each way out through it, so that the ways stay apart, except
///          deep inside other such copies.
FlowGraph build_flow_graph(const Tree& tree, std::span<const StmtId> body, const ScopeFacts& facts,
                           AtEnd at_end);

}  // namespace plait::syntax
