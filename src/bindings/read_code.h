// Describes CPython's code objects to the bytecode stage. The GIL must be held.
#pragma once

#include <nanobind/nanobind.h>

#include <map>

#include "bytecode/code.h"
#include "syntax/walk.h"

namespace plait::bindings {

/// Requires: `code` is a code object.
bytecode::Bytecode read_bytecode(nanobind::handle code);

/// A function as the bytecode reader gives it, and the code object of each `def` and lambda in it.
struct Recovered {
  syntax::Function function;
  std::map<syntax::NodeId, nanobind::handle> nested;  ///< Kept alive by the code around them.
};

/// Requires: `code` is a code object. Throws `syntax::NoDefinition`.
Recovered recover_function(nanobind::handle code);

}  // namespace plait::bindings
