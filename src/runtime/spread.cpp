#include "runtime/spread.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "runtime/threads.h"

namespace plait::runtime {
namespace {

/// Trips may differ much in cost, so there are many more shares than threads.
constexpr std::int64_t kSharesPerThread = 8;

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a - 1) / b + 1; }

struct Spread {
  Call& caller;
  const TaskSite& site;
  const Slot* in;
  std::int64_t total;
  std::int64_t per_run;
  std::int64_t per_share;

  std::atomic<bool> has_failed = false;
  std::mutex mutex;  ///< Guards the caller.

  /// The runs of one share have a heap of their own, and so reuse each other's temporaries.
  void run(std::int64_t first, std::int64_t end) noexcept {
    Call call;
    call.counters = caller.counters;
    call.counters.watch = caller.counters.watch.for_task();
    try {
      std::vector<Slot> arguments(in, in + site.slots);
      do {
        arguments[0].integer = first;
        arguments[1].integer = std::min(per_run, end - first);
        if (has_failed.load(std::memory_order_relaxed) || !call.counters.watch.may_go_on() ||
            !site.run(arguments.data(), call))
          has_failed = true;
      } while ((first += per_run) < end && !has_failed);
    } catch (...) {
      call.fault = std::current_exception();
      has_failed = true;
    }
    const std::scoped_lock lock(mutex);
    if (call.fault) caller.fault = call.fault;
    // An array that is made a few rows at a time counts once.
    if (end == 0 || in[0].integer >= total) caller.heap.count_array(call.heap.arrays());
  }

  static void run_share(void* context, std::int64_t number) noexcept {
    auto& spread = *static_cast<Spread*>(context);
    spread.run(number * spread.per_share, std::min((number + 1) * spread.per_share, spread.total));
  }
};

}  // namespace

Borrowed::Borrowed(std::span<const Slot> arguments, std::span<const int> owners)
    : slots_(arguments.begin(), arguments.end()), owners_(owners.size(), Buffer{.references = 1}) {
  for (const int slot : owners) {
    const auto first =
        std::ranges::find(owners, arguments[slot].owner, [&](int k) { return arguments[k].owner; });
    slots_[slot].owner = &owners_[first - owners.begin()];
  }
}

bool spread(Call* call, std::int64_t task, const Slot* in, Slot* out) noexcept {
  if (call->before_long_work) call->before_long_work();
  const std::int64_t total = in[1].integer;
  const std::int64_t threads = thread_count();
  const std::int64_t even_share = divide_up(total, threads == 1 ? 1 : threads * kSharesPerThread);
  // Runs that are limited start at the same places for any number of threads.
  const std::int64_t per_run = in[0].integer < total ? in[0].integer : even_share;
  Spread all{*call, call->tasks[task], in, total, per_run, divide_up(even_share, per_run) * per_run};
  all.run(0, 0);
  ++call->shared_launches;
  parallel_for(divide_up(total, all.per_share), Spread::run_share, &all, call->counters.watch);
  out->integer = all.has_failed ? 0 : 1;
  return !call->fault && !call->counters.watch.has_stopped();
}

}  // namespace plait::runtime
