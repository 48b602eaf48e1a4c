// Sets of values that grow along edges until nothing changes.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <queue>
#include <vector>

#include "syntax/bit_set.h"

namespace plait::calls {

/// A place that holds values: a definition of a variable, the result of an expression, an element.
enum class Node : std::uint32_t {};

/// Names an entry of the `Heap`.
enum class ThingId : std::uint32_t {};

struct Value {
  ThingId thing{};
  bool is_indirect = false;  ///< It has passed a gate.
};

/// Nodes, edges and values may be added in any order, also by a watcher while solving.
///
/// Cost: a value crosses each edge at most twice, once direct and once indirect, and does so together with
///       the others that are new at that node. Older nodes go first, which on code is mostly with the flow.
class Network {
 public:
  Node add_node() { return add_point({}); }

  /// A node whose values all become indirect.
  Node add_gate() { return add_point({.is_gate = true}); }

  /// A node that calls `action` with each value that it gains. Only `solve` calls actions, so none nest.
  Node add_watcher(std::function<void(Value)> action) { return add_point({.action = std::move(action)}); }

  void add(Node node, Value value);

  /// Whatever `from` holds, now or later, `to` holds too.
  void flow(Node from, Node to);

  void watch(Node node, std::function<void(Value)> action) { flow(node, add_watcher(std::move(action))); }

  void solve();

 private:
  struct Point {
    syntax::BitSet values;   ///< Already passed on.
    syntax::BitSet pending;  ///< Not yet.
    std::vector<Node> successors;
    std::function<void(Value)> action;
    bool is_gate = false;
    bool is_queued = false;
  };

  Node add_point(Point point);
  Point& at(Node node) { return points_[static_cast<std::size_t>(node)]; }
  void deliver(const syntax::BitSet& values, Node node);

  std::deque<Point> points_;  ///< A deque, since actions add nodes.
  std::priority_queue<Node, std::vector<Node>, std::greater<>> queue_;
};

}  // namespace plait::calls
