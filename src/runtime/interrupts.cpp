#include "runtime/interrupts.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace plait::runtime {
namespace {

using namespace std::chrono_literals;

/// Between two runs of the handlers. It grows while they are slow, as when another thread has the GIL.
constexpr std::chrono::nanoseconds kShortestPeriod = 20ms;
constexpr std::chrono::nanoseconds kLongestPeriod = 125ms;
constexpr int kPeriodsToHandlers = 50;
/// How long a call that is to stop looks for the end of a trip, and then for a place with whole tables.
constexpr auto kPatienceForTrip = 60ms;
constexpr auto kPatienceForTables = 20ms;

/// The alarm of the main thread. It rings unless it has been hushed, so a call that seldom polls just reads
/// the clock, and an idle process has neither a timer nor a thread.
class MainAlarm {
 public:
  [[nodiscard]] const Alarm* bits() const { return &bits_; }

  /// Leaves only `meanwhile` set for that long, if polls are so frequent as to be worth a thread to end that.
  void hush(std::chrono::nanoseconds duration, std::uint8_t meanwhile) {
    if (duration <= 0s || ++polls_ < kPollsWorthAThread) return;
    polls_ = 0;
    bits_ = meanwhile;
    duration_ = duration;
    if (!has_timer_.exchange(true) && !start_timer()) ring();
  }

  void ring() {
    has_timer_ = false;
    bits_ |= kRingsEverywhere;
  }

 private:
  static constexpr int kPollsWorthAThread = 500;

  static void* sleep_and_ring(void* self) {
    auto& alarm = *static_cast<MainAlarm*>(self);
    std::this_thread::sleep_for(alarm.duration_.load());
    alarm.ring();
    return nullptr;
  }

  /// The thread blocks all signals, so as to take none from the program.
  bool start_timer() {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t timer{};
    const bool has_started = pthread_create(&timer, nullptr, sleep_and_ring, this) == 0;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    if (has_started) pthread_detach(timer);
    return has_started;
  }

  alignas(64) Alarm bits_ = kRingsEverywhere;
  std::atomic<bool> has_timer_ = false;
  std::atomic<std::chrono::nanoseconds> duration_{};
  int polls_ = 0;
};

constinit MainAlarm main_alarm;
thread_local bool is_main_thread = gettid() == getpid();

[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  is_main_thread = true;
  main_alarm.ring();
});

}  // namespace

Watch Watch::for_task() const {
  if (interrupts == nullptr) return {};
  const bool listens = std::this_thread::get_id() == interrupts->listener_;
  return {listens ? main_alarm.bits() : &interrupts->stop_, interrupts, /*is_in_task=*/true};
}

Watch Interrupts::watch() {
  if (!is_main_thread) return {};
  listener_ = std::this_thread::get_id();
  return {main_alarm.bits(), this};
}

bool Interrupts::poll(PollSite site) noexcept {
  // Nothing else makes another thread poll.
  if (stop_ != 0) return false;
  const Clock::time_point now = Clock::now();
  if (!due_) due_ = now + kShortestPeriod;
  if (!thrown_ && now >= *due_) listen(now);
  if (thrown_ && should_stop(site, now)) {
    stopped_at_ = site;
    stop_ = kRingsEverywhere;
    return false;
  }
  main_alarm.hush(*due_ - now, thrown_ ? kRingsBetweenTrips : 0);
  return true;
}

void Interrupts::listen(Clock::time_point now) noexcept {
  try {
    run_handlers();
    const Clock::time_point after = Clock::now();
    due_ = after + std::clamp(kPeriodsToHandlers * (after - now), kShortestPeriod, kLongestPeriod);
  } catch (...) {
    thrown_ = std::current_exception();
    due_ = Clock::now() + kPatienceForTrip;
  }
}

bool Interrupts::should_stop(const PollSite& site, Clock::time_point now) const {
  if (!tables_are_whole(site)) return now >= *due_ + kPatienceForTables;
  return site.kind == PollSite::Kind::BetweenTrips || now >= *due_;
}

bool Interrupts::tables_are_whole(const PollSite& site) const {
  return site.kind == PollSite::Kind::ArrayWork || is_own_code(site.code);
}

bool poll(const Watch* watch, PollSite::Kind kind, int code, int line) noexcept {
  return watch->interrupts->poll({watch->is_in_task ? PollSite::Kind::ArrayWork : kind, code, line});
}

}  // namespace plait::runtime
