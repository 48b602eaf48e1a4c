#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.analysis.bytecode` forwards to.
void bind_bytecode_analysis(nanobind::module_& module);

}  // namespace plait::bindings
