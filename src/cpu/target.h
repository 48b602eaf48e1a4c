#pragma once

#include <string>

namespace plait::cpu {

/// What code generation needs to know of the processor that it runs on.
struct Target {
  /// 512-bit vectors slow some processors down, and gain little on loops bound by memory.
  int vector_bytes = 16;
  /// For SLEEF's routines and the kernels that call them, which are up to twice as fast in 512 bits.
  int math_bytes = 16;
  /// Ends the names of SLEEF's routines. Without one, each call goes through a dispatcher.
  std::string sleef_suffix;
  /// Starts the names of glibc's vector routines, if any are used.
  std::string glibc_prefix;

  static const Target& host();
};

}  // namespace plait::cpu
