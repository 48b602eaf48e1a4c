#include "calls/cycles.h"

#include <algorithm>
#include <limits>

namespace plait::calls {

std::vector<std::vector<std::size_t>> find_cycles(const std::vector<std::vector<std::size_t>>& successors) {
  constexpr std::size_t kUnseen = 0;
  constexpr std::size_t kFinished = std::numeric_limits<std::size_t>::max();
  struct Visit {
    std::size_t vertex;
    std::size_t height;  ///< Of `open`, with the vertex on top.
    std::size_t edges_taken = 0;
  };

  std::vector<std::vector<std::size_t>> cycles;
  std::vector<std::size_t> open;                                // Seen, and in no component yet.
  std::vector<std::size_t> lowest(successors.size(), kUnseen);  // The least height that a vertex reaches.
  std::vector<Visit> path;
  const auto visit = [&](std::size_t vertex) {
    open.push_back(vertex);
    lowest[vertex] = open.size();
    path.push_back({vertex, open.size()});
  };

  for (std::size_t start = 0; start < successors.size(); ++start) {
    if (lowest[start] == kUnseen) visit(start);
    while (!path.empty()) {
      auto& [vertex, height, edges_taken] = path.back();
      const std::vector<std::size_t>& edges = successors[vertex];
      if (edges_taken < edges.size()) {
        if (lowest[edges[edges_taken]] == kUnseen) {
          visit(edges[edges_taken]);
        } else {
          lowest[vertex] = std::min(lowest[vertex], lowest[edges[edges_taken++]]);
        }
        continue;
      }
      if (lowest[vertex] == height) {
        std::vector<std::size_t> component(open.begin() + static_cast<std::ptrdiff_t>(height - 1),
                                           open.end());
        open.resize(height - 1);
        for (const std::size_t member : component) lowest[member] = kFinished;
        std::ranges::sort(component);
        if (component.size() > 1 || std::ranges::find(edges, vertex) != edges.end()) {
          cycles.push_back(std::move(component));
        }
      }
      path.pop_back();
    }
  }
  std::ranges::sort(cycles);
  return cycles;
}

}  // namespace plait::calls
