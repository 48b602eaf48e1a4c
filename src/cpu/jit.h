#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cpu/emit.h"
#include "support/log.h"

namespace plait::cpu {

struct Unit {
  const ir::Function* function;
  Convention convention;
};

/// Machine code that is yet to be linked. It holds no addresses.
struct Object {
  std::string file;
  std::vector<std::string> functions;  ///< The symbol of each unit.
  std::vector<std::string> routines;   ///< The symbols that it calls.
};

/// Compiles some machine-form functions together. May be called from any thread.
Object compile(std::span<const Unit> units, const Log& log);

/// Whether a function has a loop or invokes a procedure.
bool repeats(const ir::Function& function);

/// All that `compile` depends on, beside its units and our own binary: LLVM, the processor and the libraries.
const std::string& describe_machine();

/// Machine code in this process, which lives as long as this does. May be used from any thread.
class Code {
 public:
  Code();
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  /// Gives the addresses of its functions.
  std::vector<void*> load(const Object& object, const Log& log);

 private:
  struct Resources;
  std::unique_ptr<Resources> resources_;
};

}  // namespace plait::cpu
