#pragma once

#include "ir/value.h"

namespace plait::shaders {

/// The same value in simpler operations, if SPIR-V has no instruction for it or Vulkan leaves some of its
/// cases undefined. Otherwise nothing.
ir::Value expand(ir::Value value);

}  // namespace plait::shaders
