// The mathematical library of shaders. Vulkan has no float64 `exp`, `log`, `pow` or trigonometry, and
// promises too little of its float32 ones.
#pragma once

#include <optional>

#include "ir/statement.h"

namespace plait::shaders {

/// What `Op::Call` means for one dtype, or nothing if there is no such routine.
///
/// Ensures: scalar machine form without memory: `If`, `Scope`, `Loop` and `Jump`, and a `Leave` with the one
///          result. It calls no other routine. One for float32 or complex64 uses no
///          float64.
std::optional<ir::Function> write_routine(ir::MathFunction function, ir::DType dtype);

}  // namespace plait::shaders
