#pragma once

#include <functional>

#include "bytecode/paths.h"

namespace plait::bytecode {

/// The comprehension that the loop at segment `head` is, where `yield` stands for adding an element.
///
/// Declines: a loop that does anything but bind, filter, loop further and add one element.
Expr fold_comprehension(Draft& draft, const Collector& collector, int head,
                        const std::function<Segment(int)>& segment_at);

}  // namespace plait::bytecode
