#include "bindings/library_calls.h"

#include "support/error.h"

namespace plait::bindings {

std::variant<graph::Form, graph::Failure> predict_result(const graph::LibraryCall& call,
                                                         std::string_view /*advice*/, Handles& /*handles*/) {
  throw graph::Refusal{call.name + " is not compiled"};
}

void run_library_call(const graph::LibraryCall& /*call*/, const runtime::Slot* /*in*/, runtime::Slot* /*out*/,
                      runtime::Call& /*caller*/, const Handles& /*handles*/) {
  internal_error("a library call was refused, and is yet made");
}

}  // namespace plait::bindings
