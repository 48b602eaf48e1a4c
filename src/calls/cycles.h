#pragma once

#include <cstddef>
#include <vector>

namespace plait::calls {

/// The strongly connected components that hold a cycle, of the graph with these successors for each vertex.
/// Each is sorted, and so is the list. Tarjan's algorithm, with a stack of its own.
std::vector<std::vector<std::size_t>> find_cycles(const std::vector<std::vector<std::size_t>>& successors);

}  // namespace plait::calls
