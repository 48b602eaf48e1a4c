// The elements of an array as runs of consecutive bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace plait::runtime {

/// The elements of an array, or of a view of one.
struct Region {
  struct Axis {
    std::int64_t extent;
    std::int64_t stride;  ///< In bytes.
  };
  std::byte* data;
  std::int64_t item_bytes;
  std::span<const Axis> axes;
};

/// Calls `visit` with the address of each point, the first axis going fastest.
template <class Visit>
void for_each_point(std::byte* start, std::span<const Region::Axis> axes, const Visit& visit) {
  if (axes.empty()) return visit(start);
  const auto [extent, stride] = axes.back();
  for (std::int64_t k = 0; k < extent; ++k) {
    axes.size() == 1 ? visit(start + k * stride)
                     : for_each_point(start + k * stride, axes.first(axes.size() - 1), visit);
  }
}

/// The runs of a region are in the order of their addresses, and as long as can be.
class Runs {
 public:
  explicit Runs(const Region& region)  // NOLINT(cppcoreguidelines-pro-type-member-init)
      : start(region.data), run_bytes(region.item_bytes) {
    for (const auto [extent, stride] : region.axes) {
      if (extent <= 0) run_bytes = 0;
      if (extent <= 1 || stride == 0 || run_bytes == 0) continue;
      if (stride < 0) start += stride * (extent - 1);
      std::size_t place = end_++;
      for (; place > 0 && axes_[place - 1].stride > std::abs(stride); --place)
        axes_[place] = axes_[place - 1];
      axes_[place] = {extent, std::abs(stride)};
    }
    while (first_ < end_ && axes_[first_].stride == run_bytes) run_bytes *= axes_[first_++].extent;
  }

  [[nodiscard]] std::span<const Region::Axis> axes() const { return {axes_.data() + first_, end_ - first_}; }

  /// Just past the last run.
  [[nodiscard]] std::byte* end() const {
    std::byte* last = start;
    for (const auto [extent, stride] : axes()) last += (extent - 1) * stride;
    return last + run_bytes;
  }

  std::byte* start;
  std::int64_t run_bytes;  ///< Zero if the region is empty.

 private:
  std::array<Region::Axis, 64> axes_;  ///< Each at least doubles the number of points.
  std::size_t first_ = 0;
  std::size_t end_ = 0;
};

}  // namespace plait::runtime
