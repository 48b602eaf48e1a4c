// Vulkan as this process has loaded it.
//
// Neither the instance nor a device is ever destroyed. At exit, drivers and layers take themselves apart in
// an order that we cannot know, and a call into them from a destructor of ours could come too late.
#pragma once

#include <string>
#include <vector>

#include "vulkan/adapter.h"

namespace plait::vulkan {

struct Instance {
  /// Loads Vulkan on the first call.
  static const Instance& get();

  std::vector<Adapter> adapters;  ///< By their numbers.
  std::string absence;            ///< Why there are none, if there are none.
};

/// Whether this process was forked from one that had loaded Vulkan. It then has the driver's locks without
/// its threads, and must neither call it nor take a lock of ours.
bool is_forked();

/// Throws `DeviceError` if so.
void refuse_if_forked();

}  // namespace plait::vulkan
