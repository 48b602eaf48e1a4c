#include "library/algebra/contraction.h"

#include <algorithm>
#include <map>

#include "library/convert.h"
#include "library/numpy/broadcast.h"
#include "library/numpy/reductions.h"
#include "library/numpy/views.h"

namespace plait::library {
namespace {

bool has_axis(const Object& factor, int axis) { return !factor.extent(axis).equals(1); }
bool is_thin(Value extent) { return extent->range.high <= ir::kSmallExtent; }

Axes joined(std::initializer_list<Axes> groups) {
  Axes all;
  for (const Axes& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

/// Two factors seen as stacks of matrices: `batch + rows + depth` times `batch + depth + columns`.
class MatrixProduct {
 public:
  MatrixProduct(Builder& b, const Objects& factors, const Values& shape, const Axes& summed,
                const AxisOrder& layout)
      : b_(b), left_(factors[0]), right_(factors[1]), shape_(shape) {
    for (const int axis : layout) {
      const bool in_left = has_axis(left_, axis);
      const bool in_right = has_axis(right_, axis);
      if (!is_among(axis, summed)) {
        kept_.push_back(axis);
        (in_left == in_right ? batch_ : (in_left ? rows_ : columns_)).push_back(axis);
      } else {
        depth_.push_back(axis);
        sums_within_one_ |= in_left != in_right;
      }
    }
    if (!kept_.empty() && is_among(kept_.back(), rows_)) {
      std::swap(left_, right_);
      std::swap(rows_, columns_);
    }
  }

  [[nodiscard]] bool pays() const {
    return !sums_within_one_ && !is_thin(size(rows_)) && !is_thin(size(columns_)) && !is_thin(size(depth_));
  }

  /// With `keeps_layout`, it is copied if that is not the one that was asked for.
  [[nodiscard]] Object multiply(DType dtype, bool keeps_layout) const {
    const Object product =
        b_.matmul(stack(converted(b_, left_, dtype), rows_, depth_),
                  stack(converted(b_, right_, dtype), depth_, columns_), stacked(rows_, columns_));
    const Axes made = joined({batch_, rows_, columns_});
    const Values extents = ir::in_order(shape_, made);
    const Object unfolded = product.shape() == extents ? product : reshaped(b_, product, extents);
    Axes wanted = made;
    std::ranges::sort(wanted);
    Object result = wanted == made ? unfolded : permuted(b_, unfolded, positions_in(made, wanted));
    if (!keeps_layout || long_axes(made) == long_axes(kept_)) return result;
    return b_.generate(result.shape(), positions_in(wanted, kept_),
                       [&](const Values& at) { return result.at(at); });
  }

 private:
  static Axes positions_in(const Axes& all, const Axes& sought) {
    Axes positions;
    for (const int axis : sought) {
      positions.push_back(static_cast<int>(std::ranges::find(all, axis) - all.begin()));
    }
    return positions;
  }

  [[nodiscard]] Axes long_axes(Axes axes) const {
    std::erase_if(axes, [&](int axis) { return shape_[axis].equals(1); });
    return axes;
  }

  [[nodiscard]] Value size(const Axes& axes) const {
    return b_.known(as_extent(product(b_.pool(), ir::in_order(shape_, axes))));
  }

  [[nodiscard]] Values stacked(const Axes& first, const Axes& second) const {
    return ir::concatenate(ir::in_order(shape_, batch_), Values{size(first), size(second)});
  }

  [[nodiscard]] Object stack(const Object& factor, const Axes& first, const Axes& second) const {
    const Axes axes = joined({batch_, first, second});
    const Object arranged = b_.view(factor, ir::in_order(shape_, axes), [&](const Values& at) {
      return broadcast_subscripts(b_, factor, shape_, placed(Values(shape_.size(), b_.integer(0)), axes, at));
    });
    // The BLAS looks at the strides for itself, so a view and a copy need not be told apart.
    return b_.dispatch(reshaped(b_, arranged, stacked(first, second)), [](const Object& matrices) {
      return read_only(with_layout(matrices, ir::c_order(matrices.rank())));
    });
  }

  Builder& b_;
  Object left_;
  Object right_;
  Values shape_;
  Axes kept_;  ///< Each of these lists is in the order of the layout.
  Axes batch_;
  Axes rows_;
  Axes columns_;
  Axes depth_;
  bool sums_within_one_ = false;
};

/// The steps of `contract_in_pairs`. Each replaces some factors by one.
class Pairing {
 public:
  Pairing(Builder& b, const Axes& summed, DType dtype) : b_(b), summed_(summed), dtype_(dtype) {}

  [[nodiscard]] Object run(Objects factors) const {
    for (std::size_t k = 0; k < factors.size() && factors.size() > 1; ++k) {
      if (!finished_axes(factors, {k}).empty()) factors[k] = merged(factors, {k});
    }
    return finish(factors);
  }

 private:
  using Choice = std::vector<std::size_t>;

  static Objects chosen_from(const Objects& factors, const Choice& choice) {
    Objects chosen;
    for (const std::size_t k : choice) chosen.push_back(factors[k]);
    return chosen;
  }

  /// The summed axes that only the chosen factors have.
  [[nodiscard]] Axes finished_axes(const Objects& factors, const Choice& choice) const {
    Axes axes = summed_;
    std::erase_if(axes, [&](int axis) {
      const auto has_it = [&](const Object& factor) { return has_axis(factor, axis); };
      const auto inside = std::ranges::count_if(chosen_from(factors, choice), has_it);
      return inside == 0 || inside < std::ranges::count_if(factors, has_it);
    });
    return axes;
  }

  [[nodiscard]] Object merged(const Objects& factors, const Choice& choice) const {
    const int rank = factors.front().rank();
    const Axes axes = finished_axes(factors, choice);
    const Object partial = contract(b_, chosen_from(factors, choice), axes, dtype_, std::nullopt);
    return aligned(b_, as_array(b_, partial), other_axes(rank, axes), rank);
  }

  /// The pairs that look best before the extents are known: they share a long axis, and have few in all.
  [[nodiscard]] std::vector<Choice> candidates(const Objects& factors) const {
    std::map<std::tuple<bool, bool, int>, std::vector<Choice>> by_merit;
    for (std::size_t i = 0; i < factors.size(); ++i) {
      for (std::size_t j = i + 1; j < factors.size(); ++j) {
        bool meet = false;
        int long_axes = 0;
        for (int axis = 0; axis < factors[i].rank(); ++axis) {
          meet |= has_axis(factors[i], axis) && has_axis(factors[j], axis);
          long_axes += is_thin(factors[i].extent(axis)) && is_thin(factors[j].extent(axis)) ? 0 : 1;
        }
        by_merit[{!meet, finished_axes(factors, {i, j}).empty(), long_axes}].push_back({i, j});
      }
    }
    return by_merit.begin()->second;
  }

  /// The multiplications for merging a pair, and then for merging that with all the rest at once.
  [[nodiscard]] Value work(const Objects& factors, const Choice& pair) const {
    const Axes finished = finished_axes(factors, pair);
    Value now = b_.pool().real(1);
    Value later = now;
    for (int axis = 0; axis < factors.front().rank(); ++axis) {
      const auto widest = [&](const Objects& some) {
        Value extent = b_.integer(1);
        for (const Object& factor : some) extent = max(extent, factor.extent(axis));
        return cast(extent, DType::Float64);
      };
      now = now * widest(chosen_from(factors, pair));
      if (!is_among(axis, finished)) later = later * widest(factors);
    }
    return now + later;
  }

  [[nodiscard]] Object finish(const Objects& factors) const {
    if (factors.size() <= 2) return contract(b_, factors, summed_, dtype_, std::nullopt);
    const auto after = [&](const Choice& pair) {
      Objects rest = factors;
      rest[pair[0]] = merged(factors, pair);
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(pair[1]));
      return finish(rest);
    };
    // Only the last choice is left to run time, since each multiplies the code that follows it.
    const std::vector<Choice> pairs = candidates(factors);
    if (factors.size() > 3 || pairs.size() == 1) return after(pairs.front());
    Value best = b_.integer(0);
    Value least = work(factors, pairs.front());
    for (int k = 1; k < std::ssize(pairs); ++k) {
      best = select(work(factors, pairs[k]) < least, k, best);
      least = min(least, work(factors, pairs[k]));
    }
    return b_.enumerate(best, 0, static_cast<int>(pairs.size()) - 1, [&](int k) { return after(pairs[k]); });
  }

  Builder& b_;
  const Axes& summed_;
  DType dtype_;
};

}  // namespace

Object aligned(Builder& b, const Object& array, const Axes& positions, int rank) {
  return b.view(array, placed(Values(rank, b.integer(1)), positions, array.shape()),
                [&](const Values& at) { return ir::in_order(at, positions); });
}

Object contract(Builder& b, const Objects& factors, const Axes& summed, DType dtype,
                const std::optional<AxisOrder>& layout) {
  const Values shape = broadcast_shape(b, factors);
  const AxisOrder natural = keep_order(factors, static_cast<int>(shape.size()));
  const auto is_summed = [&](int axis) { return is_among(axis, summed); };
  Axes loops = natural;
  std::erase_if(loops, std::not_fn(is_summed));
  AxisOrder order = layout.value_or(natural);
  std::erase_if(order, is_summed);
  order = joined({order, loops});

  if (factors.size() == 2 && is_inexact(dtype)) {
    const MatrixProduct matrices(b, factors, shape, summed, order);
    if (matrices.pays()) return matrices.multiply(dtype, layout.has_value());
  }
  return for_each_group(b, shape, order, {summed}, [&](const Values& indices, const Values& at) {
    Value term;
    for (const Object& factor : factors) {
      const Value element = cast(broadcast_at(b, factor, shape, at), dtype);
      term = term ? term * element : element;
    }
    return reduce_over(ir::Reduction::Sum, ir::in_order(indices, loops), term);
  });
}

Object contract_in_pairs(Builder& b, const Objects& factors, const Axes& summed, DType dtype) {
  broadcast_shape(b, factors);
  return Pairing(b, summed, dtype).run(factors);
}

}  // namespace plait::library
