// A trace of all the calls of each jitted function, for `plait run`. Needs the GIL.
#pragma once

#include "bindings/callable.h"

namespace plait::bindings::profile {

/// Concerns the dispatchers and hooks that are made from now on.
void start();
bool has_started();

/// Functions that have one definition, such as the closures of one factory, count as one.
void add_function(nb::handle function);

/// Makes a call of a dispatcher, which wraps `function`, or of a hook, for which that is null.
nb::object call(Callable& callable, nb::handle function, PyObject* const* arguments, std::size_t positional,
                PyObject* keywords);

/// The code and the description of the trace of each function, in the order in which they were jitted.
/// Lets go of all that the traces hold, so that the program's objects are finalised as usual.
nb::list finish();

}  // namespace plait::bindings::profile
