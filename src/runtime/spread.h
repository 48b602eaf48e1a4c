#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/call.h"

namespace plait::runtime {

/// The arguments of one run of a task. Their arrays have owners of their own, which own nothing, since
/// references are counted without locks. Arrays that had one owner still do.
class Borrowed {
 public:
  Borrowed(std::span<const Slot> arguments, std::span<const int> owners);

  [[nodiscard]] const Slot* slots() const { return slots_.data(); }

 private:
  std::vector<Slot> slots_;
  std::vector<Buffer> owners_;
};

/// Shares `in[1]` trips or rows of a task among the threads, at most `in[0]` to a run. Leaves in `out`
/// whether all runs have ended well. False if the task cannot be compiled, or is interrupted.
///
/// The first run has nothing to do, so a task whose checks are the same for all rows fails before it writes.
///
/// Requires: both numbers are positive, and the number of threads is known.
bool spread(Call* call, std::int64_t task, const Slot* in, Slot* out) noexcept;

}  // namespace plait::runtime
