// Buffers, and memory of the right type for them, straight from the driver.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "vulkan/api.h"
#include "vulkan/connection.h"

namespace plait::vulkan {

enum class Purpose {
  Arrays,     ///< Only the device sees them.
  Uploads,    ///< The host writes them, and the device reads them once.
  Constants,  ///< The host writes them, and every invocation of a shader reads them.
  Downloads,  ///< The host reads them.
};

/// Buffers of one size in one allocation. They are separate buffers, and not ranges of one, because robust
/// access confines a stray write only to its buffer.
struct Allocation {
  Allocation(Connection& connection, Purpose purpose, std::size_t bytes_each, std::size_t count);

  OwnedMemory memory;
  std::vector<OwnedBuffer> buffers;
  bool coherent = false;
};

/// A buffer that stays mapped. What the host writes needs no flush, as Vulkan always has coherent memory.
class HostBuffer {
 public:
  HostBuffer(Connection& connection, Purpose purpose, std::size_t bytes);

  [[nodiscard]] VkBuffer handle() const { return allocation_.buffers.front().get(); }
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  /// Lets the host see what the device has finished writing.
  void invalidate();

 private:
  Connection& connection_;
  Allocation allocation_;
  std::span<std::byte> bytes_;
};

}  // namespace plait::vulkan
