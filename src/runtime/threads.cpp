#include "runtime/threads.h"

#include <pthread.h>
#include <pthreadpool.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/cpus.h"
#include "support/text.h"

namespace plait::runtime {
namespace {

using Clock = std::chrono::steady_clock;
using Task = void (*)(void* context, std::int64_t index);

/// A wait this long is the scheduler's doing: waking a worker takes far less.
constexpr std::chrono::microseconds kShortestStall{1000};
/// After a stall, loops run serially for some multiple of its length, up to a limit. The multiple grows while
/// stalls recur, as they do between calls of a BLAS whose own workers spin and cannot be borrowed.
constexpr int kLeastBackOffFactor = 8;
constexpr int kMostBackOffFactor = 128;
constexpr std::chrono::milliseconds kLongestBackOff{500};
/// A stall after this many loops without one is a new matter.
constexpr int kLoopsToForget = 32;
/// OpenBLAS's workers spin for 2^28 cycles.
constexpr std::chrono::milliseconds kRivalSpin{100};
/// A caller that polls while it waits spins for this long, and then takes naps.
constexpr std::chrono::milliseconds kLongestSpin{20};
constexpr std::chrono::microseconds kNap{200};

bool is_valid_count(int count) { return count >= 1 && count <= kMostThreads; }

std::string_view variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

/// Zero unless it is a valid one.
int count_in(std::string_view text) {
  int count = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), count).ptr;
  return end == text.data() + text.size() && is_valid_count(count) ? count : 0;
}

/// Zero if our own variable holds no valid count. OpenMP's is a list, and not ours to complain about.
int default_count() {
  if (const std::string_view own = variable("PLAIT_NUM_THREADS"); !own.empty()) return count_in(own);
  const std::string_view levels = variable("OMP_NUM_THREADS");
  if (const int count = count_in(levels.substr(0, levels.find(',')))) return count;
  return std::min(usable_cpus(), kMostThreads);
}

/// Zero until it is set or first needed.
std::atomic<int> chosen_count = 0;
std::atomic<bool> count_was_set = false;

/// Zero if none was set and the environment holds no valid one.
int current_count() {
  int count = chosen_count.load(std::memory_order_relaxed);
  if (count != 0) return count;
  chosen_count.compare_exchange_strong(count, default_count());
  return chosen_count;
}

/// The pool would wait for ever for a worker that the system has refused to start.
bool can_start(int workers) {
  std::mutex held;
  std::vector<std::jthread> trials;
  const std::scoped_lock until_all_have_started(held);
  try {
    while (std::ssize(trials) < workers) trials.emplace_back([&] { const std::scoped_lock lock(held); });
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// One parallel loop, which notes when its caller ran out of tasks.
struct Loop {
  Task task;
  void* context;
  const Watch& watch;
  std::thread::id caller;
  alignas(64) Clock::time_point caller_idle_since;  ///< Off the cache line that the workers read.
  std::atomic<int> threads_at_work = 0;
  std::atomic<bool> caller_has_come = false;

  static void run_task(void* self, std::size_t index) {
    Loop& loop = *static_cast<Loop*>(self);
    loop.task(loop.context, static_cast<std::int64_t>(index));
    if (std::this_thread::get_id() == loop.caller) loop.caller_idle_since = Clock::now();
  }

  void wait_and_poll() const {
    const Watch own = watch.for_task();
    while (threads_at_work > 0 && own.may_go_on()) {
      Clock::now() - caller_idle_since < kLongestSpin ? std::this_thread::yield()
                                                      : std::this_thread::sleep_for(kNap);
    }
  }
};

/// The tasks with which one thread starts. It then helps with those of the others.
struct alignas(64) Share {
  std::atomic<std::int64_t> next;
  std::int64_t end;
  Loop* loop;
  Share* neighbour;

  static void work(void* own) {
    auto* share = static_cast<Share*>(own);
    Loop& loop = *share->loop;
    const bool is_caller = std::this_thread::get_id() == loop.caller;
    if (is_caller) loop.caller_has_come = true;
    ++loop.threads_at_work;
    do {
      for (std::int64_t index = share->next++; index < share->end; index = share->next++) {
        Loop::run_task(&loop, index);
      }
      share = share->neighbour;
    } while (share != own);
    --loop.threads_at_work;
    if (is_caller) loop.wait_and_poll();
  }

  /// A worker must not steal the caller's turn, or that would wait in the pool, where it cannot poll.
  static void work_in_pool(void* shares, std::size_t number) {
    Share& share = static_cast<Share*>(shares)[number];
    work(&share);
    while (!share.loop->caller_has_come) std::this_thread::yield();
  }
};

void deal(std::span<Share> shares, std::int64_t tasks, Loop& loop) {
  const auto threads = static_cast<int>(shares.size());
  for (int k = 0; k < threads; ++k) {
    shares[k].next.store(tasks * k / threads, std::memory_order_relaxed);
    shares[k].end = tasks * (k + 1) / threads;
    shares[k].loop = &loop;
    shares[k].neighbour = &shares[(k + 1) % threads];
  }
}

/// The one pool of the process. It serves one caller at a time, and nobody waits for it.
/// It is never destroyed, since a thread may still be in a loop when the process exits.
class Workers {
 public:
  /// False, with no task run, if the workers are not to be had.
  bool try_run(int threads, std::int64_t tasks, Task task, void* context, const Watch& watch) {
    if (taken_.test_and_set(std::memory_order_acquire)) return false;
    if (threads != threads_) restart(threads);
    const bool available = pool_ != nullptr && Clock::now() >= back_off_until_;
    if (available) run(tasks, task, context, watch);
    taken_.clear(std::memory_order_release);
    return available;
  }

  void try_rest() {
    if (!spinning_.load(std::memory_order_relaxed)) return;
    if (taken_.test_and_set(std::memory_order_acquire)) return;
    const Clock::time_point start = Clock::now();
    rest();
    if (const Clock::duration waited = Clock::now() - start; waited > kShortestStall) back_off(waited);
    taken_.clear(std::memory_order_release);
  }

  void make_way_for(const RivalPool& rival) {
    try_rest();
    rival_ = &rival;
    rival_spins_until_ = Clock::now() + kRivalSpin;
  }

  /// For the child of a `fork`, where the pool's threads do not exist and its locks may be held.
  void abandon() {
    pool_ = nullptr;
    threads_ = 0;
    spinning_ = false;
    rival_ = nullptr;
    taken_.clear();
  }

 private:
  void restart(int threads) {
    pthreadpool_destroy(pool_);
    pool_ = can_start(threads - 1) ? pthreadpool_create(threads) : nullptr;
    spinning_ = false;
    threads_ = threads;
    back_off_until_ = {};
  }

  void run(std::int64_t tasks, Task task, void* context, const Watch& watch) {
    const Clock::time_point start = Clock::now();
    Loop loop{task, context, watch, std::this_thread::get_id(), start};
    const RivalPool* rival = start < rival_spins_until_.load() ? rival_.load() : nullptr;
    if (rival != nullptr && threads_ <= rival->size()) {
      deal(std::span(shares_).first(threads_), tasks, loop);
      rival->run(threads_, Share::work, shares_.data(), sizeof(Share));
      rival_spins_until_ = Clock::now() + kRivalSpin;
    } else if (watch.interrupts != nullptr) {
      deal(std::span(shares_).first(threads_), tasks, loop);
      pthreadpool_parallelize_1d(pool_, Share::work_in_pool, shares_.data(), threads_, 0);
      spinning_.store(true, std::memory_order_relaxed);
    } else {
      pthreadpool_parallelize_1d(pool_, Loop::run_task, &loop, tasks, 0);
      spinning_.store(true, std::memory_order_relaxed);
    }

    // A loop ends only when every worker has checked in, so a worker that has lost its CPU costs a
    // whole time slice. If that wait outweighed all the work, running serially is faster for now.
    ++smooth_loops_;
    const Clock::duration waited = Clock::now() - loop.caller_idle_since;
    if (waited > kShortestStall && waited > threads_ * (loop.caller_idle_since - start)) {
      if (spinning_.load(std::memory_order_relaxed)) rest();
      back_off(Clock::now() - loop.caller_idle_since);
    }
  }

  void back_off(Clock::duration waited) {
    const bool recurs = std::exchange(smooth_loops_, 0) < kLoopsToForget;
    back_off_factor_ = recurs ? std::min(4 * back_off_factor_, kMostBackOffFactor) : kLeastBackOffFactor;
    back_off_until_ = Clock::now() + std::min<Clock::duration>(back_off_factor_ * waited, kLongestBackOff);
  }

  // The pool sleeps only as part of a loop, and runs a loop of one task without its workers.
  void rest() {
    pthreadpool_parallelize_1d(pool_, [](void*, std::size_t) {}, nullptr, 2, PTHREADPOOL_FLAG_YIELD_WORKERS);
    spinning_.store(false, std::memory_order_relaxed);
  }

  std::atomic_flag taken_;
  std::atomic<bool> spinning_ = false;
  std::atomic<const RivalPool*> rival_ = nullptr;
  std::atomic<Clock::time_point> rival_spins_until_;
  pthreadpool_t pool_ = nullptr;
  int threads_ = 0;
  Clock::time_point back_off_until_;
  int back_off_factor_ = kLeastBackOffFactor;
  std::int64_t smooth_loops_ = kLoopsToForget;  ///< Since the last stall.
  std::array<Share, kMostThreads> shares_{};
};

constinit Workers workers;
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] {
  workers.abandon();
  if (!count_was_set) chosen_count = 0;
});

}  // namespace

int thread_count() {
  if (const int count = current_count()) return count;
  throw std::invalid_argument(cat("PLAIT_NUM_THREADS must be a whole number from 1 to ", kMostThreads,
                                  ", not '", variable("PLAIT_NUM_THREADS"), "'"));
}

void set_thread_count(int count) {
  if (!is_valid_count(count)) {
    throw std::invalid_argument(
        cat("the number of threads must be from 1 to ", kMostThreads, ", not ", count));
  }
  chosen_count = count;
  count_was_set = true;
}

void parallel_for(std::int64_t tasks, Task task, void* context, const Watch& watch) noexcept {
  const int threads = current_count();
  if (tasks > 1 && threads > 1 && workers.try_run(threads, tasks, task, context, watch)) return;
  for (std::int64_t index = 0; index < tasks; ++index) task(context, index);
}

void rest_workers() noexcept { workers.try_rest(); }

void make_way_for(const RivalPool& rival) noexcept { workers.make_way_for(rival); }

}  // namespace plait::runtime
