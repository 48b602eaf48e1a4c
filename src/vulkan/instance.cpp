#include "vulkan/instance.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "vulkan/validation.h"

namespace plait::vulkan {
namespace {

constinit std::atomic<bool> loaded = false;
constinit std::atomic<bool> forked = false;
[[maybe_unused]] const int kForkHandler = pthread_atfork(nullptr, nullptr, [] { forked = loaded.load(); });

/// Null if there is no driver.
VkInstance create_instance(std::uint32_t version) {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pEngineName = "Plait", .apiVersion = version};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  const bool validates = wants_validation();
  if (validates) add_validation(info);

  VkInstance instance = nullptr;
  const VkResult result = vkCreateInstance(&info, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return nullptr;
  if (result == VK_ERROR_LAYER_NOT_PRESENT && validates) {
    throw DeviceError(
        "PLAIT_VULKAN_VALIDATE asks for the Khronos validation layer, which is not installed (on Debian and "
        "Ubuntu, it is vulkan-validationlayers)");
  }
  check(result, "start");
  // The loader's own entry points, which serve every device.
  volkLoadInstance(instance);
  if (validates) listen_to_validation(instance);
  return instance;
}

std::vector<VkPhysicalDevice> physical_devices(VkInstance instance) {
  return enumerate<VkPhysicalDevice>([&](std::uint32_t* count, VkPhysicalDevice* devices) {
    const VkResult result = vkEnumeratePhysicalDevices(instance, count, devices);
    // The loader's way to say that drivers are installed, and that none has found its hardware.
    if (result == VK_ERROR_INITIALIZATION_FAILED) {
      *count = 0;
    } else {
      check(result, "list the devices");
    }
  });
}

Instance load() {
  const char* limits = std::getenv("PLAIT_VULKAN_LIMITS");  // NOLINT(concurrency-mt-unsafe)
  const Ceilings ceilings(limits != nullptr ? limits : "");

  if (volkInitialize() != VK_SUCCESS)
    return {.absence = "the Vulkan loader, libvulkan.so.1, is not installed"};
  const std::uint32_t version = std::min(volkGetInstanceVersion(), VK_API_VERSION_1_2);
  if (version < VK_API_VERSION_1_1) return {.absence = "the Vulkan loader is older than version 1.1"};
  VkInstance handle = create_instance(version);
  if (handle == nullptr) return {.absence = "the Vulkan loader found no driver"};

  std::vector<Adapter> adapters;
  for (VkPhysicalDevice device : physical_devices(handle)) {
    if (auto adapter = examine(device, static_cast<int>(adapters.size()), version, ceilings)) {
      adapters.push_back(*std::move(adapter));
    }
  }
  if (adapters.empty()) return {.absence = "no driver found a device with Vulkan 1.1 and a compute queue"};
  return {.adapters = std::move(adapters)};
}

}  // namespace

const Instance& Instance::get() {
  refuse_if_forked();
  // Before the static's lock is taken, which a child forked in the meantime would wait on for ever.
  loaded = true;
  static const Instance& instance = *new Instance(load());
  // Without a device, a child has nothing to trip over, and can be told why there is none.
  loaded = !instance.adapters.empty();
  return instance;
}

bool is_forked() { return forked; }

void refuse_if_forked() {
  if (!is_forked()) return;
  throw DeviceError(
      "Vulkan cannot be used in a process that was forked after Vulkan was loaded; start the process with "
      "multiprocessing's 'spawn' or 'forkserver' method");
}

}  // namespace plait::vulkan
