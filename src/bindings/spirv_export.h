#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// What `plait.export_spirv` is made of.
void bind_spirv_export(nanobind::module_& module);

}  // namespace plait::bindings
