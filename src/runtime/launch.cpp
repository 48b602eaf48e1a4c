#include "runtime/launch.h"

#include <algorithm>
#include <vector>

#include "runtime/threads.h"

namespace plait::runtime {
namespace {

/// The least work for one task: some microseconds, against the one that handing it over costs.
constexpr std::int64_t kWorkPerTask = 60'000;
/// About a microsecond.
constexpr std::int64_t kLongWork = 10'000;
/// Some milliseconds, or some tens if memory is slow. A task with more needs a version that polls.
constexpr std::int64_t kMostUnwatchedWork = 10'000'000;
constexpr std::int64_t kMostReducingTasks = 128;
/// More tasks than threads even out their loads.
constexpr std::int64_t kTasksPerThread = 4;

struct Split {
  const KernelVersion* version;
  const Slot* in;
  Slot* states;
  std::int64_t extent;
  std::int64_t share;
  Watch watch;

  static void run_task(void* context, std::int64_t task) {
    const auto& [version, in, states, extent, share, shared_watch] = *static_cast<const Split*>(context);
    const Watch watch = shared_watch.for_task();
    if (!watch.may_go_on()) return;
    version->body(in, states + task * version->state_slots, task * share,
                  std::min(extent, (task + 1) * share), &watch);
  }
};

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

void run_split(Call& call, const KernelVersion& version, const Slot* in, Slot* out, std::int64_t extent,
               std::int64_t tasks) {
  const std::int64_t share = divide_up(extent, tasks * version.grain) * version.grain;
  tasks = divide_up(extent, share);

  const std::int64_t slots = version.state_slots;
  std::vector<Slot> states(tasks * slots);
  Split split{&version, in, states.data(), extent, share, call.counters.watch};
  ++call.shared_launches;
  parallel_for(tasks, Split::run_task, &split,
               (version.speculated & kPollingVersion) != 0 ? split.watch : Watch());
  if (slots == 0 || split.watch.has_stopped()) return;
  for (std::int64_t task = 1; task < tasks; ++task) {
    version.combine(&states[(task - 1) * slots], &states[task * slots], 0, 0, nullptr);
  }
  std::copy_n(&states[(tasks - 1) * slots], slots, out);
}

std::int64_t count_tasks(const KernelVersion& version, std::int64_t extent, std::int64_t work) {
  if (work < 2 * kWorkPerTask) return 1;
  const bool reduces = version.combine != nullptr;
  const std::int64_t threads = thread_count();
  const std::int64_t most = reduces ? kMostReducingTasks : (threads == 1 ? 1 : threads * kTasksPerThread);
  return std::max<std::int64_t>(std::min({work / kWorkPerTask, extent / version.grain, most}), 1);
}

const KernelVersion& version_of(KernelSite& site, std::uint64_t speculated) {
  const KernelVersion* version = site.find(speculated);
  return version != nullptr ? *version : *site.compile(speculated);
}

/// Not inlined, so that a short launch saves no registers for it.
[[gnu::noinline]] bool launch_long(Call* call, KernelSite& site, std::uint64_t speculated, const Slot* in,
                                   Slot* out, std::int64_t extent, std::int64_t work) noexcept {
  try {
    if (call->before_long_work) call->before_long_work();
    // The split is not known before some version is compiled, and the one that polls will do for any.
    const KernelVersion* plain = site.find(speculated);
    const bool may_be_long =
        work / (plain != nullptr ? count_tasks(*plain, extent, work) : 1) > kMostUnwatchedWork;
    const KernelVersion& version = version_of(site, may_be_long ? speculated | kPollingVersion : speculated);

    if (const std::int64_t tasks = count_tasks(version, extent, work); tasks > 1) {
      run_split(*call, version, in, out, extent, tasks);
    } else if (const Watch watch = call->counters.watch.for_task(); watch.may_go_on()) {
      version.body(in, out, 0, extent, &watch);
    }
    return !call->counters.watch.has_stopped();
  } catch (...) {
    call->fault = std::current_exception();
    return false;
  }
}

}  // namespace

bool launch(Call* call, std::int64_t kernel, std::uint64_t speculated, const Slot* in, Slot* out,
            std::int64_t extent, std::int64_t work) noexcept {
  if (work < 0) work = INT64_MAX;  // It has overflowed.
  KernelSite& site = call->kernels[kernel];
  const KernelVersion* version = site.find(speculated);
  if (version == nullptr || work >= kLongWork)
    return launch_long(call, site, speculated, in, out, extent, work);
  version->body(in, out, 0, extent, nullptr);
  return true;
}

}  // namespace plait::runtime
