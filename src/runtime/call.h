// One call of compiled code: how values are passed, and the routines that the code calls back.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>
#include <vector>

#include "runtime/buffers.h"
#include "runtime/interrupts.h"
#include "runtime/undo_log.h"

namespace plait::runtime {

/// Values travel in arrays of these. A number sits at the start of its slot, and a complex one takes two. An
/// array takes one for its data, one for its owner, and one for each stride; to a kernel, only the first.
union Slot {
  std::int64_t integer;
  double real;
  float single;
  std::byte* data;
  Buffer* owner;
};

struct Call;

/// Returns the number of the exit that it took, whose values are in `out`, or one of the next three.
using EntryCode = std::int64_t (*)(const Slot* in, Slot* out, Call* call);
inline constexpr std::int64_t kOutOfMemory = -1;
inline constexpr std::int64_t kFault = -2;       ///< See `Call::fault`, unless it was interrupted.
inline constexpr std::int64_t kCannotSave = -3;  ///< The undo log has run out of memory.
inline constexpr std::int64_t kReturned = -4;    ///< Only from a procedure.

using KernelCode = void (*)(const Slot* in, Slot* out, std::int64_t begin, std::int64_t end,
                            const Watch* watch);

/// Among what is speculated, this bit asks for a version that polls its watch, and may then end half-way.
inline constexpr std::uint64_t kPollingVersion = std::uint64_t{1} << 63;

struct KernelVersion {
  std::uint64_t speculated;
  KernelCode body;
  KernelCode combine;  ///< Null unless the kernel reduces. Ignores the bounds.
  int state_slots;     ///< How many slots `body` and `combine` fill.
  int grain;           ///< Tasks start on multiples of this.
  const KernelVersion* older;
};

/// The versions of one kernel, each compiled when it is first launched.
struct KernelSite {
  std::atomic<const KernelVersion*> newest = nullptr;
  /// Adds the version if it is still missing. May be called from any thread.
  std::function<const KernelVersion*(std::uint64_t speculated)> compile;

  [[nodiscard]] const KernelVersion* find(std::uint64_t speculated) const {
    const KernelVersion* version = newest.load(std::memory_order_acquire);
    while (version != nullptr && version->speculated != speculated) version = version->older;
    return version;
  }
};

/// Trips or rows that threads share, as a function of their own: see loops/tasks/task.h.
struct TaskSite {
  int slots;  ///< That its arguments take.
  /// Compiles it at first need. Whether the trips have all ended well. May be called from any thread.
  std::function<bool(const Slot* in, Call& call)> run;
};

/// Runs the host's routine of that number. May throw, and must take the GIL if it needs it.
using CallOut = std::function<void(int routine, const Slot* in, Slot* out)>;

/// The part of a call that compiled code uses in place.
struct Counters {
  std::int64_t next_identity = 0;  ///< Inputs have identities below its first value.
  std::int64_t calls_left = 0;     ///< How much deeper procedures may be nested...
  std::uintptr_t stack_limit = 0;  ///< ...and the lowest address from which one may be invoked.
  Watch watch;
};

struct Call {
  Counters counters;
  CallOut call_out;
  /// If set, it is called before a kernel that is not over at once, so that the host can let others run.
  std::function<void()> before_long_work;
  std::vector<int> unwound;  ///< The invocations that an exit has left, innermost first.
  KernelSite* kernels = nullptr;
  const TaskSite* tasks = nullptr;
  Heap heap;
  UndoLog undo;
  std::exception_ptr fault;          ///< Why a kernel could not be compiled, or what `call_out` threw.
  std::int64_t shared_launches = 0;  ///< How many launches were split over threads.
};

/// The address of a routine that compiled code names, or null. The code itself holds no addresses.
void* find_routine(std::string_view name);

}  // namespace plait::runtime
