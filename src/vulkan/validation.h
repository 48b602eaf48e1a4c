// The Khronos validation layer, which the tests turn on by PLAIT_VULKAN_VALIDATE=1.
#pragma once

#include "vulkan/api.h"

namespace plait::vulkan {

bool wants_validation();

/// Asks for the layer, with its checks of synchronisation.
void add_validation(VkInstanceCreateInfo& info);

/// Keeps the layer's warnings and errors from now on.
void listen_to_validation(VkInstance instance);

/// Throws `InternalError` with what has been kept since the last call, on any thread, if there is anything.
void report_validation();

}  // namespace plait::vulkan
