// What makes the machine code, and for what: for `plait info`.
#pragma once

#include <string>

namespace plait::cpu {

std::string llvm_version();

/// LLVM's name for this processor, such as "znver3".
std::string processor_name();

}  // namespace plait::cpu
