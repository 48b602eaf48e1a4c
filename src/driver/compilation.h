// From the passes to an executable, by way of the cache.
#pragma once

#include <memory>
#include <span>

#include "cache/cache.h"
#include "cpu/executable.h"
#include "driver/restarts.h"
#include "ir/remark.h"

namespace plait::driver {

/// Shared with an executable, whose kernels and tasks are compiled later.
using SharedCache = std::shared_ptr<cache::Cache>;

/// The user's cache, for code that runs on this machine under a host of these versions.
SharedCache open_cache(std::string_view host_versions);

/// Optimises a function in the graph form, and compiles it for this processor. A call that ends in one of the
/// `restarts` leaves in its undo log all that it overwrote.
std::unique_ptr<cpu::Executable> compile_for_cpu(ir::Function function, std::span<const graph::Exit> exits,
                                                 Restarts restarts, ir::Remarks& remarks,
                                                 const SharedCache& cache, const Log& log);

/// Compiles what `offload` has left of a function.
std::unique_ptr<cpu::Executable> compile_host(ir::Function function, const SharedCache& cache,
                                              const Log& log);

}  // namespace plait::driver
