#include "syntax/liveness.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_map>
#include <vector>

#include "support/error.h"
#include "syntax/bit_set.h"
#include "syntax/flow_graph.h"
#include "syntax/scopes.h"

namespace plait::syntax {
namespace {

/// Numbers names in the order in which they are met, which keeps the bits of a live set close together.
class Variables {
 public:
  std::uint32_t number(std::string_view name) {
    if (const auto known = find(name)) return *known;
    names_.emplace_back(name);
    return numbers_[names_.back()] = static_cast<std::uint32_t>(names_.size() - 1);
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::string_view name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] NameSet names(const BitSet& set) const {
    NameSet names;
    set.for_each([&](std::uint32_t number) { names.insert(names_[number]); });
    return names;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> numbers_;
};

/// The blocks still to be visited. It sweeps over `order` again and again, so that the number of
/// sweeps follows the depth of the loops and not the length of the code.
class Worklist {
 public:
  explicit Worklist(std::vector<BlockIndex> order) : order_(std::move(order)), rank_(order_.size()) {
    for (std::size_t rank = 0; rank < order_.size(); ++rank) rank_[order_[rank]] = rank;
  }

  void add(BlockIndex block) { pending_.insert(rank_[block]); }

  std::optional<BlockIndex> take() {
    if (pending_.empty()) return std::nullopt;
    auto next = pending_.lower_bound(cursor_);
    if (next == pending_.end()) next = pending_.begin();
    cursor_ = pending_.extract(next).value();
    return order_[cursor_];
  }

 private:
  std::vector<BlockIndex> order_;
  std::vector<std::size_t> rank_;
  std::set<std::size_t> pending_;
  std::size_t cursor_ = 0;
};

class Solver {
 public:
  /// Follows only the names in `tracked`, or every name if it is null.
  Solver(const FlowGraph& graph, const NameSet* tracked, Variables& variables)
      : graph_(graph), tracked_(tracked), variables_(variables) {}

  /// What is live at the start of each block.
  std::vector<BitSet> solve() {
    std::vector<BitSet> released = find_released();
    std::vector<BitSet> live(graph_.blocks.size());
    std::vector<BitSet> bound(graph_.blocks.size());
    for (const BlockIndex block : graph_.order) {
      summarize(graph_.blocks[block], std::move(released[block]), live[block], bound[block]);
    }
    propagate_backwards(live, bound);
    return live;
  }

 private:
  /// For each block, the variables captured by the closures that some path to it has released.
  std::vector<BitSet> find_released() {
    std::vector<BitSet> released(graph_.blocks.size());
    std::vector<bool> reached(graph_.blocks.size());
    Worklist worklist(graph_.order);
    worklist.add(FlowGraph::kEntry);
    while (const auto index = worklist.take()) {
      const BasicBlock& block = graph_.blocks[*index];
      BitSet at_end = released[*index];
      for (const Event& event : block.events) at_end.merge(released_by(event));
      const auto flow_to = [&](BlockIndex next) {
        if (released[next].merge(at_end) || !reached[next]) worklist.add(next);
        reached[next] = true;
      };
      std::ranges::for_each(block.successors, flow_to);
      if (block.handler) flow_to(*block.handler);
    }
    return released;
  }

  /// Finds what `block` reads before binding it, and what it binds.
  void summarize(const BasicBlock& block, BitSet released, BitSet& exposed, BitSet& bound) {
    for (const Event& event : block.events) {
      const BitSet captured = released_by(event);
      exposed.merge(captured, bound);
      released.merge(captured);
      if (event.kind == Event::Kind::Call) exposed.merge(released, bound);
      if (event.name.empty() || !is_tracked(event.name)) continue;
      const std::uint32_t variable = variables_.number(event.name);
      if (event.kind == Event::Kind::Bind) bound.insert(variable);
      if (!bound.contains(variable)) exposed.insert(variable);
    }
  }

  void propagate_backwards(std::vector<BitSet>& live, const std::vector<BitSet>& bound) const {
    struct Edge {
      BlockIndex source;
      bool raises;  ///< May be taken before the source has bound anything.
    };
    std::vector<std::vector<Edge>> edges_into(graph_.blocks.size());
    Worklist worklist({graph_.order.rbegin(), graph_.order.rend()});
    for (const BlockIndex index : graph_.order) {
      const BasicBlock& block = graph_.blocks[index];
      for (const BlockIndex next : block.successors) edges_into[next].push_back({index, false});
      if (block.handler) edges_into[*block.handler].push_back({index, true});
      worklist.add(index);
    }
    const BitSet nothing;
    while (const auto index = worklist.take()) {
      for (const auto [source, raises] : edges_into[*index]) {
        if (live[source].merge(live[*index], raises ? nothing : bound[source])) worklist.add(source);
      }
    }
  }

  /// The variables that closures read because of `event`.
  BitSet released_by(const Event& event) {
    if (event.kind == Event::Kind::Release) return reach({event.captures}, event.hidden);
    if (event.kind != Event::Kind::Read || !graph_.definitions.contains(event.name)) return {};
    if (const auto known = released_by_name_.find(event.name); known != released_by_name_.end()) {
      return known->second;
    }
    return released_by_name_.emplace(event.name, reach(definitions_of(event.name), {})).first->second;
  }

  /// The captures of `closures` other than `hidden`, and those of every `def` that they name in turn.
  BitSet reach(std::vector<const Captures*> closures, std::span<const std::string_view> hidden) {
    BitSet reached;
    const auto add = [&](std::string_view name) {
      if (!is_tracked(name) || std::ranges::find(hidden, name) != hidden.end()) return;
      const std::uint32_t variable = variables_.number(name);
      if (reached.contains(variable)) return;
      reached.insert(variable);
      if (const auto known = released_by_name_.find(name); known != released_by_name_.end()) {
        reached.merge(known->second);
      } else {
        std::ranges::copy(definitions_of(name), std::back_inserter(closures));
      }
    };
    while (!closures.empty()) {
      const Captures& captures = *closures.back();
      closures.pop_back();
      std::ranges::for_each(captures.free, add);
      if (tracked_ == nullptr) std::ranges::for_each(captures.global, add);
      hidden = {};
    }
    return reached;
  }

  [[nodiscard]] std::vector<const Captures*> definitions_of(std::string_view name) const {
    std::vector<const Captures*> found;
    for (auto [entry, end] = graph_.definitions.equal_range(name); entry != end; ++entry) {
      found.push_back(entry->second);
    }
    return found;
  }

  [[nodiscard]] bool is_tracked(std::string_view name) const {
    return tracked_ == nullptr || tracked_->contains(name);
  }

  const FlowGraph& graph_;
  const NameSet* tracked_;
  Variables& variables_;
  std::unordered_map<std::string_view, BitSet> released_by_name_;
};

}  // namespace

struct LivenessSolution {
  /// Indices into `sets`.
  struct Points {
    std::uint32_t before = 0;
    std::uint32_t after = 0;
    std::optional<std::uint32_t> head;
  };

  Variables variables;
  std::vector<BitSet> sets;
  std::unordered_map<StmtId, Points> statements;
  std::unordered_map<StmtId, bool> constant_conditions;

  /// Adds what is live around one copy of a statement.
  void record(const StatementPoints& copy, const std::vector<BitSet>& live) {
    const auto [entry, is_new] = statements.try_emplace(copy.stmt);
    Points& points = entry->second;
    if (is_new) points = {new_set(), new_set(), copy.head ? std::optional(new_set()) : std::nullopt};
    sets[points.before].merge(live[copy.before]);
    sets[points.after].merge(live[copy.after]);
    if (points.head && copy.head) sets[*points.head].merge(live[*copy.head]);
  }

  std::uint32_t new_set() {
    sets.emplace_back();
    return static_cast<std::uint32_t>(sets.size() - 1);
  }

  [[nodiscard]] const Points& points_of(StmtId stmt) const {
    const auto found = statements.find(stmt);
    expect(found != statements.end(), "the statement belongs to another function");
    return found->second;
  }
};

bool LiveSet::contains(std::string_view name) const {
  const auto variable = solution_->variables.find(name);
  return variable && solution_->sets[point_].contains(*variable);
}

NameSet LiveSet::names() const { return solution_->variables.names(solution_->sets[point_]); }

Liveness::Liveness(const Tree& tree, StmtId function, const Constants& constants) {
  ScopeFacts facts = resolve_scopes(tree, function, constants);
  const Block& body = std::get<FunctionDef>(tree[function].node).body;
  const FlowGraph graph = build_flow_graph(tree, body, facts, AtEnd::Return);

  auto solution = std::make_shared<LivenessSolution>();
  const std::vector<BitSet> live = Solver(graph, &facts.locals, solution->variables).solve();
  for (const StatementPoints& copy : graph.statements) solution->record(copy, live);
  solution->constant_conditions = std::move(facts.constant_conditions);
  solution_ = std::move(solution);
}

bool Liveness::covers(StmtId stmt) const { return solution_->statements.contains(stmt); }

LiveSet Liveness::live_in(StmtId stmt) const { return {*solution_, solution_->points_of(stmt).before}; }

LiveSet Liveness::live_out(StmtId stmt) const { return {*solution_, solution_->points_of(stmt).after}; }

LiveSet Liveness::live_at_head(StmtId loop) const {
  const std::optional<std::uint32_t> head = solution_->points_of(loop).head;
  if (!head) internal_error("the statement is no loop");
  return {*solution_, *head};
}

std::optional<bool> Liveness::constant_condition(StmtId stmt) const {
  const auto known = solution_->constant_conditions.find(stmt);
  return known == solution_->constant_conditions.end() ? std::nullopt : std::optional(known->second);
}

NameSet exposed_uses(const Tree& tree, std::span<const StmtId> block, const Constants& constants) {
  const ScopeFacts facts = resolve_scopes(tree, {}, block, constants);
  const FlowGraph graph = build_flow_graph(tree, block, facts, AtEnd::Stop);
  Variables variables;
  const std::vector<BitSet> live = Solver(graph, nullptr, variables).solve();
  return variables.names(live[FlowGraph::kEntry]);
}

}  // namespace plait::syntax
