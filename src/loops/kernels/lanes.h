// Vectors in machine form: making them, folding them, and moving them to and from memory.
#pragma once

#include "ir/accumulator.h"
#include "ir/writer.h"
#include "loops/kernels/sweep.h"

namespace plait::loops {

/// 0, 1, 2...; for one lane, the constant 0.
ir::Value lane_numbers(ir::Pool& pool, int lanes);
ir::Value repeat_in_lanes(ir::Value scalar, int lanes);
/// Takes a lane from each of the values in turn. They have the same number of lanes.
ir::Value pack(const ir::Values& values);
ir::Value any_lane(ir::Value mask);
/// An int64 with a bit for each run of `width` lanes, set if one of them is true. For at most 32 runs.
ir::Value bits_of_runs(ir::Value mask, int width);
/// Folds a state of vectors into one of scalars, by halves.
ir::Values combine_lanes(const ir::Accumulator& accumulator, ir::Values state);

/// A vector of steps of one loop, from `first` on. Lanes past the end repeat the last step: they write what
/// it writes, which is harmless, and add nothing to the folds.
Sweep padded(const Sweep& sweep, ir::Value index, ir::Value first, ir::Value end, int lanes);

// `place` is a `Fetch` whose offset reads no memory. Consecutive lanes, in either direction, move as one
// vector.
ir::Value load(ir::Writer& writer, ir::Value place);
/// Does those reads within the expressions that are interleaved, each set as one long vector.
ir::ValueMap<ir::Value> load_interleaved(ir::Writer& writer, const ir::Values& expressions);
/// Interleaved places are stored as one long vector too, if nothing else is written to their array.
void store(ir::Writer& writer, const std::vector<Sweep::Effect>& effects);

}  // namespace plait::loops
