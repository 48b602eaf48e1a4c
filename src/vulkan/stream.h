// Work for a device, in order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "vulkan/device.h"

namespace plait::vulkan {

/// Memory on the device. It may be dropped while commands that use it are still to run. Only the stream
/// that allocated it may use it; while that stream lives, dropping it counts as a use of the stream.
class Storage;
using Memory = std::shared_ptr<Storage>;

/// Commands behave as if each ran to its end before the next, but are submitted in batches, with a barrier
/// only where one touches memory that another writes. For one thread at a time. Any member may throw
/// `DeviceError`.
class Stream {
 public:
  struct Binding {
    Storage* memory;  ///< May occur in several bindings.
    bool reads;
    bool writes;
  };
  struct Dispatch {
    const Pipeline* pipeline;
    std::span<const Binding> bindings;
    std::span<const std::uint32_t> push_constants;
    /// Unless empty, bound read-only after `bindings`: what does not fit among the push constants.
    std::span<const std::uint32_t> more_constants;
    std::array<std::uint32_t, 2> groups;
  };
  struct Counts {
    std::int64_t dispatches = 0;
    std::int64_t barriers = 0;
    std::int64_t submissions = 0;
    std::int64_t waits = 0;
    std::int64_t fresh_allocations = 0;  ///< Those for which the driver was asked.
  };

  /// Cheap after the first: what a stream needs is kept by the device for the next one.
  explicit Stream(Device& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  /// Waits for what has been submitted, and drops the rest.
  ~Stream();

  /// Of at least that size, which may be zero and is within the target's limit. Its contents are unspecified.
  Memory allocate(std::size_t bytes);

  // These four concern the first `bytes` of the memory, any number of them, and may overwrite the next three.

  void zero(Storage& memory, std::size_t bytes);
  void copy(Storage& from, Storage& to, std::size_t bytes);
  /// Has `fill` write each successive piece, given its offset. The host's data may change once this returns.
  void upload(Storage& memory, std::size_t bytes,
              const std::function<void(std::size_t offset, std::span<std::byte> piece)>& fill);
  /// Waits for the commands so far, and shows `take` each successive piece.
  void download(Storage& memory, std::size_t bytes,
                const std::function<void(std::size_t offset, std::span<const std::byte> piece)>& take);

  void dispatch(const Dispatch& dispatch);
  /// Waits for the commands so far.
  void finish();
  /// The same, when nothing of theirs is needed, so it does not count as a wait.
  void catch_up();

  [[nodiscard]] const Counts& counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace plait::vulkan
