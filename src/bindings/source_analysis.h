#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.analysis.source` forwards to, and `print_syntax`.
void bind_source_analysis(nanobind::module_& module);

}  // namespace plait::bindings
