#include "vulkan/batch.h"

#include <cstring>

#include "support/error.h"
#include "vulkan/pipeline.h"
#include "vulkan/pool.h"

namespace plait::vulkan {
namespace {

constexpr std::uint32_t kCommands = 256;
constexpr std::uint32_t kDescriptors = 4 * kMostBindings;
constexpr std::size_t kConstantBytes = 256 << 10;
/// So much work dwarfs the cost of a submission. It should start now, and a watchdog times a batch as a
/// whole.
constexpr std::uint64_t kGroups = 1 << 18;

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

/// A fill must be of whole words, and drivers copy those faster.
constexpr VkDeviceSize whole_words(VkDeviceSize bytes) { return round_up(bytes, 4); }

}  // namespace

Batch::Batch(Connection& connection)
    : connection_(connection),
      uploads_(connection, Purpose::Uploads, kPieceBytes),
      constants_(connection, Purpose::Constants, kConstantBytes) {
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kDescriptors};
  const VkDescriptorPoolCreateInfo descriptors{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                               .maxSets = kCommands,
                                               .poolSizeCount = 1,
                                               .pPoolSizes = &size};
  descriptor_pool_ =
      connection.create<OwnedDescriptorPool>(vkCreateDescriptorPool, descriptors, "create a descriptor pool");

  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                     .queueFamilyIndex = connection.adapter().queue_family};
  command_pool_ = connection.create<OwnedCommandPool>(vkCreateCommandPool, pool, "create a command pool");
  const VkCommandBufferAllocateInfo commands{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             .commandPool = command_pool_.get(),
                                             .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                             .commandBufferCount = 1};
  connection.check(vkAllocateCommandBuffers(connection.device(), &commands, &commands_),
                   "create a command buffer");

  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  fence_ = connection.create<OwnedFence>(vkCreateFence, fence, "create a fence");
}

void Batch::begin() {
  VkDevice device = connection_.device();
  connection_.check(vkResetCommandPool(device, command_pool_.get(), 0), "reset a command pool");
  connection_.check(vkResetDescriptorPool(device, descriptor_pool_.get(), 0), "reset a descriptor pool");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  connection_.check(vkBeginCommandBuffer(commands_, &info), "record commands");
  used_ = {};
  command_count_ = 0;
  group_count_ = 0;
  bound_ = nullptr;
}

bool Batch::has(const Room& room) const {
  expect(room.constant_bytes <= kConstantBytes, "a dispatch has too many constants");
  return used_.descriptors + room.descriptors <= kDescriptors &&
         used_.upload_bytes + room.upload_bytes <= kPieceBytes &&
         used_.constant_bytes + room.constant_bytes <= kConstantBytes;
}

bool Batch::is_full() const {
  return command_count_ >= kCommands || group_count_ >= kGroups || used_.upload_bytes >= kPieceBytes;
}

void Batch::barrier() { barrier(kStages, kReads | kWrites); }

void Batch::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = accesses};
  vkCmdPipelineBarrier(commands_, kStages, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Batch::zero(VkBuffer buffer, std::size_t bytes) {
  vkCmdFillBuffer(commands_, buffer, 0, whole_words(bytes), 0);
  ++command_count_;
}

void Batch::copy(VkBuffer from, VkBuffer to, const VkBufferCopy& region) {
  const VkBufferCopy words{region.srcOffset, region.dstOffset, whole_words(region.size)};
  vkCmdCopyBuffer(commands_, from, to, 1, &words);
  ++command_count_;
}

std::span<std::byte> Batch::next_upload(std::size_t bytes) const {
  return uploads_.bytes().subspan(used_.upload_bytes, bytes);
}

void Batch::upload(VkBuffer to, std::size_t offset, std::size_t bytes) {
  copy(uploads_.handle(), to, {.srcOffset = used_.upload_bytes, .dstOffset = offset, .size = bytes});
  used_.upload_bytes += round_up(bytes, kAlignment);
}

void Batch::download(VkBuffer from, std::size_t offset, std::size_t bytes, const HostBuffer& to) {
  copy(from, to.handle(), {.srcOffset = offset, .size = bytes});
  // A fence alone does not bring the device's writes to the host.
  barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
}

void Batch::dispatch(const Stream::Dispatch& dispatch) {
  const Pipeline& pipeline = *dispatch.pipeline;
  if (bound_ != &pipeline) {
    vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
    bound_ = &pipeline;
  }
  if (pipeline.bindings != 0) {
    VkDescriptorSet set = describe_buffers(dispatch);
    vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout.get(), 0, 1, &set, 0,
                            nullptr);
  }
  if (pipeline.push_constant_bytes != 0) {
    vkCmdPushConstants(commands_, pipeline.layout.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                       pipeline.push_constant_bytes, dispatch.push_constants.data());
  }
  const auto [across, down] = dispatch.groups;
  vkCmdDispatch(commands_, across, down, 1);
  ++command_count_;
  group_count_ += std::uint64_t{across} * down;
}

VkDescriptorBufferInfo Batch::place_constants(std::span<const std::uint32_t> constants) {
  const std::size_t offset = used_.constant_bytes;
  std::memcpy(&constants_.bytes()[offset], constants.data(), constants.size_bytes());
  const std::size_t bytes = round_up(constants.size_bytes(), kAlignment);
  used_.constant_bytes += bytes;
  return {constants_.handle(), offset, bytes};
}

VkDescriptorSet Batch::describe_buffers(const Stream::Dispatch& dispatch) {
  buffers_.clear();
  for (const Stream::Binding& binding : dispatch.bindings) {
    buffers_.push_back({binding.memory->buffer, 0, binding.memory->bytes});
  }
  if (!dispatch.more_constants.empty()) buffers_.push_back(place_constants(dispatch.more_constants));

  VkDescriptorSetLayout layout = dispatch.pipeline->set_layout.get();
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = descriptor_pool_.get(),
                                         .descriptorSetCount = 1,
                                         .pSetLayouts = &layout};
  VkDescriptorSet set = nullptr;
  connection_.check(vkAllocateDescriptorSets(connection_.device(), &info, &set), "allocate descriptors");
  used_.descriptors += buffers_.size();

  // One write runs on from each binding into the next, since they are all alike.
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = static_cast<std::uint32_t>(buffers_.size()),
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = buffers_.data()};
  vkUpdateDescriptorSets(connection_.device(), 1, &write, 0, nullptr);
  return set;
}

void Batch::submit() {
  connection_.check(vkEndCommandBuffer(commands_), "record commands");
  VkFence fence = fence_.get();
  connection_.check(vkResetFences(connection_.device(), 1, &fence), "reset a fence");
  connection_.submit(commands_, fence);
}

void Batch::wait() { connection_.wait(fence_.get()); }

}  // namespace plait::vulkan
