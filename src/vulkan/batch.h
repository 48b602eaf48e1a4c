// The commands of one submission, with all that must stay untouched until they have run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "vulkan/allocation.h"
#include "vulkan/stream.h"

namespace plait::vulkan {

/// Transfers go in pieces of this size, so that the host copies one while the device copies another.
inline constexpr std::size_t kPieceBytes = 2 << 20;

/// Goes through `begin`, any commands, `submit` and `wait`, again and again. It knows nothing of hazards.
class Batch {
 public:
  /// What commands take up, besides their place.
  struct Room {
    std::size_t descriptors = 0;
    std::size_t upload_bytes = 0;
    std::size_t constant_bytes = 0;
  };

  explicit Batch(Connection& connection);

  /// Forgets the commands that it had.
  void begin();
  /// Whether one more command fits, unless it is full.
  [[nodiscard]] bool has(const Room& room) const;
  /// Whether it is time to submit it.
  [[nodiscard]] bool is_full() const;

  /// Orders all later commands on the queue after all earlier ones.
  void barrier();
  void zero(VkBuffer buffer, std::size_t bytes);
  void copy(VkBuffer from, VkBuffer to, const VkBufferCopy& region);
  /// Where the data of the next `upload` is to be written.
  [[nodiscard]] std::span<std::byte> next_upload(std::size_t bytes) const;
  void upload(VkBuffer to, std::size_t offset, std::size_t bytes);
  void download(VkBuffer from, std::size_t offset, std::size_t bytes, const HostBuffer& to);
  void dispatch(const Stream::Dispatch& dispatch);

  void submit();
  void wait();

 private:
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  VkDescriptorBufferInfo place_constants(std::span<const std::uint32_t> constants);
  VkDescriptorSet describe_buffers(const Stream::Dispatch& dispatch);

  Connection& connection_;
  HostBuffer uploads_;
  HostBuffer constants_;
  OwnedDescriptorPool descriptor_pool_;
  OwnedCommandPool command_pool_;
  VkCommandBuffer commands_ = nullptr;
  OwnedFence fence_;

  Room used_;
  std::uint32_t command_count_ = 0;
  std::uint64_t group_count_ = 0;
  const Pipeline* bound_ = nullptr;
  std::vector<VkDescriptorBufferInfo> buffers_;  ///< Only to save allocating it for each dispatch.
};

}  // namespace plait::vulkan
