#pragma once

#include <nanobind/nanobind.h>

namespace plait::bindings {

/// Adds what `plait.export_onnx` forwards to.
void bind_onnx(nanobind::module_& module);

}  // namespace plait::bindings
