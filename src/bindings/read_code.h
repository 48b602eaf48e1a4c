// Describes CPython's code objects to the bytecode stage. The GIL must be held.
#pragma once

#include <nanobind/nanobind.h>

#include "bytecode/code.h"

namespace plait::bindings {

/// Requires: `code` is a code object.
bytecode::Bytecode read_bytecode(nanobind::handle code);

}  // namespace plait::bindings
