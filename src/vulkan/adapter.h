// A physical device: what it offers, and how to ask for that.
#pragma once

#include <optional>
#include <vector>

#include "vulkan/api.h"
#include "vulkan/ceilings.h"
#include "vulkan/device.h"

namespace plait::vulkan {

/// No device asks a descriptor's offset to be aligned to more.
inline constexpr VkDeviceSize kAlignment = 256;
/// Some devices allow millions, and a batch must have room for the descriptors of any one dispatch.
inline constexpr std::uint32_t kMostBindings = 1024;

struct Adapter {
  VkPhysicalDevice handle;
  Description description;
  std::uint32_t queue_family;
  std::vector<const char*> extensions;  ///< Those that it lists, of the ones that we have a use for.
  VkPhysicalDeviceMemoryProperties memory;
};

/// Nothing if it lacks Vulkan 1.1 or a compute queue. `version` is the most that the instance allows.
std::optional<Adapter> examine(VkPhysicalDevice device, int number, std::uint32_t version,
                               const Ceilings& ceilings);

/// With one queue, robust access to buffers, and the features of the target and no others: so the validation
/// layer objects to a shader that ignores a lowered target.
VkDevice create_device(const Adapter& adapter);

}  // namespace plait::vulkan
