// How Ctrl-C, and whatever else the host has handlers for, reaches a call that is under way.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <thread>

namespace plait::runtime {

/// Code that may run for long tests this byte, and polls if a bit that concerns it is set.
using Alarm = std::atomic<std::uint8_t>;
inline constexpr std::uint8_t kRingsEverywhere = 1;
inline constexpr std::uint8_t kRingsBetweenTrips = 2;

/// Where code polls.
struct PollSite {
  enum class Kind : std::uint8_t {
    ArrayWork,     ///< In or before a kernel, a task or a library call, none of which changes a table.
    Statement,     ///< In a loop or a recursion.
    BetweenTrips,  ///< Of an outermost loop, with every array in its own memory.
  };
  Kind kind = Kind::ArrayWork;
  int code = -1;  ///< With `line`, as `ir::Location`.
  int line = 0;
};

class Interrupts;

/// What one thread's part of a call polls. By default, nothing.
struct Watch {
  static constexpr Alarm kSilent = 0;

  const Alarm* alarm = &kSilent;
  Interrupts* interrupts = nullptr;
  bool is_in_task = false;

  /// The watch for the part of this one's work that the present thread does.
  [[nodiscard]] Watch for_task() const;
  /// Polls if the alarm rings. False if the call must end.
  [[nodiscard]] bool may_go_on() const;
  [[nodiscard]] bool has_stopped() const;
};

/// The interrupts of one call. Once it has lasted a while, its polls let the host run its handlers. If one
/// of those throws, the call goes on for a moment, so as to stop where the caller's data is in best order.
class Interrupts {
 public:
  /// One that hears nothing, unless this is the main thread of the process.
  Watch watch();

  /// False if the call must end. May be called from any of its threads.
  bool poll(PollSite site) noexcept;

  /// What a handler has thrown. The call may have come to its own end nonetheless.
  [[nodiscard]] const std::exception_ptr& thrown() const { return thrown_; }
  [[nodiscard]] bool has_stopped() const { return stop_.load(std::memory_order_relaxed) != 0; }
  /// Requires: it has stopped.
  [[nodiscard]] const PollSite& stopped_at() const { return stopped_at_; }
  /// Whether no table is half-way through what the program takes for one change.
  /// Requires: a handler has thrown.
  [[nodiscard]] bool tables_are_whole(const PollSite& site) const;

 protected:
  ~Interrupts() = default;

  /// Called only on the main thread.
  virtual void run_handlers() = 0;
  /// Whether the loops of that code are the program's own, and not the workings of a routine.
  [[nodiscard]] virtual bool is_own_code(int code) const = 0;

 private:
  using Clock = std::chrono::steady_clock;
  friend struct Watch;

  void listen(Clock::time_point now) noexcept;
  [[nodiscard]] bool should_stop(const PollSite& site, Clock::time_point now) const;

  std::thread::id listener_;
  std::optional<Clock::time_point> due_;  ///< When to run the handlers; once one has thrown, to stop waiting.
  std::exception_ptr thrown_;
  PollSite stopped_at_;
  Alarm stop_ = 0;  ///< The alarm of the other threads.
};

/// For compiled code.
bool poll(const Watch* watch, PollSite::Kind kind, int code, int line) noexcept;

inline bool Watch::may_go_on() const {
  return (alarm->load(std::memory_order_relaxed) & kRingsEverywhere) == 0 || interrupts->poll({});
}

inline bool Watch::has_stopped() const { return interrupts != nullptr && interrupts->has_stopped(); }

}  // namespace plait::runtime
