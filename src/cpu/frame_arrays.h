#pragma once

#include <cstdint>

#include "ir/statement.h"

namespace plait::cpu {

/// The arrays of an entry or a procedure that can live in its stack frame, each with its size in bytes. They
/// need no allocation and no count, and LLVM keeps those whose subscripts are all constants in registers.
///
/// Requires: the machine form.
/// Declines: an array that is not small and of a constant shape; one that is returned, stored, carried by a
///           jump or given to a routine that could keep it; and any beyond the first `budget` bytes.
ir::ValueMap<std::int64_t> frame_arrays(const ir::Block& body, std::int64_t budget);

}  // namespace plait::cpu
