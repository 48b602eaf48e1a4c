#pragma once

#include <nanobind/nanobind.h>

#include "vulkan/device.h"

namespace plait::bindings {

/// Adds what `plait.devices` forwards to, and has nanobind translate the errors of a device.
void bind_devices(nanobind::module_& module);

/// Sets `MemoryError` or `RuntimeError`.
void set_python_error(const vulkan::DeviceError& error);

}  // namespace plait::bindings
