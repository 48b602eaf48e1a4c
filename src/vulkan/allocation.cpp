#include "vulkan/allocation.h"

#include <algorithm>
#include <tuple>

#include "support/error.h"

namespace plait::vulkan {
namespace {

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kVisible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT;
constexpr VkMemoryPropertyFlags kCoherent = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

struct Wishes {
  VkMemoryPropertyFlags required;
  VkMemoryPropertyFlags preferred;
  VkMemoryPropertyFlags avoided;
};

/// The host reads uncached memory many times more slowly, and may see only a small part of a discrete GPU's.
Wishes wishes_for(Purpose purpose) {
  switch (purpose) {
    case Purpose::Arrays: return {.required = kLocal, .avoided = kVisible};
    case Purpose::Uploads: return {.required = kVisible | kCoherent, .avoided = kLocal};
    case Purpose::Constants: return {.required = kVisible | kCoherent, .preferred = kLocal};
    case Purpose::Downloads: return {.required = kVisible, .preferred = kCached, .avoided = kLocal};
  }
  internal_error("memory has no purpose");
}

/// The types that will do, the best first. Among equals, the driver lists the faster first.
std::vector<std::uint32_t> memory_types(const VkPhysicalDeviceMemoryProperties& memory,
                                        const VkMemoryRequirements& needs, const Wishes& wishes) {
  std::vector<std::uint32_t> types;
  for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
    const auto [flags, heap] = memory.memoryTypes[type];
    // The other properties, such as protection, need features that we have not enabled.
    const bool is_plain = (flags & ~(kLocal | kVisible | kCoherent | kCached)) == 0;
    if ((needs.memoryTypeBits >> type & 1) != 0 && is_plain && (flags & wishes.required) == wishes.required &&
        needs.size <= memory.memoryHeaps[heap].size) {
      types.push_back(type);
    }
  }
  std::ranges::sort(types, {}, [&](std::uint32_t type) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[type].propertyFlags;
    return std::tuple(wishes.preferred & ~flags, wishes.avoided & flags, type);
  });
  return types;
}

}  // namespace

Allocation::Allocation(Connection& connection, Purpose purpose, std::size_t bytes_each, std::size_t count) {
  VkDevice device = connection.device();
  const VkBufferCreateInfo buffer_info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = bytes_each,
                                       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                                VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                                VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkMemoryRequirements needs{};
  while (buffers.size() < count) {
    buffers.push_back(connection.create<OwnedBuffer>(vkCreateBuffer, buffer_info, "create a buffer"));
    vkGetBufferMemoryRequirements(device, buffers.back().get(), &needs);
  }
  const VkDeviceSize stride = round_up(needs.size, needs.alignment);
  needs.size += stride * (count - 1);

  const VkPhysicalDeviceMemoryProperties& offer = connection.adapter().memory;
  VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkDeviceMemory handle = nullptr;
  for (const std::uint32_t type : memory_types(offer, needs, wishes_for(purpose))) {
    const VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = type};
    result = vkAllocateMemory(device, &info, nullptr, &handle);
    coherent = (offer.memoryTypes[type].propertyFlags & kCoherent) != 0;
    if (result != VK_ERROR_OUT_OF_DEVICE_MEMORY) break;
  }
  connection.check(result,
                   cat("allocate ", needs.size, " bytes on ", label(connection.adapter().description)));
  memory = OwnedMemory(handle, {device});

  for (std::size_t k = 0; k < count; ++k) {
    connection.check(vkBindBufferMemory(device, buffers[k].get(), handle, k * stride), "bind memory");
  }
}

HostBuffer::HostBuffer(Connection& connection, Purpose purpose, std::size_t bytes)
    : connection_(connection), allocation_(connection, purpose, bytes, 1) {
  void* data = nullptr;
  connection.check(vkMapMemory(connection.device(), allocation_.memory.get(), 0, VK_WHOLE_SIZE, 0, &data),
                   "map memory");
  bytes_ = {static_cast<std::byte*>(data), bytes};
}

void HostBuffer::invalidate() {
  if (allocation_.coherent) return;
  const VkMappedMemoryRange all{.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
                                .memory = allocation_.memory.get(),
                                .size = VK_WHOLE_SIZE};
  connection_.check(vkInvalidateMappedMemoryRanges(connection_.device(), 1, &all), "read mapped memory");
}

}  // namespace plait::vulkan
