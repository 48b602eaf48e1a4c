// Vulkan's C interface, and what makes it bearable. Its functions are pointers, which are null until
// `Instance::get` has loaded them.
#pragma once

#include <volk.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

namespace plait::vulkan {

/// Throws `OutOfMemory` or `DeviceError` for a result that is an error. `action` is such as "create a
/// buffer".
void check(VkResult result, std::string_view action);

/// All that `list(&count, items)` has to give.
template <class Item>
std::vector<Item> enumerate(const auto& list) {
  std::uint32_t count = 0;
  list(&count, nullptr);
  std::vector<Item> items(count);
  list(&count, items.data());
  items.resize(count);
  return items;
}

/// Adds a structure to those that extend `head`.
void extend(auto& head, auto& extension) {
  extension.pNext = const_cast<void*>(head.pNext);
  head.pNext = &extension;
}

template <auto& Destroy>
struct Destroyer {
  VkDevice device;
  void operator()(auto* handle) const { Destroy(device, handle, nullptr); }
};

template <class Handle, auto& Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

using OwnedBuffer = Owned<VkBuffer, vkDestroyBuffer>;
using OwnedCommandPool = Owned<VkCommandPool, vkDestroyCommandPool>;
using OwnedDescriptorPool = Owned<VkDescriptorPool, vkDestroyDescriptorPool>;
using OwnedFence = Owned<VkFence, vkDestroyFence>;
using OwnedMemory = Owned<VkDeviceMemory, vkFreeMemory>;
using OwnedModule = Owned<VkShaderModule, vkDestroyShaderModule>;
using OwnedPipeline = Owned<VkPipeline, vkDestroyPipeline>;
using OwnedPipelineLayout = Owned<VkPipelineLayout, vkDestroyPipelineLayout>;
using OwnedSetLayout = Owned<VkDescriptorSetLayout, vkDestroyDescriptorSetLayout>;

constexpr VkDeviceSize round_up(VkDeviceSize bytes, VkDeviceSize unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace plait::vulkan
