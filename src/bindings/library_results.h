// From what a library routine returns to what compiled code takes.
#pragma once

#include "bindings/handles.h"
#include "graph/object.h"
#include "runtime/call.h"

namespace plait::bindings {

/// While one exists, NumPy allocates in such a way that `take_result` need not copy.
class AdoptableMemory {
 public:
  AdoptableMemory();
  AdoptableMemory(const AdoptableMemory&) = delete;
  AdoptableMemory& operator=(const AdoptableMemory&) = delete;
  ~AdoptableMemory();

 private:
  nb::object previous_;
};

/// Throws `graph::Refusal` for what compiled code cannot hold.
graph::Form form_of_result(nb::handle result, Handles& handles);

/// Memory order aside, since strides travel with an array.
bool has_form(nb::handle result, const graph::Form& form, const Handles& handles);

/// Whether the result holds one of the arrays among the arguments, or a view of one, that is not empty.
bool shares_memory(nb::handle result, nb::handle arguments);

/// Fills the slots. Requires: the result has the form, and has no other user, as its arrays may lose their
/// memory.
void take_result(nb::handle result, const graph::Form& form, runtime::Slot* slots, runtime::Call& caller,
                 const Handles& handles);

}  // namespace plait::bindings
