// What attributes, globals and imports do to values. Each function sets up a rule, as in `containers.h`.
#pragma once

#include <string_view>

#include "calls/heap.h"

namespace plait::calls {

// Names must outlive the heap, as those in a syntax tree do.

void load_attribute(Heap& heap, Node base, std::string_view name, Node out);
void store_attribute(Heap& heap, Node base, std::string_view name, Node value);

/// The global `name` of a function whose module is one of `modules`.
Variable global_variable(Heap& heap, Node modules, std::string_view name);

/// The module that such a function imports as `name`, after `level` dots.
Node import_module(Heap& heap, Node modules, std::string_view name, int level);

}  // namespace plait::calls
