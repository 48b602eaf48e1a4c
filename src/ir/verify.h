#pragma once

#include <cstdint>

#include "ir/statement.h"

namespace plait::ir {

enum class Form : std::uint8_t { Graph, Loops, Machine };

/// Throws `InternalError` unless the function holds only statements of its form, every variable and index is
/// used within its scope, jumps match their labels, memory is read only where it may be, and blocks end well.
void verify(const Function& function, Form form);

}  // namespace plait::ir
