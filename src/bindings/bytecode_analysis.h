#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.analysis.bytecode` forwards to, and `print_recovered`, which shows the tree that is read
/// from a code object.
void bind_bytecode_analysis(nanobind::module_& module);

}  // namespace plait::bindings
