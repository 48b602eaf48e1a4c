// The object that `plait.jit` returns: it picks or compiles a version for each call, and runs it.
#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

void bind_dispatcher(nanobind::module_& module);

/// The function that a dispatcher compiles; any other object as it is.
nanobind::handle without_jit(nanobind::handle object);

}  // namespace plait::bindings
