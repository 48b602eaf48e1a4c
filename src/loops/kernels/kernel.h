// A nest as a function of its own, which a back end compiles when it is first launched.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/statement.h"
#include "loops/kernels/sweep.h"

namespace plait::loops {

struct Kernel {
  std::unique_ptr<ir::Pool> pool = std::make_unique<ir::Pool>();
  ir::Values parameters;    ///< Of an array, only the address of its data is passed.
  ir::Values speculations;  ///< Bool variables, constant in each version.
  Sweep sweep;
  ir::Value shared_index;  ///< The loop that threads share out, if any may be.
  bool fast_math = false;

  std::vector<ir::Location> launched_from;
};

/// At most this many speculations, so that a version is named by the bits of one integer, less one
/// that is the runtime's.
inline constexpr std::size_t kMaxSpeculations = 63;

/// One version of a kernel, in machine form.
struct KernelVersion {
  /// Takes the kernel's parameters, then the bounds of the shared loop; leaves with the states of its folds.
  ir::Function body;
  /// Takes two such lists of states, and leaves with their combination.
  std::optional<ir::Function> combine;
  bool vectorized = false;
  /// Threads should share the loop out in multiples of this.
  int grain = 1;
};

/// Bit `k` of `speculated` is the value of speculation `k`.
KernelVersion specialize(const Kernel& kernel, std::uint64_t speculated, int vector_bytes);

/// Equal for two kernels exactly when they compute the same from their parameters.
std::string print(const Kernel& kernel);

/// Replaces each nest by the launch of a kernel, or by its own scalar code if it is too short for that to
/// pay.
///
/// Requires: the loops form, with references counted.
/// Ensures:  the machine form. Nests that differ only in their operands share a kernel.
std::vector<Kernel> outline_kernels(ir::Function& function);

}  // namespace plait::loops
