#include "vulkan/pipeline.h"

#include <utility>

#include "support/error.h"
#include "vulkan/validation.h"

namespace plait::vulkan {
namespace {

OwnedSetLayout create_set_layout(Connection& connection, std::uint32_t bindings) {
  std::vector<VkDescriptorSetLayoutBinding> buffers;
  for (std::uint32_t binding = 0; binding < bindings; ++binding) {
    buffers.push_back({.binding = binding,
                       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                       .descriptorCount = 1,
                       .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT});
  }
  const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                             .bindingCount = bindings,
                                             .pBindings = buffers.data()};
  return connection.create<OwnedSetLayout>(vkCreateDescriptorSetLayout, info, "lay out a shader's buffers");
}

OwnedPipelineLayout create_layout(Connection& connection, VkDescriptorSetLayout set,
                                  std::uint32_t push_constant_bytes) {
  const VkPushConstantRange range{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT, .size = push_constant_bytes};
  const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                        .setLayoutCount = 1,
                                        .pSetLayouts = &set,
                                        .pushConstantRangeCount = push_constant_bytes != 0 ? 1U : 0U,
                                        .pPushConstantRanges = &range};
  return connection.create<OwnedPipelineLayout>(vkCreatePipelineLayout, info, "lay out a pipeline");
}

OwnedPipeline compile(Connection& connection, std::span<const std::uint32_t> words, VkPipelineLayout layout) {
  const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                             .codeSize = words.size_bytes(),
                                             .pCode = words.data()};
  const auto module = connection.create<OwnedModule>(vkCreateShaderModule, module_info, "load a shader");
  // At once, since a driver may crash on an invalid module.
  report_validation();

  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main"},
      .layout = layout};
  const auto create_one = [](VkDevice device, auto... rest) {
    return vkCreateComputePipelines(device, nullptr, 1, rest...);
  };
  return connection.create<OwnedPipeline>(create_one, info, "compile a shader");
}

}  // namespace

Pipeline::Pipeline(Connection& connection, std::span<const std::uint32_t> module, std::uint32_t bindings,
                   std::uint32_t push_constant_bytes)
    : bindings(bindings),
      push_constant_bytes(push_constant_bytes),
      set_layout(create_set_layout(connection, bindings)),
      layout(create_layout(connection, set_layout.get(), push_constant_bytes)),
      handle(compile(connection, module, layout.get())) {
  // Here, so that a faulty pipeline is not kept for a caller who would hear nothing of it.
  report_validation();
}

const Pipeline& Pipelines::get(std::span<const std::uint32_t> module, std::uint32_t bindings,
                               std::uint32_t push_constant_bytes) {
  expect(bindings <= connection_.target().bindings, "a shader has more bindings than its target allows");
  expect(push_constant_bytes <= connection_.target().push_constant_bytes,
         "a shader has more push constants than its target allows");
  Entry& entry = entry_for({bindings, push_constant_bytes, {module.begin(), module.end()}});
  const std::scoped_lock lock(entry.mutex);
  if (!entry.pipeline) entry.pipeline.emplace(connection_, module, bindings, push_constant_bytes);
  return *entry.pipeline;
}

Pipelines::Entry& Pipelines::entry_for(Key key) {
  const std::scoped_lock lock(mutex_);
  return entries_[std::move(key)];
}

}  // namespace plait::vulkan
