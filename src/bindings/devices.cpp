#include "bindings/devices.h"

#include <exception>
#include <vector>

#include "cpu/about.h"
#include "cpu/target.h"

namespace plait::bindings {
namespace {

namespace nb = nanobind;

std::vector<vulkan::Description> list_without_gil() {
  const nb::gil_scoped_release release;
  return vulkan::list_devices();
}

nb::list vulkan_devices() {
  nb::list devices;
  for (const vulkan::Description& device : list_without_gil()) {
    devices.append(nb::make_tuple(device.number, device.name.c_str(), device.kind.c_str(),
                                  device.memory_bytes, device.target.float64));
  }
  return devices;
}

nb::tuple code_generator() {
  return nb::make_tuple(cpu::llvm_version().c_str(), cpu::processor_name().c_str(),
                        8 * cpu::Target::host().vector_bytes);
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const vulkan::DeviceError& error) {
    set_python_error(error);
  }
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::register_exception_translator(translate);
  module.def("code_generator", code_generator);
  module.def("vulkan_devices", vulkan_devices);
}

void set_python_error(const vulkan::DeviceError& error) {
  const bool is_memory = dynamic_cast<const vulkan::OutOfMemory*>(&error) != nullptr;
  PyErr_SetString(is_memory ? PyExc_MemoryError : PyExc_RuntimeError, error.what());
}

}  // namespace plait::bindings
