// The devices that Vulkan offers. Nothing of Vulkan is loaded until one of these functions is called.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "shaders/target.h"

namespace plait::vulkan {

/// There is no such device, or it has failed. No fault of ours, nor of the program's.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

struct Description {
  int number;  ///< As in "vulkan:N".
  std::string name;
  std::string kind;  ///< "discrete", "integrated", "virtual", "software" or "other".
  std::uint64_t memory_bytes;
  shaders::Target target;
};

/// Those with Vulkan 1.1 and a compute queue. None if there is no loader or no driver.
std::vector<Description> list_devices();

class Context;
class Pipeline;

/// Lives as long as the process. May be used from many threads at once.
class Device {
 public:
  /// Without a number, a discrete GPU if there is one, and a software device only if there is nothing else.
  /// Every feature that its target names is enabled, as is robust access to buffers.
  static Device& open(std::optional<int> number);

  [[nodiscard]] const Description& description() const;

  /// For a module whose entry point is "main", and whose storage buffers are bindings 0 to `bindings - 1` of
  /// set 0. Equal modules share a pipeline, which is compiled once.
  const Pipeline& pipeline(std::span<const std::uint32_t> module, int bindings, int push_constant_bytes);

  ~Device() = delete;

 private:
  friend class Stream;
  explicit Device(std::unique_ptr<Context> context);

  std::unique_ptr<Context> context_;
};

}  // namespace plait::vulkan
