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
constexpr std::int64_t kMostReducingTasks = 128;
/// More tasks than threads even out their loads.
constexpr std::int64_t kTasksPerThread = 4;

struct Split {
  const KernelVersion* version;
  const Slot* in;
  Slot* states;
  std::int64_t extent;
  std::int64_t share;

  static void run_task(void* context, std::int64_t task) {
    const auto& [version, in, states, extent, share] = *static_cast<const Split*>(context);
    version->body(in, states + task * version->state_slots, task * share,
                  std::min(extent, (task + 1) * share));
  }
};

std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

void run_split(Call& call, const KernelVersion& version, const Slot* in, Slot* out, std::int64_t extent,
               std::int64_t tasks) {
  const std::int64_t share = divide_up(extent, tasks * version.grain) * version.grain;
  tasks = divide_up(extent, share);

  const std::int64_t slots = version.state_slots;
  std::vector<Slot> states(tasks * slots);
  Split split{&version, in, states.data(), extent, share};
  ++call.shared_launches;
  parallel_for(tasks, Split::run_task, &split);
  if (slots == 0) return;
  for (std::int64_t task = 1; task < tasks; ++task) {
    version.combine(&states[(task - 1) * slots], &states[task * slots], 0, 0);
  }
  std::copy_n(&states[(tasks - 1) * slots], slots, out);
}

/// Not inlined, so that a short launch saves no registers for it.
[[gnu::noinline]] bool launch_long(Call* call, KernelSite& site, std::uint64_t speculated, const Slot* in,
                                   Slot* out, std::int64_t extent, std::int64_t work) noexcept {
  try {
    if (call->before_long_work) call->before_long_work();
    const KernelVersion* version = site.find(speculated);
    if (version == nullptr) version = site.compile(speculated);

    std::int64_t tasks = 1;
    if (work >= 2 * kWorkPerTask) {
      const bool reduces = version->combine != nullptr;
      const std::int64_t threads = thread_count();
      const std::int64_t most = reduces ? kMostReducingTasks : (threads == 1 ? 1 : threads * kTasksPerThread);
      tasks = std::min({work / kWorkPerTask, extent / version->grain, most});
    }
    if (tasks > 1) {
      run_split(*call, *version, in, out, extent, tasks);
    } else {
      version->body(in, out, 0, extent);
    }
    return true;
  } catch (...) {
    call->fault = std::current_exception();
    return false;
  }
}

}  // namespace

bool launch(Call* call, std::int64_t kernel, std::uint64_t speculated, const Slot* in, Slot* out,
            std::int64_t extent, std::int64_t work) noexcept {
  KernelSite& site = call->kernels[kernel];
  const KernelVersion* version = site.find(speculated);
  if (version == nullptr || work >= kLongWork)
    return launch_long(call, site, speculated, in, out, extent, work);
  version->body(in, out, 0, extent);
  return true;
}

}  // namespace plait::runtime
