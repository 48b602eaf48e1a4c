#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.analysis.loops` forwards to.
void bind_loop_analysis(nanobind::module_& module);

}  // namespace plait::bindings
