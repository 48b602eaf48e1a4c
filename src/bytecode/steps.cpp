#include "bytecode/steps.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "support/error.h"

namespace plait::bytecode {
namespace {

using enum Op;

/// Makes one step for each reachable instruction that does something, in the same place as that has.
class Threader {
 public:
  Threader(const Instructions& instructions, const Code& code) : instructions_(instructions), code_(code) {}

  [[nodiscard]] int entry() const { return follow({0}).step; }

  [[nodiscard]] Steps run() const {
    Steps steps(instructions_.size());
    std::vector<bool> is_made(steps.size());
    for (std::vector<int> pending{entry()}; !pending.empty();) {
      const int index = pending.back();
      pending.pop_back();
      if (index == kNowhere || is_made[index]) continue;
      is_made[index] = true;
      steps[index] = make_step(index);
      for (const Edge& edge : steps[index].edges) pending.push_back(edge.step);
    }
    return steps;
  }

 private:
  [[nodiscard]] Step make_step(int index) const {
    const Instruction& instruction = instructions_[index];
    const Span& span = code_.span_at(instruction.offset);
    Step step{instruction.op, instruction.operand, instruction.keeps, instruction.offset, span.start};
    if (step.op == JumpIfTrue || step.op == JumpIfFalse) {
      step.op = Branch;
      step.edges = {follow(outcome(index, true), true), follow(outcome(index, false), false)};
    } else if (step.op == Jump) {
      step.op = Nop;
      step.edges[0] = is_guarded_continue(index) ? follow({instruction.target}) : Edge{index};
    } else if (falls_through(step.op)) {
      step.edges[0] = follow({index + 1});
      if (instruction.target != kNowhere) step.edges[1] = follow({instruction.target, step.keeps});
    }
    return step;
  }

  [[nodiscard]] Edge outcome(int branch, bool truth) const {
    const Instruction& jump = instructions_[branch];
    return {truth == (jump.op == JumpIfTrue) ? jump.target : branch + 1, jump.keeps};
  }

  /// Whether a jump is the `continue` of `if test: continue`, which is all that tells that from `if not
  /// test:`. The jumps that CPython adds have the place of a test, or an earlier one.
  [[nodiscard]] bool is_guarded_continue(int jump) const {
    if (jump == 0 || instructions_[jump].target > jump) return false;
    const Instruction& before = instructions_[jump - 1];
    const syntax::Position start = code_.span_at(instructions_[jump].offset).start;
    const syntax::Position test = code_.span_at(before.offset).start;
    return (before.op == JumpIfTrue || before.op == JumpIfFalse) &&
           std::tie(start.line, start.column) > std::tie(test.line, test.column);
  }

  /// Passes over jumps. If the edge keeps a value, whose `truth` is known, it also passes over what would
  /// test that again or drop it. Only in a loop of nothing but jumps does it stop at one.
  [[nodiscard]] Edge follow(Edge edge, bool truth = false) const {
    for (std::size_t passed = 0; passed <= instructions_.size(); ++passed) {
      if (edge.step >= std::ssize(instructions_)) throw BadBytecode("malformed bytecode: it has no end");
      const Instruction& next = instructions_[edge.step];
      if (next.op == Jump && !is_guarded_continue(edge.step)) {
        edge.step = next.target;
      } else if (edge.keeps && next.op == Pop) {
        edge = {edge.step + 1};
      } else if (edge.keeps && (next.op == JumpIfTrue || next.op == JumpIfFalse)) {
        edge = outcome(edge.step, truth);
      } else {
        break;
      }
    }
    return edge;
  }

  const Instructions& instructions_;
  const Code& code_;
};

/// Marks each `return None`, except on a line where a conditional expression may be what returns it.
void mark_returns_of_none(Steps& steps) {
  const auto returns_from = [&](const Edge& edge) {
    return edge.step != kNowhere && steps[edge.step].op == Return;
  };
  std::set<int> valued_lines;
  for (const Step& step : steps) {
    for (const Edge& edge : step.edges) {
      if (returns_from(edge) && step.op != LoadNone) valued_lines.insert(steps[edge.step].position.line);
    }
  }
  for (Step& step : steps) {
    if (step.op != LoadNone || !returns_from(step.edges[0])) continue;
    Step& exit = steps[step.edges[0].step];
    step.returns_none = exit.returns_none = !valued_lines.contains(exit.position.line);
  }
}

/// For each step, as much of its place in the source as all copies of it are sure to have in common.
std::vector<std::array<int, 4>> find_origins(const Steps& steps, const Code& code) {
  const auto exactly = [&](const Step& step) {
    const auto [start, end] = code.span_at(step.offset);
    return std::array{start.line, start.column, end.line, end.column};
  };
  // The second half of a fused instruction has the columns of the first.
  const auto may_be_fused = [](const Step& step) { return step.op == LoadLocal || step.op == StoreLocal; };
  std::vector<std::array<int, 4>> origins;
  for (const Step& step : steps) {
    origins.push_back(step.returns_none || step.op == PushNull  ? std::array<int, 4>{}
                      : may_be_fused(step) || step.op == Return ? std::array<int, 4>{step.position.line}
                                                                : exactly(step));
  }
  // But the two sides of `x if c else x` must stay two.
  for (const Step& step : steps) {
    const auto [first, second] = std::pair(step.edges[0].step, step.edges[1].step);
    if (step.op != Branch || !may_be_fused(steps[first]) || !may_be_fused(steps[second])) continue;
    if (steps[first].operand != steps[second].operand ||
        steps[first].position.line != steps[second].position.line)
      continue;
    origins[first] = exactly(steps[first]);
    origins[second] = exactly(steps[second]);
  }
  return origins;
}

/// Gives each step the number of the first with the same origin that does the same from there on. Joining
/// such steps is right whatever their origins; those only keep apart what was written twice.
std::vector<int> find_copies(const Steps& steps, const Code& code) {
  std::vector<int> first(steps.size());
  std::set<int> ambiguous;
  const auto partition = [&](const auto& indices, const auto& key_of) {
    std::map<decltype(key_of(0)), int> firsts;
    std::vector<std::pair<int, int>> found;
    for (const int index : indices)
      found.emplace_back(index, firsts.try_emplace(key_of(index), index).first->second);
    ambiguous.clear();
    bool changed = false;
    for (const auto& [index, original] : found) {
      if (original != index) ambiguous.insert({index, original});
      changed |= std::exchange(first[index], original) != original;
    }
    return changed;
  };

  std::vector<int> reachable;
  for (int index = 0; index < std::ssize(steps); ++index) {
    if (steps[index].op != Nop || steps[index].edges[0].step != kNowhere) reachable.push_back(index);
  }
  const std::vector<std::array<int, 4>> origins = find_origins(steps, code);
  partition(reachable, [&](int index) {
    const Step& step = steps[index];
    return std::tuple(step.op, step.operand, step.keeps, origins[index], step.edges[0].keeps,
                      step.edges[1].keeps);
  });
  const auto behaviour = [&](int index) {
    const auto after = [&](const Edge& edge) { return edge.step == kNowhere ? kNowhere : first[edge.step]; };
    return std::array{first[index], after(steps[index].edges[0]), after(steps[index].edges[1])};
  };
  while (partition(std::set(ambiguous), behaviour)) {
  }
  return first;
}

/// How many edges come into each step from `entry`, apart from those that close a loop, whose heads it marks.
std::vector<int> count_forward_edges(Steps& steps, int entry) {
  enum class Visit : std::uint8_t { None, Open, Closed };
  std::vector<Visit> visits(steps.size());
  std::vector<int> counts(steps.size());
  std::vector<std::pair<int, int>> path{{entry, 0}};
  visits[entry] = Visit::Open;
  while (!path.empty()) {
    const auto [index, edge] = path.back();
    ++path.back().second;
    const int next = edge < 2 ? steps[index].edges[edge].step : kNowhere;
    if (next == kNowhere) {
      visits[index] = Visit::Closed;
      path.pop_back();
    } else if (visits[next] == Visit::Open) {
      steps[next].is_loop_head = true;
    } else {
      ++counts[next];
      if (visits[next] == Visit::None) path.emplace_back(next, 0);
      visits[next] = std::max(visits[next], Visit::Open);
    }
  }
  return counts;
}

Steps sort_topologically(Steps steps, int entry) {
  std::vector<int> waits_for = count_forward_edges(steps, entry);
  std::vector<int> places(steps.size(), kNowhere);
  Steps sorted;
  for (std::set<std::pair<bool, int>> ready{{false, entry}}; !ready.empty();) {
    const int index = ready.extract(ready.begin()).value().second;
    places[index] = static_cast<int>(sorted.size());
    for (const Edge& edge : sorted.emplace_back(steps[index]).edges) {
      if (edge.step == kNowhere || places[edge.step] != kNowhere) continue;
      if (--waits_for[edge.step] == 0) ready.emplace(steps[edge.step].returns_none, edge.step);
    }
  }
  for (Step& step : sorted) {
    for (Edge& edge : step.edges) {
      if (edge.step != kNowhere) edge.step = places[edge.step];
    }
  }
  return sorted;
}

}  // namespace

Steps find_steps(const Instructions& instructions, const Code& code) {
  const Threader threader(instructions, code);
  Steps steps = threader.run();
  mark_returns_of_none(steps);
  const std::vector<int> first = find_copies(steps, code);
  for (Step& step : steps) {
    for (Edge& edge : step.edges) {
      if (edge.step != kNowhere) edge.step = first[edge.step];
    }
  }
  return sort_topologically(std::move(steps), first[threader.entry()]);
}

Edge on_false(const Steps& steps, int step) {
  if (steps[step].op == Branch) return steps[step].edges[1];
  return steps[step].op == Pop ? steps[step].edges[0] : Edge{step, true};
}

}  // namespace plait::bytecode
