#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <utility>

#include "bindings/inputs.h"

namespace plait::bindings {

/// Notices when long lists and dicts cost more to pass than compiled code saves on them. Passing one takes
/// time in proportion to its length, so a call that only appends to it, or reads one item, must not go on
/// doing so. Only speed depends on the verdict.
class ContainerCosts {
 public:
  using Clock = std::chrono::steady_clock;

  /// One run of compiled code, from its start.
  struct Run {
    explicit Run(std::int64_t items)
        : items(items), start(items > kFewItems ? Clock::now() : Clock::time_point()) {}

    std::int64_t items;
    Clock::time_point start;
  };

  [[nodiscard]] Inputs::Containers policy() const { return policy_; }

  /// With `is_part`, the same containers are likely to come again and again.
  void note(const Run& run, bool is_part) {
    const bool has_grown = run.items > std::exchange(last_items_, run.items);
    if (is_part && has_grown) policy_.short_lengths = false;
    if (run.items <= kFewItems) return;
    const std::chrono::duration<double, std::nano> taken = Clock::now() - run.start;
    const double least = has_grown ? kNanosecondsToPass : kNanosecondsToRead;
    wasteful_runs_ = taken.count() < least * static_cast<double>(run.items) ? wasteful_runs_ + 1 : 0;
    if (wasteful_runs_ == kMostWastefulRuns) policy_.most_items = kShort;
  }

 private:
  static constexpr std::int64_t kFewItems = 256;
  static constexpr Py_ssize_t kShort = 32;
  static constexpr int kMostWastefulRuns = 3;
  // For each item. A run that takes less than the first has not even looked at most of them.
  static constexpr double kNanosecondsToRead = 0.3;
  static constexpr double kNanosecondsToPass = 20;

  int wasteful_runs_ = 0;  ///< In a row.
  std::int64_t last_items_ = std::numeric_limits<std::int64_t>::max();
  Inputs::Containers policy_;
};

}  // namespace plait::bindings
