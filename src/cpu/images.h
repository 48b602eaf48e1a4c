// Compiled functions as plain data, which any process on the same processor can load.
#pragma once

#include "cpu/jit.h"
#include "loops/kernels/kernel.h"

namespace plait::cpu {

struct EntryImage {
  Object object;
  int result_slots = 0;  ///< The most that an exit fills.
  /// Whether, but for kernels and products, a call is over so soon that other threads need not be let in.
  bool is_brief = true;
};

/// Requires: the machine form.
EntryImage compile_entry(const ir::Function& entry, const Log& log);

/// Which version of a kernel is wanted.
struct Variant {
  std::uint64_t speculated;
  bool may_vectorize;
};

/// See `runtime::KernelVersion`.
struct KernelImage {
  Object object;  ///< The body; and then `combine`, if it reduces.
  int state_slots = 0;
  int grain = 1;
  bool vectorized = false;
};

/// `number` names it in the log.
KernelImage compile_kernel(const loops::Kernel& kernel, Variant variant, std::size_t number, const Log& log);

}  // namespace plait::cpu
