// From what a library routine returns to what compiled code takes.
#pragma once

#include "bindings/handles.h"
#include "graph/object.h"
#include "runtime/call.h"

namespace plait::bindings {

/// Throws `graph::Refusal` for what compiled code cannot hold.
graph::Form form_of_result(nb::handle result, Handles& handles);

/// Memory order aside, since strides travel with an array.
bool has_form(nb::handle result, const graph::Form& form, const Handles& handles);

/// Whether the result holds one of the arrays among the arguments, or a view of one.
bool shares_memory(nb::handle result, nb::handle arguments);

/// Fills the slots. Requires: the result has the form, and is not used again, as it may lose its memory.
void take_result(nb::handle result, const graph::Form& form, runtime::Slot* slots, runtime::Call& caller,
                 const Handles& handles);

}  // namespace plait::bindings
