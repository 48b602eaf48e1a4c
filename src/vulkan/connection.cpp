#include "vulkan/connection.h"

#include <limits>

#include "support/text.h"
#include "vulkan/instance.h"

namespace plait::vulkan {

Connection::Connection(const Adapter& adapter) : adapter_(adapter), device_(create_device(adapter)) {
  vkGetDeviceQueue(device_, adapter.queue_family, 0, &queue_);
}

void Connection::require_usable() const {
  refuse_if_forked();
  if (!lost_) return;
  throw DeviceError(cat("The device ", label(adapter_.description),
                        " was lost, as happens when its driver is reset or a kernel outlasts the system's "
                        "watchdog. This process cannot use it again"));
}

void Connection::check(VkResult result, std::string_view action) {
  if (result == VK_ERROR_DEVICE_LOST) {
    lost_ = true;
    require_usable();
  }
  vulkan::check(result, action);
}

void Connection::submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue_mutex_);
  check(vkQueueSubmit(queue_, 1, &info, fence), "submit work");
}

void Connection::wait(VkFence fence) {
  constexpr auto kForEver = std::numeric_limits<std::uint64_t>::max();
  // Whatever the failure, we cannot know what is still running, and so what memory is free.
  if (vkWaitForFences(device_, 1, &fence, VK_TRUE, kForEver) != VK_SUCCESS) lost_ = true;
  require_usable();
}

std::string label(const Description& description) {
  return cat("vulkan:", description.number, " (", description.name, ")");
}

}  // namespace plait::vulkan
