// From what compiled code leaves to Python objects.
#pragma once

#include "bindings/version.h"
#include "runtime/call.h"

namespace plait::bindings {

/// Carries the changes in the tables of inputs over to their objects, and gives the object that an exit
/// returns or raises, if `form` is not null. New arrays take their memory over from the heap.
nb::object finish_call(const Version& version, const Inputs& inputs, runtime::Heap& heap,
                       const graph::Form* form, const runtime::Slot* slots);

/// Raises an exception with the user's lines in its traceback.
[[noreturn]] void raise_at(nb::handle exception, std::span<const ir::Location> traceback,
                           const PythonCodes& codes);

}  // namespace plait::bindings
