#pragma once

#include <vector>

#include "ir/writer.h"
#include "loops/kernels/recurrences.h"
#include "loops/kernels/skipping.h"
#include "loops/kernels/sweep.h"

namespace plait::loops {

/// Writes sweeps as explicit loops, loads and stores.
///
/// We know the dependences and the strides, so we vectorise here and do not hope that a back end rediscovers
/// them. A read, or a reduction, is done outside every loop that it does not depend on. Reductions over the
/// same extents share their loops. The order of a reduction depends on the bounds of its loops alone.
class Scheduler {
 public:
  /// The state of each fold.
  using States = std::vector<ir::Values>;

  /// The part of one loop that is to be run.
  struct Share {
    ir::Value index;
    ir::Value begin;
    ir::Value end;
  };

  /// With `vector_bytes` zero, the code is scalar.
  Scheduler(ir::Writer& writer, int vector_bytes, Share share = {})
      : writer_(writer),
        pool_(writer.pool()),
        vector_bytes_(vector_bytes),
        has_vectors_(vector_bytes > 0),
        share_(share) {}

  States run(const Sweep& sweep);
  /// The value of an expression without unbound indices, with its reads done now.
  ir::Value evaluate(ir::Value value);

 private:
  /// Vectors of one width, one after another along the innermost loop.
  struct Run {
    ir::Value begin;
    ir::Value trips;
    int width;
    Skipping skipping;
    ir::Value end;  ///< Given if the last vector may reach past it.
  };

  [[nodiscard]] Share bounds_of(ir::Value index) const;
  [[nodiscard]] States identities(const Sweep& sweep, int lanes) const;
  States carry(ir::Value trips, const States& initial,
               const std::function<States(ir::Value, const States&)>& step);

  States only_if(ir::Value condition, const std::function<States()>& then, const States& otherwise);

  States descend(const Sweep& unsettled, const States& states);
  void run_abreast(const Sweep& sweep, const Abreast& plan);
  void run_recurrence(const Sweep& sweep);
  States run_in_pieces(const Sweep& sweep, const States& states);
  States run_piece(const Sweep& sweep, const std::vector<int>& widths, ir::Value begin, ir::Value end);
  States run_vectors(const Sweep& sweep, const Run& run, const States& initial);
  States run_groups(const Sweep& sweep, const Run& run, const States& initial);
  States run_point(const Sweep& point, const States& states);
  /// Does the reads and reductions that depend on no loop that is still to be opened.
  Sweep settle(const Sweep& sweep);
  ir::ValueMap<ir::Value> run_reductions(const ir::Values& expressions);
  ir::Rewriter reader(const ir::Values& expressions);

  ir::Writer& writer_;
  ir::Pool& pool_;
  int vector_bytes_;  ///< Zero while the loops around are in vectors.
  bool has_vectors_;
  Share share_;
};

ir::Values flatten(const Scheduler::States& states);
/// The inverse of `flatten`, for states of the same sizes as `shape`.
Scheduler::States regroup(std::span<const ir::Value> flat, Scheduler::States shape);

/// Reductions over the same extents, as the folds of one sweep.
struct JointReductions {
  Sweep sweep;
  ir::Values members;
};

std::vector<JointReductions> join_reductions(const ir::Values& reductions);

}  // namespace plait::loops
