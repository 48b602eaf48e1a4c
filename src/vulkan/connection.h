// A logical device and its queue.
#pragma once

#include <atomic>
#include <mutex>
#include <string_view>

#include "vulkan/adapter.h"
#include "vulkan/api.h"

namespace plait::vulkan {

/// May be used from many threads at once.
class Connection {
 public:
  explicit Connection(const Adapter& adapter);

  [[nodiscard]] const Adapter& adapter() const { return adapter_; }
  [[nodiscard]] const shaders::Target& target() const { return adapter_.description.target; }
  [[nodiscard]] VkDevice device() const { return device_; }

  /// Throws `DeviceError` if the device has been lost, or belongs to a parent process.
  void require_usable() const;

  /// As the function of that name, and remembers a loss.
  void check(VkResult result, std::string_view action);

  /// Calls a function such as `vkCreateFence`.
  template <class Object>
  Object create(auto function, const auto& info, std::string_view action) {
    typename Object::pointer handle = nullptr;
    check(function(device_, &info, nullptr, &handle), action);
    return Object(handle, {device_});
  }

  void submit(VkCommandBuffer commands, VkFence fence);
  /// If this throws, the device is lost.
  void wait(VkFence fence);

 private:
  const Adapter& adapter_;
  VkDevice device_;
  std::atomic<bool> lost_ = false;
  std::mutex queue_mutex_;
  VkQueue queue_ = nullptr;
};

/// Such as "vulkan:0 (AMD Radeon RX 6600)".
std::string label(const Description& description);

}  // namespace plait::vulkan
