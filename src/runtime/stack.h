#pragma once

#include <cstddef>
#include <cstdint>

namespace plait::runtime {

/// The lowest address of this thread's stack from which compiled code may nest another call. It leaves room
/// to compile a kernel there, or to call a library.
std::uintptr_t stack_limit();

/// How far the caller is above that.
std::size_t stack_left();

}  // namespace plait::runtime
