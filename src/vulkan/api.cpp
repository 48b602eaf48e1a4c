// Compiled here, volk is position independent and hidden, which a distribution's archive need not be.
#define VOLK_IMPLEMENTATION
#include "vulkan/api.h"

#include "support/text.h"
#include "vulkan/device.h"

namespace plait::vulkan {

void check(VkResult result, std::string_view action) {
  if (result >= VK_SUCCESS) return;
  const std::string failure = cat("Vulkan could not ", action, ": ");
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY: throw OutOfMemory(failure + "the host is out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: throw OutOfMemory(failure + "the device is out of memory");
    case VK_ERROR_TOO_MANY_OBJECTS: throw OutOfMemory(failure + "the driver allows no more allocations");
    case VK_ERROR_DEVICE_LOST: throw DeviceError(failure + "the device is lost");
    case VK_ERROR_INITIALIZATION_FAILED: throw DeviceError(failure + "the driver failed to initialise");
    default: throw DeviceError(cat(failure, "the driver returned VkResult ", static_cast<int>(result)));
  }
}

}  // namespace plait::vulkan
