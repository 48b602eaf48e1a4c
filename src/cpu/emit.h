#pragma once

#include <cstdint>
#include <string>

#include "ir/statement.h"

namespace llvm {
class Module;
}

namespace plait::cpu {

/// Which of the signatures in runtime/call.h a function has.
enum class Convention : std::uint8_t {
  Entry,
  Kernel,         ///< Its last two parameters are the bounds.
  PollingKernel,  ///< As a kernel, and its long loops poll for interrupts.
  Combine,        ///< As a kernel, with no use for the bounds.
};

/// How many slots some values take.
int count_slots(const ir::Values& values);

/// Adds a machine-form function to a module. Outside routines are named, never given by address.
void emit_function(llvm::Module& module, const std::string& name, const ir::Function& function,
                   Convention convention);

}  // namespace plait::cpu
