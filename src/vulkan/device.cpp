#include "vulkan/device.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "support/text.h"
#include "vulkan/context.h"
#include "vulkan/instance.h"
#include "vulkan/validation.h"

namespace plait::vulkan {
namespace {

constexpr std::string_view kKindsByPreference[] = {"discrete", "integrated", "virtual", "other", "software"};

const Adapter& choose_adapter(std::optional<int> number) {
  const auto& [adapters, absence] = Instance::get();
  if (adapters.empty()) throw DeviceError("There is no Vulkan device: " + absence);
  if (!number) {
    return *std::ranges::min_element(adapters, {}, [](const Adapter& adapter) {
      return std::ranges::find(kKindsByPreference, adapter.description.kind);
    });
  }
  if (*number >= 0 && std::cmp_less(*number, adapters.size())) return adapters[*number];
  throw DeviceError(
      cat("There is no device vulkan:", *number, ", only ",
          join(adapters, ", ", [](const Adapter& adapter) { return label(adapter.description); })));
}

}  // namespace

std::vector<Description> list_devices() {
  std::vector<Description> descriptions;
  for (const Adapter& adapter : Instance::get().adapters) descriptions.push_back(adapter.description);
  report_validation();
  return descriptions;
}

Device::Device(std::unique_ptr<Context> context) : context_(std::move(context)) {}

Device& Device::open(std::optional<int> number) {
  const Adapter& adapter = choose_adapter(number);
  static std::mutex mutex;
  static auto& opened = *new std::map<const Adapter*, Device*>;
  const std::scoped_lock lock(mutex);
  Device*& device = opened[&adapter];
  if (device == nullptr) device = new Device(std::make_unique<Context>(adapter));
  device->context_->connection.require_usable();
  report_validation();
  return *device;
}

const Description& Device::description() const { return context_->connection.adapter().description; }

const Pipeline& Device::pipeline(std::span<const std::uint32_t> module, int bindings,
                                 int push_constant_bytes) {
  context_->connection.require_usable();
  const Pipeline& pipeline = context_->pipelines.get(module, bindings, push_constant_bytes);
  report_validation();
  return pipeline;
}

}  // namespace plait::vulkan
