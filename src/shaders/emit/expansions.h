#pragma once

#include "ir/value.h"

namespace plait::shaders {

/// The same value in simpler operations, if SPIR-V has no instruction for it, Vulkan leaves some of its
/// cases undefined, or a driver gets them wrong. Otherwise nothing.
ir::Value expand(ir::Value value);

}  // namespace plait::shaders
