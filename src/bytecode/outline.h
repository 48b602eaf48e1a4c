// The shape of a function's control flow: where branches meet again, and how far loops reach.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "bytecode/paths.h"

namespace plait::bytecode {

/// The two ways out of a loop. Either may be `kNowhere`.
struct LoopExits {
  int exhausted;  ///< Where its head leads when it runs out, if it is a `for` or has a test.
  int after;      ///< Where `break` goes.
};

class Outline {
 public:
  explicit Outline(Segments segments);

  const Segment& operator[](int index) const { return segments_[index]; }
  /// The segment that only returns `None`, if there is one.
  [[nodiscard]] int end() const;

  /// How many edges go forwards to a segment.
  [[nodiscard]] int entries(int index) const { return static_cast<int>(facts_[index].sources.size()); }
  /// The segments whose edges come back to it, in order.
  [[nodiscard]] std::span<const int> latches(int index) const { return facts_[index].latches; }
  /// The segments with several entries that it dominates directly, in order.
  [[nodiscard]] std::span<const int> joins(int index) const { return facts_[index].joins; }
  [[nodiscard]] bool dominates(int first, int second) const;

  /// Whether a segment may be written wherever it is reached, as CPython may have done too.
  [[nodiscard]] bool is_short_exit(int index) const;

  /// For the loop that `latches` close. With `is_endless`, its head is not taken for its test.
  [[nodiscard]] LoopExits exits_of(int head, std::span<const int> latches, bool is_endless) const;

 private:
  struct Facts {
    std::vector<int> sources;
    std::vector<int> latches;
    std::vector<int> joins;
    int dominator = kNowhere;
  };

  void bypass_empty_segments();
  void find_dominators();
  [[nodiscard]] std::set<int> find_cycle(int head, std::span<const int> latches) const;
  [[nodiscard]] int find_exhausted(int head, const std::set<int>& cycle) const;
  [[nodiscard]] int find_break_target(int head, std::set<int> body, int exhausted) const;

  Segments segments_;
  std::vector<Facts> facts_;
};

}  // namespace plait::bytecode
