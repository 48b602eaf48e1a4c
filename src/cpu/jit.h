#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cpu/emit.h"
#include "support/log.h"

namespace plait::cpu {

/// Machine code in this process, which lives as long as this does. May be used from any thread.
class Code {
 public:
  struct Unit {
    const ir::Function* function;
    Convention convention;
  };

  Code();
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  /// Compiles some machine-form functions together, and gives their addresses.
  std::vector<void*> add(std::span<const Unit> units, const Log& log);

 private:
  struct Resources;
  std::unique_ptr<Resources> resources_;
};

}  // namespace plait::cpu
