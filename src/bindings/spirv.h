#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.spirv` forwards to.
void bind_spirv(nanobind::module_& module);

}  // namespace plait::bindings
