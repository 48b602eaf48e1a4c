// The passes of src/breaks, on `ast` nodes, for `plait._breaks`.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>

#include "syntax/walk.h"

namespace plait::bindings {

void bind_breaks(nanobind::module_& module);

/// None, or the number by which `node_at` finds this node in the `ast` that its tree was read from.
nanobind::object number_of(std::optional<syntax::NodeId> node);

}  // namespace plait::bindings
