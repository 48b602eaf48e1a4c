#include "vulkan/validation.h"

#include <atomic>
#include <cstdlib>
#include <iterator>
#include <mutex>
#include <string>
#include <utility>

#include "support/error.h"

namespace plait::vulkan {
namespace {

constexpr const char* kLayer = "VK_LAYER_KHRONOS_validation";
constexpr const char* kExtensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                       VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
constexpr VkValidationFeatureEnableEXT kChecks = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
constexpr VkValidationFeaturesEXT kFeatures{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                            .enabledValidationFeatureCount = 1,
                                            .pEnabledValidationFeatures = &kChecks};

struct Complaints {
  std::atomic<bool> any;
  std::mutex mutex;
  std::string text;
};

/// Never destroyed, since the layer has threads that outlive our statics.
Complaints& complaints = *new Complaints;

VKAPI_ATTR VkBool32 VKAPI_CALL keep(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                    VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                    const VkDebugUtilsMessengerCallbackDataEXT* message, void* /*context*/) {
  const std::scoped_lock lock(complaints.mutex);
  complaints.text += cat("\n", message->pMessage);
  complaints.any = true;
  return VK_FALSE;
}

}  // namespace

bool wants_validation() {
  const char* setting = std::getenv("PLAIT_VULKAN_VALIDATE");  // NOLINT(concurrency-mt-unsafe)
  return setting != nullptr && std::string_view(setting) == "1";
}

void add_validation(VkInstanceCreateInfo& info) {
  info.pNext = &kFeatures;
  info.enabledLayerCount = 1;
  info.ppEnabledLayerNames = &kLayer;
  info.enabledExtensionCount = std::size(kExtensions);
  info.ppEnabledExtensionNames = kExtensions;
}

void listen_to_validation(VkInstance instance) {
  // General messages are left out: they are the loader's, about whatever drivers the machine has installed.
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity =
          VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType =
          VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = keep};
  VkDebugUtilsMessengerEXT messenger = nullptr;
  check(vkCreateDebugUtilsMessengerEXT(instance, &info, nullptr, &messenger), "listen to validation");
}

void report_validation() {
  if (!complaints.any) return;
  const std::scoped_lock lock(complaints.mutex);
  if (complaints.any.exchange(false)) {
    throw InternalError("Vulkan's validation layer objects:" + std::exchange(complaints.text, {}));
  }
}

}  // namespace plait::vulkan
