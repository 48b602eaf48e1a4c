#pragma once

#include <algorithm>
#include <chrono>

#include "vulkan/stream.h"

namespace plait::vulkan {

/// Keeps the host only some tens of milliseconds ahead of the device, since a call that is interrupted must
/// still wait for all that it has asked for. How many jobs that makes is learnt as they go.
class Pace {
 public:
  void before_job(Stream& stream) {
    if (jobs_++ < lead_) return;
    stream.catch_up();
    const Clock::time_point now = Clock::now();
    const double growth = std::min(kLead / (now - start_), kMostGrowth);
    lead_ = std::max(lead_ * growth, 1.0);
    jobs_ = 1;
    start_ = now;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::duration<double, std::milli> kLead{25};
  static constexpr double kMostGrowth = 4;

  double lead_ = 8;
  double jobs_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace plait::vulkan
