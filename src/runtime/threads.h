// The worker threads over which compiled code splits its loops.
#pragma once

#include <cstdint>

#include "runtime/interrupts.h"

namespace plait::runtime {

inline constexpr int kMostThreads = 1024;

/// How many threads share a parallel loop, the caller included: the count last set, or else
/// `PLAIT_NUM_THREADS`, or else `OMP_NUM_THREADS`, or else `usable_cpus`.
///
/// Throws `std::invalid_argument` if our own variable is needed and holds no valid count.
int thread_count();

/// Throws `std::invalid_argument` unless `count` is from 1 to `kMostThreads`.
void set_thread_count(int count);

/// Calls `task(context, index)` once for each index below `tasks`, in any order and on any threads,
/// and returns when all have finished. Each thread starts on a contiguous share, then steals.
///
/// May be called from many threads at once, from a task, and after `fork`. The caller runs all tasks
/// itself while the workers serve another loop, while other programs keep them off the CPUs, and
/// where `thread_count` would throw.
///
/// While the caller waits for the tasks of others it polls `watch`, which matters if those may be endless.
void parallel_for(std::int64_t tasks, void (*task)(void* context, std::int64_t index), void* context,
                  const Watch& watch = {}) noexcept;

/// Puts the workers to sleep until the next loop. Call it before anything else needs the CPUs, as on
/// returning to Python: after a loop they spin for tens of milliseconds, waiting for another.
///
/// Costs a microsecond after a loop, and next to nothing when they are asleep already.
void rest_workers() noexcept;

/// The workers of a BLAS, which spin for a while after a call as ours do.
struct RivalPool {
  /// How many threads it has, the caller included.
  int (*size)();
  /// Calls `work` on that many threads, each with its own of the records at `first`, and waits for them.
  int (*run)(int threads, void (*work)(void* record), void* first, int record_bytes);
};

/// Call it before a rival's workers are woken. Ours rest, and for as long as the rival's spin, loops run on
/// those. Two pools on the same CPUs would each wait a time slice for the other.
///
/// Requires: `rival` is never destroyed.
void make_way_for(const RivalPool& rival) noexcept;

}  // namespace plait::runtime
