// Vectors in machine form: making them, folding them, and moving them to and from memory.
#pragma once

#include "ir/accumulator.h"
#include "ir/writer.h"

namespace plait::loops {

/// 0, 1, 2...; for one lane, the constant 0.
ir::Value lane_numbers(ir::Pool& pool, int lanes);
ir::Value repeat_in_lanes(ir::Value scalar, int lanes);
ir::Value any_lane(ir::Value mask);
/// Folds a state of vectors into one of scalars, by halves.
ir::Values combine_lanes(const ir::Accumulator& accumulator, ir::Values state);

// `place` is a `Fetch` whose offset reads no memory. Consecutive lanes, in either direction, move as one
// vector.
ir::Value load(ir::Writer& writer, ir::Value place);
void store(ir::Writer& writer, ir::Value place, ir::Value value);

}  // namespace plait::loops
