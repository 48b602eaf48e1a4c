#include "vulkan/adapter.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "support/text.h"

namespace plait::vulkan {
namespace {

using shaders::Target;

// All three are part of Vulkan 1.2.
constexpr std::string_view kByteStorage = VK_KHR_8BIT_STORAGE_EXTENSION_NAME;
constexpr std::string_view kByteArithmetic = VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME;
constexpr std::string_view kFloatControls = VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME;

/// llvmpipe guards against endless loops with one counter for a whole shader, and says nothing when it runs
/// out.
constexpr std::int64_t kLlvmpipeTrips = 65535;

/// The structures that name our features, whether to ask about them or for them. They point at one another.
struct Features {
  explicit Features(bool with_bytes) {
    extend(all, short_storage);
    if (!with_bytes) return;
    extend(all, byte_storage);
    extend(all, byte_arithmetic);
  }
  Features(const Features&) = delete;
  Features& operator=(const Features&) = delete;

  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDevice16BitStorageFeatures short_storage{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  VkPhysicalDevice8BitStorageFeatures byte_storage{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDeviceShaderFloat16Int8Features byte_arithmetic{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
};

struct Properties {
  Properties(VkPhysicalDevice device, bool with_float_controls) {
    extend(all, subgroups);
    extend(all, allocations);
    if (with_float_controls) extend(all, floats);
    vkGetPhysicalDeviceProperties2(device, &all);
  }

  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceSubgroupProperties subgroups{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceMaintenance3Properties allocations{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceFloatControlsProperties floats{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES};
};

std::optional<std::uint32_t> compute_family(VkPhysicalDevice device) {
  const auto families = enumerate<VkQueueFamilyProperties>(
      [&](auto... list) { vkGetPhysicalDeviceQueueFamilyProperties(device, list...); });
  for (std::uint32_t family = 0; family < families.size(); ++family) {
    if ((families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) != 0) return family;
  }
  return std::nullopt;
}

std::vector<const char*> useful_extensions(VkPhysicalDevice device) {
  const auto listed = enumerate<VkExtensionProperties>([&](auto... list) {
    check(vkEnumerateDeviceExtensionProperties(device, nullptr, list...), "list a device's extensions");
  });
  std::vector<const char*> useful;
  for (const std::string_view name : {kByteStorage, kByteArithmetic, kFloatControls}) {
    if (std::ranges::any_of(listed, [&](const auto& extension) { return extension.extensionName == name; })) {
      useful.push_back(name.data());
    }
  }
  return useful;
}

const char* kind_of(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return "discrete";
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return "integrated";
    case VK_PHYSICAL_DEVICE_TYPE_VIRTUAL_GPU: return "virtual";
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return "software";
    default: return "other";
  }
}

/// The largest, and not the sum: a second heap is usually a window on the first.
std::uint64_t local_bytes(const VkPhysicalDeviceMemoryProperties& memory) {
  std::uint64_t bytes = 0;
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0) bytes = std::max(bytes, heap.size);
  }
  return bytes;
}

Target target_of(const Features& features, const Properties& properties) {
  const VkPhysicalDeviceFeatures& core = features.all.features;
  const VkPhysicalDeviceLimits& limits = properties.all.properties.limits;
  const VkPhysicalDeviceFloatControlsProperties& floats = properties.floats;
  constexpr VkFlags kShuffles = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT;
  const VkDeviceSize largest_buffer =
      std::min<VkDeviceSize>(limits.maxStorageBufferRange, properties.allocations.maxMemoryAllocationSize);

  Target target{
      .int64 = core.shaderInt64 != 0,
      .float64 = core.shaderFloat64 != 0,
      .int16 = core.shaderInt16 != 0 && features.short_storage.storageBuffer16BitAccess != 0,
      .int8 = features.byte_arithmetic.shaderInt8 != 0 && features.byte_storage.storageBuffer8BitAccess != 0,
      .shuffles = (properties.subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
                  (properties.subgroups.supportedOperations & kShuffles) == kShuffles,
      .float32_controls = {.keeps_specials = floats.shaderSignedZeroInfNanPreserveFloat32 != 0,
                           .keeps_subnormals = floats.shaderDenormPreserveFloat32 != 0},
      .float64_controls = {.keeps_specials = floats.shaderSignedZeroInfNanPreserveFloat64 != 0,
                           .keeps_subnormals = floats.shaderDenormPreserveFloat64 != 0},
      .rounds_to_nearest =
          floats.shaderRoundingModeRTEFloat32 != 0 && floats.shaderRoundingModeRTEFloat64 != 0,
      .group_size = std::min(limits.maxComputeWorkGroupSize[0], limits.maxComputeWorkGroupInvocations),
      .groups = std::min(limits.maxComputeWorkGroupCount[0], limits.maxComputeWorkGroupCount[1]),
      .shared_bytes = limits.maxComputeSharedMemorySize,
      .push_constant_bytes = limits.maxPushConstantsSize,
      .bindings = std::min({limits.maxPerStageDescriptorStorageBuffers, limits.maxDescriptorSetStorageBuffers,
                            limits.maxPerStageResources, kMostBindings}),
      // Rounded down, so that a buffer's size can be rounded up.
      .buffer_bytes = static_cast<std::uint32_t>(largest_buffer / kAlignment * kAlignment),
      .subgroup_size = properties.subgroups.subgroupSize,
  };
  if (std::string_view(properties.all.properties.deviceName).starts_with("llvmpipe")) {
    target.trips = kLlvmpipeTrips;
  }
  return target;
}

/// Some devices have one switch for the subnormals of all widths. Others tie only float16 to float64, which
/// does not concern us.
void tie_subnormals(Target& target, VkShaderFloatControlsIndependence independence) {
  if (independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE || !target.float64) return;
  const bool both = target.float32_controls.keeps_subnormals && target.float64_controls.keeps_subnormals;
  target.float32_controls.keeps_subnormals = target.float64_controls.keeps_subnormals = both;
}

}  // namespace

std::optional<Adapter> examine(VkPhysicalDevice device, int number, std::uint32_t version,
                               const Ceilings& ceilings) {
  VkPhysicalDeviceProperties basics;
  vkGetPhysicalDeviceProperties(device, &basics);
  version = std::min(version, basics.apiVersion);
  const std::optional<std::uint32_t> family = compute_family(device);
  if (version < VK_API_VERSION_1_1 || !family) return std::nullopt;

  Adapter adapter{.handle = device, .queue_family = *family, .extensions = useful_extensions(device)};
  vkGetPhysicalDeviceMemoryProperties(device, &adapter.memory);
  const auto has = [&](std::string_view extension) {
    return version >= VK_API_VERSION_1_2 || std::ranges::count(adapter.extensions, extension) != 0;
  };
  Features features(has(kByteStorage) && has(kByteArithmetic));
  vkGetPhysicalDeviceFeatures2(device, &features.all);
  const Properties properties(device, has(kFloatControls));

  Target target = target_of(features, properties);
  ceilings.lower(target);
  tie_subnormals(target, properties.floats.denormBehaviorIndependence);
  adapter.description = {number, basics.deviceName, kind_of(basics.deviceType), local_bytes(adapter.memory),
                         target};
  return adapter;
}

VkDevice create_device(const Adapter& adapter) {
  const Target& target = adapter.description.target;
  Features features(target.int8);
  VkPhysicalDeviceFeatures& core = features.all.features;
  core.robustBufferAccess = VK_TRUE;
  core.shaderInt64 = target.int64;
  core.shaderFloat64 = target.float64;
  core.shaderInt16 = features.short_storage.storageBuffer16BitAccess = target.int16;
  features.byte_arithmetic.shaderInt8 = features.byte_storage.storageBuffer8BitAccess = target.int8;

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = adapter.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.all,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<std::uint32_t>(adapter.extensions.size()),
      .ppEnabledExtensionNames = adapter.extensions.data()};
  VkDevice device = nullptr;
  check(vkCreateDevice(adapter.handle, &info, nullptr, &device), cat("open ", adapter.description.name));
  return device;
}

}  // namespace plait::vulkan
