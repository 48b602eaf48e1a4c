#pragma once

#include <cstdint>

#include "runtime/call.h"

namespace plait::runtime {

/// Runs a kernel over [0, extent), and leaves the states of its reductions in `out`. False if it cannot be
/// compiled, or is interrupted.
///
/// A reduction is split according to `extent` and `work` alone, and its parts are combined in order, so its
/// bits do not depend on the number of threads.
bool launch(Call* call, std::int64_t kernel, std::uint64_t speculated, const Slot* in, Slot* out,
            std::int64_t extent, std::int64_t work) noexcept;

}  // namespace plait::runtime
