#include "cpu/about.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Host.h>

#include <llvm/ADT/StringRef.h>

namespace plait::cpu {

std::string llvm_version() { return LLVM_VERSION_STRING; }

std::string processor_name() { return llvm::sys::getHostCPUName().str(); }

}  // namespace plait::cpu
