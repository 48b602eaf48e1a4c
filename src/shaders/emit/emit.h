// From the IR of an invocation to a module for Vulkan 1.1.
#pragma once

#include <map>
#include <optional>

#include "ir/aliases.h"
#include "shaders/emit/interface.h"
#include "shaders/invocation.h"
#include "shaders/job.h"

namespace plait::shaders {

class Emitter {
 public:
  Emitter(const Target& target, const ir::Function& host)
      : target_(target), fast_math_(host.fast_math), aliases_(host) {}

  /// Adds to `arguments` what the host must compute. Throws `Declined`.
  Shader emit(const Invocation& invocation, Arguments& arguments);

 private:
  class Module;

  /// Throws `Declined` if there is none.
  const ir::Function& routine(ir::MathFunction function, ir::DType dtype);
  /// Those in the routines that the block calls for values that it computes itself.
  int count_called_loops(const ir::Block& block, const std::function<bool(ir::Value)>& is_computed);

  const Target& target_;
  bool fast_math_;
  ir::Aliases aliases_;
  std::map<std::pair<ir::MathFunction, ir::DType>, std::optional<ir::Function>> routines_;
};

}  // namespace plait::shaders
