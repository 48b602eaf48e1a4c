// From what compiled code leaves to Python objects.
#pragma once

#include "bindings/handles.h"
#include "bindings/inputs.h"
#include "graph/program.h"
#include "runtime/call.h"

namespace plait::bindings {

/// The object that an exit returns or raises. New arrays take their memory over from the heap.
nb::object make_result(const graph::Form& form, const runtime::Slot* slots, const Inputs& inputs,
                       const Handles& handles, runtime::Heap& heap);

/// Raises an exception with the user's lines in its traceback.
[[noreturn]] void raise_at(nb::handle exception, std::span<const ir::Location> traceback,
                           const Handles& handles);

}  // namespace plait::bindings
