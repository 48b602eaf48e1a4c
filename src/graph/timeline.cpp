#include "graph/timeline.h"

#include <algorithm>

#include "ir/traverse.h"

namespace plait::graph {

Timeline::Timeline(ir::Function& function) : aliases_(function) { add(function.body, -1); }

void Timeline::add(ir::Block& block, int loop) {
  for (ir::Statement& statement : block) {
    const int position = size();
    entries_.push_back({&statement, loop});
    for (const ir::Value target : targets_of(statement)) writes_.push_back({position, target});
    if (statement.as<ir::Invoke>() != nullptr) writes_.push_back({position});
    for (ir::Block* inner : blocks_of(statement)) {
      add(*inner, statement.as<ir::Loop>() != nullptr ? position : loop);
    }
    entries_[position].end = size();
  }
}

int Timeline::outermost_loop(int earlier, int later) const {
  int outermost = -1;
  for (int loop = entries_[later].loop; loop > earlier; loop = entries_[loop].loop) outermost = loop;
  return outermost;
}

bool Timeline::may_change(const ir::Values& arrays, int earlier, int later) const {
  const int loop = outermost_loop(earlier, later);
  const int end = loop >= 0 ? entries_[loop].end : later;
  for (auto write = std::ranges::upper_bound(writes_, earlier, {}, &Write::position);
       write != writes_.end() && write->position < end; ++write) {
    if (write->array ? aliases_.may_overlap_any(write->array, arrays) : !arrays.empty()) return true;
  }
  return false;
}

}  // namespace plait::graph
