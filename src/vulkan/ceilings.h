// PLAIT_VULKAN_LIMITS, by which the tests make a device seem a lesser one.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "shaders/target.h"

namespace plait::vulkan {

class Ceilings {
 public:
  /// From a list such as "float64=0,buffer_bytes=4096". Throws `std::invalid_argument` for anything else.
  explicit Ceilings(std::string_view setting);

  /// A field that is already below its ceiling stays as it is.
  void lower(shaders::Target& target) const;

 private:
  std::vector<std::function<void(shaders::Target&)>> steps_;
};

}  // namespace plait::vulkan
