#include "loops/window.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/traverse.h"

namespace plait::loops {
namespace {

using namespace ir;

/// The most that a window leaves out along one axis.
constexpr int kMaxRim = 8;
/// Of an axis that is known to be shorter, a rim would be too large a part.
constexpr int kLeastExtent = 32;

}  // namespace

std::optional<Window> Window::of(const Nest& nest, const Write& write, const Values& shape,
                                 const Facts& facts) {
  if (shape.empty() || nest.indices.size() != shape.size() || !nest.serial.empty()) return std::nullopt;
  Window window;
  Values indices;
  for (const Value subscript : write.subscripts) {
    if (subscript->reads || subscript->indices.size() != 1) return std::nullopt;
    const Value index = subscript->indices.front();
    const Value whole = window.shape_.emplace_back(facts.simplify(shape[indices.size()]));
    const Value extent = window.extents_.emplace_back(facts.simplify(index[0]));
    const Value start = window.starts_.emplace_back(facts.simplify(subscript - index));
    const bool is_thin =
        whole == extent || (whole->range.high >= kLeastExtent && proves_at_most(whole, extent, -kMaxRim));
    if (!is_thin || !start->indices.empty() || contains(indices, index)) return std::nullopt;
    indices.push_back(index);
  }
  for (const Value index : nest.indices) {
    window.order_.push_back(static_cast<int>(std::ranges::find(indices, index) - indices.begin()));
  }
  return window;
}

bool Window::is_within_bounds() const {
  return std::ranges::all_of(order_, [&](int axis) {
    const Value start = starts_[axis];
    return proves_at_most(like(start, 0), start) && proves_at_most(start + extents_[axis], shape_[axis]);
  });
}

Window::Region Window::inside() const {
  Region region{{}, starts_};
  for (const int axis : order_) {
    region.point[axis] =
        starts_[axis] + region.indices.emplace_back(starts_[axis].pool().index(extents_[axis]));
  }
  return region;
}

/// A region for each axis takes both ends of it. The later ones leave out the corners that are done.
std::vector<Window::Region> Window::rim() const {
  Pool& pool = shape_.front().pool();
  std::vector<Region> regions;
  Values starts(shape_.size(), pool.integer(0));
  Values extents = shape_;
  for (const int axis : order_) {
    if (extents_[axis] == shape_[axis]) continue;
    const Value across = pool.index(shape_[axis] - extents_[axis]);
    Values point(shape_.size(), across + select(across < starts_[axis], 0, extents_[axis]));
    Values indices{across};
    for (const int other : order_) {
      if (other != axis) point[other] = starts[other] + indices.emplace_back(pool.index(extents[other]));
    }
    regions.push_back({indices, point});
    starts[axis] = starts_[axis];
    extents[axis] = extents_[axis];
  }
  return regions;
}

}  // namespace plait::loops
