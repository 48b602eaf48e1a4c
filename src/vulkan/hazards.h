// Which commands of a stream need a barrier before them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

namespace plait::vulkan {

/// The commands of a stream are numbered from 1.
using CommandNumber = std::int64_t;

struct LastUses {
  CommandNumber read = 0;
  CommandNumber write = 0;
};

struct Access {
  LastUses* buffer;
  bool writes;  ///< If not, it reads.
};

/// A barrier is global, and reaches back into earlier batches. So one number says what needs no further one.
class Hazards {
 public:
  /// Notes the next command. Returns whether a barrier must come before it, and takes it that one will.
  [[nodiscard]] bool add_command(std::span<const Access> accesses) {
    const bool conflicts = std::ranges::any_of(accesses, [&](const Access& access) {
      return access.buffer->write > settled_ || (access.writes && access.buffer->read > settled_);
    });
    if (conflicts) settled_ = latest_;
    ++latest_;
    for (const auto [buffer, writes] : accesses) (writes ? buffer->write : buffer->read) = latest_;
    return conflicts;
  }

  /// Notes that the host has waited for the commands up to this one. Their fence has made their writes
  /// available, and any later submission makes those visible.
  void settle(CommandNumber command) { settled_ = std::max(settled_, command); }

  [[nodiscard]] CommandNumber latest() const { return latest_; }

 private:
  CommandNumber latest_ = 0;
  CommandNumber settled_ = 0;
};

}  // namespace plait::vulkan
