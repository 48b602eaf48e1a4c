#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait cache` forwards to.
void bind_cache(nanobind::module_& module);

}  // namespace plait::bindings
