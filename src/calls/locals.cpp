#include "calls/locals.h"

#include <algorithm>
#include <unordered_map>

#include "syntax/flow_graph.h"

namespace plait::calls {
namespace {

using syntax::BlockIndex;
using syntax::Event;

/// Reaching definitions, one variable at a time. Where several meet, a new node joins them as a phi would,
/// so edges stay linear in number where pairs of a binding and a read would not.
class ReachingDefinitions {
 public:
  ReachingDefinitions(Network& network, syntax::FlowGraph graph)
      : network_(network),
        graph_(std::move(graph)),
        blocks_(graph_.blocks.size()),
        unbound_(network.add_node()) {
    const std::vector<bool> is_reached = link_blocks();
    for (std::size_t rank = 0; rank < graph_.order.size(); ++rank) {
      const BlockIndex block = graph_.order[rank];
      blocks_[block].rank = rank;
      if (!is_reached[block]) continue;
      for (const Event& event : graph_.blocks[block].events) {
        if (!event.name.empty()) events_[event.name].emplace_back(block, &event);
      }
    }
  }

  /// Returns whether a read sees the value that the variable has on entry.
  bool link(std::string_view name, const Locals::Local& local) {
    std::vector<std::pair<BlockIndex, Node>> exposed;
    for (const auto& [index, event] : events_[name]) {
      std::vector<Node>& bindings = blocks_[index].bindings;
      if (event->kind == Event::Kind::Bind) {
        bindings.push_back(local.bindings.at(event->node));
      } else if (bindings.empty()) {
        exposed.emplace_back(index, local.reads.at(event->node));
      } else {
        network_.flow(bindings.back(), local.reads.at(event->node));
      }
    }
    const std::vector<BlockIndex> live = find_live(exposed);
    const bool is_live_on_entry = blocks_[syntax::FlowGraph::kEntry].is_live;
    blocks_[syntax::FlowGraph::kEntry].on_entry = local.parameter.value_or(unbound_);
    join(live);
    for (const auto& [index, read] : exposed) network_.flow(*blocks_[index].on_entry, read);

    for (const auto& [index, event] : events_[name]) blocks_[index].bindings.clear();
    for (const BlockIndex index : live) {
      blocks_[index].is_live = false;
      blocks_[index].on_entry.reset();
    }
    return is_live_on_entry;
  }

 private:
  struct Edge {
    BlockIndex from;
    bool raises;  ///< Leaves `from` at any point, and not only at its end.
  };

  struct Block {
    std::size_t rank = 0;
    std::vector<Edge> edges;  ///< Incoming.

    // Of the present variable.
    std::vector<Node> bindings;
    bool is_live = false;
    std::optional<Node> on_entry;
  };

  /// Notes the edges out of the blocks that can run. Returns which those are.
  std::vector<bool> link_blocks() {
    std::vector<bool> is_reached(blocks_.size());
    std::vector<BlockIndex> pending{syntax::FlowGraph::kEntry};
    is_reached[pending.back()] = true;
    while (!pending.empty()) {
      const BlockIndex from = pending.back();
      pending.pop_back();
      const auto reach = [&](BlockIndex to, bool raises) {
        blocks_[to].edges.push_back({from, raises});
        if (!is_reached[to]) pending.push_back(to);
        is_reached[to] = true;
      };
      for (const BlockIndex to : graph_.blocks[from].successors) reach(to, false);
      if (const auto handler = graph_.blocks[from].handler) reach(*handler, true);
    }
    return is_reached;
  }

  [[nodiscard]] bool passes_entry(Edge edge) const {
    return edge.raises || blocks_[edge.from].bindings.empty();
  }

  /// The blocks from whose start a path leads to one of the reads with no binding on the way, in order.
  std::vector<BlockIndex> find_live(const std::vector<std::pair<BlockIndex, Node>>& exposed) {
    std::vector<BlockIndex> live;
    const auto mark = [&](BlockIndex index) {
      if (!std::exchange(blocks_[index].is_live, true)) live.push_back(index);
    };
    for (const auto& [index, read] : exposed) mark(index);
    for (std::size_t done = 0; done < live.size();) {
      for (const Edge edge : blocks_[live[done++]].edges) {
        if (passes_entry(edge)) mark(edge.from);
      }
    }
    std::ranges::sort(live, {}, [&](BlockIndex index) { return blocks_[index].rank; });
    return live;
  }

  /// Calls `visit` with each node that reaches `block`, or with nothing for one that is not yet known.
  void for_each_source(const Block& block, const auto& visit) const {
    for (const Edge edge : block.edges) {
      const Block& from = blocks_[edge.from];
      if (passes_entry(edge)) visit(from.on_entry);
      if (edge.raises) {
        std::ranges::for_each(from.bindings, visit);
      } else if (!from.bindings.empty()) {
        visit(from.bindings.back());
      }
    }
  }

  void join(const std::vector<BlockIndex>& live) {
    std::vector<const Block*> joins;
    for (const BlockIndex index : live) {
      Block& block = blocks_[index];
      if (index == syntax::FlowGraph::kEntry) continue;
      std::optional<Node> only;
      bool is_join = false;
      for_each_source(block, [&](std::optional<Node> source) {
        is_join = is_join || !source || (only && only != source);
        only = source;
      });
      block.on_entry = is_join ? network_.add_node() : only;
      if (is_join) joins.push_back(&block);
    }
    for (const Block* block : joins) {
      for_each_source(*block, [&](std::optional<Node> source) { network_.flow(*source, *block->on_entry); });
    }
  }

  Network& network_;
  syntax::FlowGraph graph_;
  std::vector<Block> blocks_;
  std::unordered_map<std::string_view, std::vector<std::pair<BlockIndex, const Event*>>> events_;
  Node unbound_;
};

std::vector<Node> bindings_of(const Locals::Local& local) {
  std::vector<Node> nodes;
  if (local.parameter) nodes.push_back(*local.parameter);
  for (const auto& [where, node] : local.bindings) nodes.push_back(node);
  return nodes;
}

Node node_at(Network& network, std::map<syntax::NodeId, Node>& nodes, syntax::NodeId where) {
  const auto [known, is_new] = nodes.try_emplace(where);
  if (is_new) known->second = network.add_node();
  return known->second;
}

}  // namespace

Locals::Locals(Network& network, const syntax::Function& function, int code)
    : network_(network),
      function_(function),
      code_(code),
      facts_(resolve_scopes(function.tree, function.root, {})) {
  for (const std::string& name : facts_.locals) locals_[name];
}

Node Locals::parameter(std::string_view name) { return at(name).parameter.emplace(network_.add_gate()); }

Node Locals::read(std::string_view name, syntax::NodeId where) {
  return node_at(network_, at(name).reads, where);
}

Node Locals::bind(std::string_view name, syntax::NodeId where) {
  return node_at(network_, at(name).bindings, where);
}

Variable Locals::capture(std::string_view name) {
  std::optional<Variable>& captured = at(name).captured;
  if (!captured) captured = {network_.add_node(), network_.add_node(), code_};
  return *captured;
}

std::vector<Node> Locals::bindings() const {
  std::vector<Node> nodes;
  for (const auto& [name, local] : locals_) {
    std::ranges::copy(bindings_of(local), std::back_inserter(nodes));
    if (local.captured) nodes.push_back(local.captured->write);
  }
  return nodes;
}

syntax::NameSet Locals::link() {
  std::optional<ReachingDefinitions> reaching;
  syntax::NameSet unused;
  for (const auto& [name, local] : locals_) {
    const std::vector<Node> bindings = bindings_of(local);
    bool is_read = !local.reads.empty();
    if (bindings.size() == 1) {
      // A read that the only binding does not reach raises, so nothing is lost by ignoring the paths.
      for (const auto& [where, read] : local.reads) network_.flow(bindings.front(), read);
    } else if (is_read) {
      if (!reaching) {
        reaching.emplace(
            network_, build_flow_graph(function_.tree, function_.def().body, facts_, syntax::AtEnd::Return));
      }
      is_read = reaching->link(name, local);
    }
    if (local.captured) {
      for (const Node binding : bindings) network_.flow(binding, local.captured->read);
      network_.flow(local.captured->write, local.captured->read);
      for (const auto& [where, read] : local.reads) network_.flow(local.captured->write, read);
    } else if (local.parameter && !is_read) {
      unused.emplace(name);
    }
  }
  return unused;
}

}  // namespace plait::calls
