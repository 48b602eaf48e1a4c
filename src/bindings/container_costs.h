#pragma once

#include <chrono>
#include <cstdint>

#include "bindings/numpy_api.h"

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

  /// The length of the longest container to pass.
  [[nodiscard]] Py_ssize_t most_items() const {
    return wasteful_runs_ < kMostWastefulRuns ? PY_SSIZE_T_MAX : kShort;
  }

  void note(const Run& run) {
    if (run.items <= kFewItems || wasteful_runs_ == kMostWastefulRuns) return;
    const std::chrono::duration<double, std::nano> taken = Clock::now() - run.start;
    const bool has_grown = last_items_ > 0 && run.items > last_items_;
    const double least = has_grown ? kNanosecondsToPass : kNanosecondsToRead;
    wasteful_runs_ = taken.count() < least * static_cast<double>(run.items) ? wasteful_runs_ + 1 : 0;
    last_items_ = run.items;
  }

 private:
  static constexpr std::int64_t kFewItems = 256;
  static constexpr Py_ssize_t kShort = 32;
  static constexpr int kMostWastefulRuns = 3;
  // For each item. A run that takes less than the first has not even looked at most of them.
  static constexpr double kNanosecondsToRead = 0.3;
  static constexpr double kNanosecondsToPass = 20;

  int wasteful_runs_ = 0;  ///< In a row.
  std::int64_t last_items_ = 0;
};

}  // namespace plait::bindings
