// The calls that compiled code makes of NumPy's and SciPy's own routines.
#pragma once

#include <string_view>
#include <variant>

#include "bindings/handles.h"
#include "graph/host.h"
#include "runtime/call.h"

namespace plait::bindings {

/// "Generator" or "RandomState" for an object of exactly that class of NumPy's, and otherwise null.
const char* random_generator_name(PyObject* object);

/// As `graph::Host::predict`.
std::variant<graph::Form, graph::Failure> predict_result(const graph::LibraryCall& call,
                                                         std::string_view advice, Handles& handles);

/// Makes the call, with the GIL held. Each array in `out` has one reference and an identity of its own.
void run_library_call(const graph::LibraryCall& call, const runtime::Slot* in, runtime::Slot* out,
                      runtime::Call& caller, const Handles& handles);

}  // namespace plait::bindings
