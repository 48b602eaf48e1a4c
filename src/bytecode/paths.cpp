// Steps are run in order, each once all that leads to it has been. A node that only evaluates an expression
// is folded into the test before it, by two rules:
//
//   a: ──> b ──> x    `a and b` or `a or b`,      a: ──> b ══> x, y    `b if a else c`, when both
//    └─────┴───> y    when they share an edge      └───> c ══> x, y    sides have the same edges
//
// A node that just leaves a value counts as one whose two edges both keep it. Paths whose stacks still differ
// where they meet go on separately.
#include "bytecode/paths.h"

#include <algorithm>
#include <deque>

#include "bytecode/comprehensions.h"
#include "bytecode/machine.h"

namespace plait::bytecode {
namespace {

using Exit = Segment::Exit;

/// The most paths with different stacks that may run one step.
constexpr std::size_t kMaxPaths = 32;

/// A segment while it is being read. An edge has no successor until its step has been reached.
struct Node : Segment {
  Stack entry;
  State state;  ///< At its end, without what it tests.
  Edges edges;
  int source = kNowhere;  ///< The node before it, if there is only one way in.
  int last_step = kNowhere;
  bool binds = false;  ///< It has a `:=` or a `yield`.
  bool is_folded = false;
};

/// An edge, by its node and its place there.
struct Way {
  int node;
  int side;

  auto operator<=>(const Way&) const = default;
};

class PathFinder {
 public:
  explicit PathFinder(FunctionReader& reader)
      : reader_(reader),
        draft_(reader.draft()),
        steps_(reader.steps()),
        waiting_(steps_.size()),
        heads_(steps_.size(), kNowhere) {
    nodes_.emplace_back().line = steps_.front().position.line;
    if (reader.first_iterable() && reader.code().is_generator) machine(0).push(Collector{Op::Yield});
    set_edges(0, Exit::Goto, {Edge{0}});
  }

  Segments run() {
    for (here_ = 0; here_ < std::ssize(steps_); ++here_) take_step();
    return reachable_segments();
  }

  Expr run_comprehension() {
    for (here_ = 0; here_ < std::ssize(steps_); ++here_) {
      for (const Way way : arrivals()) {
        const bool is_outermost =
            ends_comprehension(way) && find_collector(nodes_[way.node].state.stack) == 0;
        if (is_outermost) return fold_loop(way.node);
      }
      take_step();
    }
    decline("a comprehension without a loop", reader_.code().first_line);
  }

 private:
  // Following paths

  void take_step() {
    for (const Way way : arrivals()) {
      if (ends_comprehension(way)) finish_comprehension(way.node);
    }
    if (const std::vector<Way> ways = arrivals(); ways.size() > 1) {
      for (const Way way : ways) fold(way.node);
    }
    std::vector<std::pair<State, std::vector<Way>>> groups;
    const std::vector<Way> ways = arrivals();
    if (ways.size() == 1 && continues(ways.front())) return execute(ways.front().node);
    for (const Way way : ways) {
      State state = state_on(way);
      auto group =
          std::ranges::find_if(groups, [&](const auto& known) { return known.first.stack == state.stack; });
      if (group == groups.end()) group = groups.emplace(group, std::move(state), std::vector<Way>());
      group->second.push_back(way);
    }
    if (groups.size() > (step().is_loop_head ? 1 : kMaxPaths)) reject(step().position.line);
    for (auto& [state, group] : groups) {
      execute(group.size() == 1 && continues(group.front()) ? group.front().node
                                                            : start(std::move(state), group));
    }
  }

  /// The edges that lead to this step and have not been followed.
  std::vector<Way> arrivals() {
    std::vector<Way>& ways = waiting_[here_];
    std::erase_if(ways, [&](Way way) {
      const Node& node = nodes_[way.node];
      return node.is_folded || node.edges[way.side].step != here_ || node.successors[way.side] != kNowhere;
    });
    std::ranges::sort(ways);
    ways.erase(std::ranges::unique(ways).begin(), ways.end());
    return ways;
  }

  /// Whether this step belongs to the node before it. What a `break` leaps to does not, having no place in
  /// the loop.
  [[nodiscard]] bool continues(Way way) const {
    const Node& node = nodes_[way.node];
    const bool stands_alone = step().is_loop_head || step().op == Op::Iterate || starts_return_of_none();
    const bool leaps = node.last_step + 1 < here_ && node.state.is_settled();
    return node.exit == Exit::Goto && !stands_alone && !leaps;
  }

  [[nodiscard]] bool starts_return_of_none() const {
    return step().returns_none && step().op == Op::LoadNone;
  }

  State state_on(Way way) {
    const Node& node = nodes_[way.node];
    if (node.edges[way.side].keeps) reject(node.line);
    State state = node.state;
    Block none;
    if (node.exit == Exit::Iterate && way.side == 0)
      Machine(reader_, step(), state, none, serial_).await_item(node.operand);
    if (node.exit == Exit::Iterate && way.side == 1 && pops_iterator_) state.stack.pop_back();
    return state;
  }

  int start(State state, const std::vector<Way>& ways) {
    const int index = static_cast<int>(nodes_.size());
    Node& node = nodes_.emplace_back();
    node.line = step().position.line;
    node.offset = step().offset;
    node.returns_none = starts_return_of_none();
    node.entry = state.stack;
    node.state = std::move(state);
    const bool is_entered_once = !step().is_loop_head || step().op == Op::Iterate;
    if (ways.size() == 1 && is_entered_once) node.source = ways.front().node;
    if (step().is_loop_head) heads_[here_] = index;
    for (const Way way : ways) nodes_[way.node].successors[way.side] = index;
    return index;
  }

  void execute(int index) {
    Node& node = nodes_[index];
    const Op op = step().op;
    node.last_step = here_;
    if (op == Op::Branch) return branch(index);
    if (op == Op::Iterate) {
      node.operand = machine(index).start_loop();
      node.entry = node.state.stack;
      pops_iterator_ = step().operand != 0;
      return set_edges(index, Exit::Iterate, step().edges);
    }
    machine(index).run();
    node.binds |= op == Op::Yield || op == Op::YieldFrom || (step().keeps && op <= Op::DeleteGlobal);
    set_edges(index, falls_through(op) ? Exit::Goto : Exit::Leave, {step().edges[0]});
  }

  /// Where it has the choice, the test is true on the side that was written first.
  void branch(int index) {
    Expr test = machine(index).pop_expr();
    Edges edges = step().edges;
    const auto distance = [&](const Edge& edge) { return static_cast<unsigned>(edge.step - here_ - 1); };
    if (!edges[0].keeps && !edges[1].keeps && distance(edges[1]) < distance(edges[0])) {
      test = draft_.negate(std::move(test));
      std::swap(edges[0], edges[1]);
    }
    nodes_[index].operand = draft_.add(std::move(test));
    set_edges(index, Exit::Test, edges);
    fold(index);
  }

  void set_edges(int index, Exit exit, const Edges& edges) {
    Node& node = nodes_[index];
    node.exit = exit;
    node.edges = edges;
    node.successors = {kNowhere, kNowhere};
    for (int side = 0; side < 2; ++side) {
      if (edges[side].step != kNowhere) waiting_[edges[side].step].push_back({index, side});
    }
  }

  // Folding expressions

  /// The edges of a node that does nothing but evaluate one expression after a test.
  [[nodiscard]] std::optional<Edges> edges_as_operand(int index) const {
    if (index == kNowhere) return std::nullopt;
    const Node& node = nodes_[index];
    const Stack& stack = node.state.stack;
    if (node.is_folded || node.source == kNowhere || nodes_[node.source].exit != Exit::Test ||
        !node.statements.empty() || node.successors != std::array{kNowhere, kNowhere}) {
      return std::nullopt;
    }
    if (node.exit == Exit::Test && stack == node.entry) return node.edges;
    if (node.exit != Exit::Goto || stack.size() != node.entry.size() + 1 ||
        !stack.back().is<Value, Closure>() ||
        !std::equal(node.entry.begin(), node.entry.end(), stack.begin())) {
      return std::nullopt;
    }
    const Edge kept{node.edges[0].step, true};
    return Edges{kept, kept};
  }

  /// Folds a node into the test before it, and that into the one before, as far as they go.
  void fold(int index) {
    while (const std::optional<Edges> edges = edges_as_operand(index)) {
      const int source = nodes_[index].source;
      Node& first = nodes_[source];
      const int side = first.successors[0] == index ? 0 : 1;
      const Edge other = first.edges[1 - side];
      const bool is_value = nodes_[index].exit == Exit::Goto;
      Expr test = draft_[first.operand];
      if (const int sibling = first.successors[1 - side]; edges_as_operand(sibling) == edges) {
        const ExprId body = draft_.add(take_operand(first.successors[0]));
        const ExprId orelse = draft_.add(take_operand(first.successors[1]));
        test = {syntax::IfExp{first.operand, body, orelse}, draft_[body].position};
      } else if (sibling == kNowhere && std::ranges::count(*edges, other) != 0 && !is_better_nested(index)) {
        // A value that is kept must be the one that was tested.
        const bool is_and = other.keeps ? side == 0 : other == (*edges)[1];
        if (other != (*edges)[is_and ? 1 : 0]) return;
        if (is_and != (side == 0)) test = draft_.negate(std::move(test));
        const auto op = is_and ? syntax::BoolOperator::And : syntax::BoolOperator::Or;
        test = draft_.connect(op, std::move(test), take_operand(index));
      } else {
        return;
      }
      if (is_value) {
        machine(source).push(Value{std::move(test)});
        set_edges(source, Exit::Goto, {Edge{(*edges)[0].step}});
      } else {
        first.operand = draft_.add(std::move(test));
        set_edges(source, Exit::Test, *edges);
      }
      index = source;
    }
  }

  Expr take_operand(int index) {
    Node& node = nodes_[index];
    node.is_folded = true;
    nodes_[node.source].binds |= node.binds;
    return node.exit == Exit::Test ? draft_[node.operand] : machine(index).pop_expr();
  }

  /// The front end takes no `:=` or `yield` after an `and`, so a test with one on a later line stays an `if`.
  [[nodiscard]] bool is_better_nested(int index) const {
    const Node& node = nodes_[index];
    return node.binds && node.exit == Exit::Test && node.state.is_settled() && !node.edges[0].keeps &&
           !node.edges[1].keeps && node.line > draft_[nodes_[node.source].operand].position.line;
  }

  // Comprehensions

  /// The place of the collector below the iterator of a loop, if there is one.
  [[nodiscard]] static std::optional<std::size_t> find_collector(const Stack& stack) {
    const std::size_t depth = stack.back().is<Filler>() ? 3 : 2;
    if (stack.size() < depth || !stack[stack.size() - depth].is<Collector>()) return std::nullopt;
    return stack.size() - depth;
  }

  [[nodiscard]] bool ends_comprehension(Way way) const {
    const Node& node = nodes_[way.node];
    return node.exit == Exit::Iterate && way.side == 1 && find_collector(node.state.stack);
  }

  Expr fold_loop(int head) {
    Stack& stack = nodes_[head].state.stack;
    return fold_comprehension(draft_, *stack[*find_collector(stack)].as<Collector>(), head,
                              [&](int index) { return segment_at(index); });
  }

  /// The node before the loop carries on from here, with the result in the collector's place.
  void finish_comprehension(int head) {
    Node& loop = nodes_[head];
    if (loop.source == kNowhere || nodes_[loop.source].exit != Exit::Goto) reject(loop.line);
    Expr result = fold_loop(head);
    const std::size_t place = *find_collector(loop.state.stack);
    check_scope(result, loop, place);
    State& state = nodes_[loop.source].state = state_on({head, 1});
    state.stack[place] = {Value{std::move(result)}, ++serial_};
    loop.is_folded = true;
    nodes_[loop.source].last_step = here_ - 1;
    set_edges(loop.source, Exit::Goto, {Edge{here_}});
  }

  /// In the tree, a comprehension hides exactly its targets. So CPython must have saved all of those, and the
  /// loop must take in no other variable that was saved.
  void check_scope(const Expr& comprehension, const Node& loop, std::size_t collector) const {
    syntax::NameSet saved;
    for (std::size_t k = collector; k > 0 && loop.state.stack[k - 1].is<Saved>(); --k) {
      saved.insert(reader_.code().bytecode.slots[std::get<Saved>(loop.state.stack[k - 1].content).slot]);
    }
    for (const std::string& target : draft_.variables_of(comprehension)) {
      if (saved.erase(target) == 0) decline("a comprehension whose variable outlives it", loop.line);
    }
    if (saved.empty()) return;
    for (const std::string& name : reader_.names().used_names(loop.offset).reads) {
      if (saved.contains(name)) decline("a comprehension that reads a variable which it hides", loop.line);
    }
  }

  // The result

  /// Follows its edges back to the heads of loops, to which they must bring the stack that those began with.
  Segment segment_at(int index) {
    if (index == kNowhere) reject(step().position.line);
    Node& node = nodes_[index];
    for (int side = 0; side < 2; ++side) {
      if (node.edges[side].step == kNowhere || node.successors[side] != kNowhere) continue;
      const int head = heads_[node.edges[side].step];
      if (head != kNowhere && state_on({index, side}).stack != nodes_[head].entry) reject(node.line);
      node.successors[side] = head;
    }
    return node;  // NOLINT(cppcoreguidelines-slicing)
  }

  Segments reachable_segments() {
    std::vector<int> places(nodes_.size(), kNowhere);
    std::vector<bool> is_reached(nodes_.size());
    is_reached[0] = true;
    Segments segments;
    for (int index = 0; index < std::ssize(nodes_); ++index) {
      if (!is_reached[index]) continue;
      places[index] = static_cast<int>(segments.size());
      const Segment& segment = segments.emplace_back(segment_at(index));
      const bool enters_loop =
          segment.exit == Exit::Goto && nodes_[segment.successors[0]].exit == Exit::Iterate;
      if (!enters_loop && !nodes_[index].state.is_settled()) reject(segment.line);
      for (const int successor : segment.successors) {
        if (successor != kNowhere) is_reached[successor] = true;
      }
    }
    for (Segment& segment : segments) {
      for (int& successor : segment.successors) {
        if (successor != kNowhere) successor = places[successor];
      }
    }
    return segments;
  }

  [[noreturn]] static void reject(int line) {
    decline("a match statement, or another branch that leaves values on the stack", line);
  }

  [[nodiscard]] const Step& step() const { return steps_[here_]; }
  Machine machine(int index) {
    return {reader_, step(), nodes_[index].state, nodes_[index].statements, serial_};
  }

  FunctionReader& reader_;
  Draft& draft_;
  const Steps& steps_;
  std::deque<Node> nodes_;
  std::vector<std::vector<Way>> waiting_;  ///< For each step. Some have since been folded or followed.
  std::vector<int> heads_;                 ///< The node at each step that is the head of a loop.
  int here_ = 0;
  int serial_ = 0;
  bool pops_iterator_ = false;  ///< Whether a loop that runs out drops its iterator by itself.
};

}  // namespace

Segments find_paths(FunctionReader& reader) { return PathFinder(reader).run(); }

Expr find_comprehension(FunctionReader& reader) { return PathFinder(reader).run_comprehension(); }

}  // namespace plait::bytecode
