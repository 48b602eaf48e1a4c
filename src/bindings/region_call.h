#pragma once

#include "bindings/version.h"

namespace plait::bindings {

/// The hook of a region: see `Piece` in plait/_breaks/residual.py. The owner also has `define()`, which is
/// called when the region is first reached.
nb::object make_region(nb::object owner, bool fast_math, DeviceChoice device, bool uses_cache,
                       bool restarts_on_raise, int line);

}  // namespace plait::bindings
