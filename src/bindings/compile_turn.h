#pragma once

#include <unistd.h>

#include <future>
#include <memory>
#include <thread>

#include "bindings/gil.h"

namespace plait::bindings {

/// A thread's turn at compiling a function. The threads of a cluster's worker make their first calls
/// together, and would otherwise each compile the same version. Needs the GIL.
class CompileTurn {
 public:
  ~CompileTurn() { done_.set_value(); }

  /// Whether it has waited for another thread to end this turn. It gives up after a while, since compiling
  /// runs Python, which may want a lock that the caller holds.
  static bool wait_for(const std::weak_ptr<CompileTurn>& turn) {
    std::shared_future<void> ended;
    if (const auto held = turn.lock(); held && held->is_of_other_thread()) ended = held->ended_;
    if (!ended.valid()) return false;
    Gil gil;
    gil.release();
    return ended.wait_for(std::chrono::seconds(5)) == std::future_status::ready;
  }

 private:
  /// After a fork, the parent's other threads are gone.
  [[nodiscard]] bool is_of_other_thread() const {
    return process_ == getpid() && thread_ != std::this_thread::get_id();
  }

  pid_t process_ = getpid();
  std::thread::id thread_ = std::this_thread::get_id();
  std::promise<void> done_;
  std::shared_future<void> ended_ = done_.get_future();
};

}  // namespace plait::bindings
