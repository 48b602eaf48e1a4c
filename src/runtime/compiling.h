// What the compiler needs of the thread and of the process that it runs in.
#pragma once

#include <functional>

namespace plait::runtime {

/// Whether enough of this thread's stack is left for the compiler, whose passes recurse.
bool has_ample_stack();

/// Does the work here if that is so, and otherwise on a thread of its own. Passes on what it throws.
void with_ample_stack(const std::function<void()>& work);

/// As `with_ample_stack`, and `fork` waits until it is done, since the child would find the compiler's locks
/// held for good. May be nested.
///
/// Requires: the work does not ask for the GIL, which the thread that forks has.
void run_compiler(const std::function<void()>& work);

/// Waits for the work under way, and holds up for good any that other threads start. For the end of the
/// process, when LLVM's static objects are destroyed.
void retire_compiler();

}  // namespace plait::runtime
