#include "bytecode/outline.h"

#include <algorithm>
#include <iterator>

namespace plait::bytecode {

using Exit = Segment::Exit;

Outline::Outline(Segments segments) : segments_(std::move(segments)), facts_(segments_.size()) {
  bypass_empty_segments();
  find_dominators();
}

/// Such as the one that drops an iterator for `break`.
void Outline::bypass_empty_segments() {
  std::set<int> heads;
  for (int index = 0; index < std::ssize(segments_); ++index) {
    for (const int successor : segments_[index].successors) {
      if (successor != kNowhere && successor <= index) heads.insert(successor);
    }
  }
  for (int index = static_cast<int>(segments_.size()) - 1; index >= 0; --index) {
    for (int& successor : segments_[index].successors) {
      if (successor == kNowhere || heads.contains(successor)) continue;
      const Segment& next = segments_[successor];
      if (next.exit == Exit::Goto && next.statements.empty()) successor = next.successors[0];
    }
  }
}

void Outline::find_dominators() {
  for (int index = 0; index < std::ssize(segments_); ++index) {
    Facts& facts = facts_[index];
    if (index > 0 && facts.sources.empty()) continue;
    for (int source : facts.sources) {
      if (facts.dominator == kNowhere) facts.dominator = source;
      while (facts.dominator != source) {
        int& later = facts.dominator > source ? facts.dominator : source;
        later = facts_[later].dominator;
      }
    }
    if (facts.sources.size() > 1) facts_[facts.dominator].joins.push_back(index);
    for (const int successor : segments_[index].successors) {
      if (successor == kNowhere) continue;
      (successor > index ? facts_[successor].sources : facts_[successor].latches).push_back(index);
    }
  }
}

int Outline::end() const {
  return segments_.back().returns_none ? static_cast<int>(segments_.size()) - 1 : kNowhere;
}

bool Outline::dominates(int first, int second) const {
  while (second > first) second = facts_[second].dominator;
  return second == first;
}

bool Outline::is_short_exit(int index) const {
  return segments_[index].exit == Exit::Leave && segments_[index].statements.size() <= 2;
}

LoopExits Outline::exits_of(int head, std::span<const int> latches, bool is_endless) const {
  std::set<int> cycle = find_cycle(head, latches);
  const int exhausted = is_endless ? kNowhere : find_exhausted(head, cycle);
  return {exhausted, find_break_target(head, std::move(cycle), exhausted)};
}

/// The segments from which control can come back to `head`.
std::set<int> Outline::find_cycle(int head, std::span<const int> latches) const {
  std::set<int> cycle{head};
  for (std::vector<int> pending(latches.begin(), latches.end()); !pending.empty();) {
    const int index = pending.back();
    pending.pop_back();
    if (!cycle.insert(index).second) continue;
    std::ranges::copy(facts_[index].sources, std::back_inserter(pending));
    std::ranges::copy(facts_[index].latches, std::back_inserter(pending));
  }
  return cycle;
}

int Outline::find_exhausted(int head, const std::set<int>& cycle) const {
  const Segment& segment = segments_[head];
  if (segment.exit == Exit::Iterate) return segment.successors[1];
  if (segment.exit != Exit::Test || !segment.statements.empty()) return kNowhere;
  for (const int successor : segment.successors) {
    if (successor > *cycle.rbegin() || successor < head) return successor;
  }
  return kNowhere;
}

/// A loop's body is more than its cycle: it has the `x = 1` of `x = 1; break` too. So the body grows, line by
/// line, until one way out is left that does not seem to have been written inside it.
int Outline::find_break_target(int head, std::set<int> body, int exhausted) const {
  std::set<int> exits;
  const auto take_in = [&](const std::set<int>& more) {
    body.insert(more.begin(), more.end());
    for (const int index : more) {
      exits.erase(index);
      for (const int next : segments_[index].successors) {
        if (next == kNowhere || body.contains(next)) continue;
        if (next == exhausted ? index != head : next != end()) exits.insert(next);
      }
    }
  };
  const auto by_line = [&](int index) { return segments_[index].line; };
  const int last_line = by_line(std::ranges::max(body, {}, by_line));
  const auto can_take = [&](int exit) {
    const auto is_inside = [&](int source) { return body.contains(source); };
    return exit > head && exit != exhausted && std::ranges::all_of(facts_[exit].sources, is_inside);
  };
  const auto seems_inside = [&](int exit) {
    if (segments_[head].exit == Exit::Iterate && exit == segments_[head].successors[0]) return true;
    if (exhausted == kNowhere) return by_line(exit) <= last_line;
    return exhausted > head ? exit < exhausted : entries(exit) == 1;
  };

  int last_sole_exit = kNowhere;
  for (take_in(std::set(body)); !exits.empty();) {
    std::vector<int> inner;
    std::ranges::copy_if(exits, std::back_inserter(inner), can_take);
    if (exits.size() == 1) last_sole_exit = *exits.begin();
    if (inner.empty() || (exits.size() == 1 && !seems_inside(inner.front()))) break;
    const int next = std::ranges::min(inner, {}, by_line);
    take_in(find_cycle(next, latches(next)));
  }
  std::vector<int> needed;
  std::ranges::remove_copy_if(exits, std::back_inserter(needed),
                              [&](int exit) { return is_short_exit(exit); });
  if (!needed.empty()) return needed.size() == 1 ? needed.front() : last_sole_exit;
  return exits.empty() || exits.contains(exhausted) ? exhausted : *exits.begin();
}

}  // namespace plait::bytecode
