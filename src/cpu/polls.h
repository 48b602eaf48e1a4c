// Which loops poll for interrupts, and how often. See runtime/interrupts.h.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ir/statement.h"

namespace plait::cpu {

struct Polling {
  /// With more than one, the loop goes in strips, within which it is as it would be without polls.
  std::int64_t trips_to_a_poll = 1;
  bool is_outermost = false;
  /// The positions in its state of the arrays that trade places, as after `alternate_buffers`.
  std::vector<std::size_t> alternating;
};

/// Leaves out the loops that are sure to end within a millisecond or so.
std::map<ir::Label, Polling> plan_polls(const ir::Block& body);

/// Whether code that is compiled from now on polls. Only so that benchmarks can tell what that costs.
void set_polling(bool is_wanted);
bool is_polling();

}  // namespace plait::cpu
