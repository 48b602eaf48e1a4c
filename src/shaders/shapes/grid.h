// What the shapes have in common: numbering points, and counting the trips of an invocation.
#pragma once

#include <initializer_list>

#include "loops/kernels/sweep.h"
#include "shaders/invocation.h"
#include "shaders/job.h"

namespace plait::shaders {

/// One invocation takes longer over more trips than these than it takes to fetch the data for the host.
inline constexpr double kMostSerialTrips = 4096;

/// The points of some indices, numbered in C order and in 31 bits.
class Grid {
 public:
  Grid(ir::Pool& pool, ir::Values indices);

  /// Zero if there are too many.
  [[nodiscard]] ir::Value count() const { return count_; }
  [[nodiscard]] ir::Value is_too_large() const { return is_too_large_; }
  [[nodiscard]] ir::Values point(ir::Value number) const;
  /// With the indices replaced by that point, and their loops gone.
  [[nodiscard]] loops::Sweep at(loops::Sweep sweep, ir::Value number) const;

 private:
  ir::Values indices_;
  ir::Value count_;
  ir::Value is_too_large_;
};

/// The same number if it is within 31 bits, so that its range shows that it is.
ir::Value narrowed(ir::Value count);
ir::Value divide_up(ir::Value count, ir::Value divisor);
ir::Value divide_up(ir::Value count, int divisor);
ir::Values parallel_indices(const loops::Sweep& sweep);
/// As a float64, which cannot overflow.
ir::Value count_points(ir::Pool& pool, std::span<const ir::Value> indices);

/// A float64 bound on the trips of the loops that evaluate the expressions once, if so many invocations share
/// each outermost reduction.
ir::Value trips_within(ir::Pool& pool, std::span<const ir::Value> expressions, int sharers = 1);

/// The number of the first obstacle whose condition holds.
ir::Value first_of(std::initializer_list<std::pair<ir::Value, Obstacle>> obstacles);

}  // namespace plait::shaders
