#include <algorithm>
#include <array>

#include "ir/arithmetic.h"
#include "loops/kernels/schedule.h"
#include "shaders/shapes/grid.h"
#include "shaders/shapes/shapes.h"

namespace plait::shaders {
namespace {

using namespace ir;
using loops::Scheduler;
using loops::Sweep;

/// A workgroup is a square of this side, and takes this many terms at a time.
constexpr int kSide = 16;
/// Each invocation keeps a square of totals of up to this side in its registers.
constexpr int kWidestBlock = 4;
/// The cost of a point, times the points of a block, above which the code would be too long.
constexpr int kMostBlockCost = 400;

/// A part of the terms that depends on the rows but not the columns, or the other way round.
struct Panel {
  Value value;
  std::size_t side;  ///< 0 for the rows.
  Value shared;
};

class Tiling {
 public:
  Tiling(Writer& writer, const Sweep& sweep, loops::JointReductions joint)
      : writer_(writer),
        pool_(writer.pool()),
        sweep_(sweep),
        terms_(std::move(joint.sweep)),
        members_(std::move(joint.members)),
        sides_{sweep.indices.end()[-2], sweep.indices.back()},
        depth_(terms_.indices.front()) {
    walk(terms_.expressions(), [&](Value value) {
      if (!value->reads || !depends_on(value, depth_)) return false;
      if (depends_on(value, sides_[0]) && depends_on(value, sides_[1])) return true;
      panels_.push_back({value, depends_on(value, sides_[0]) ? 0U : 1U});
      return false;
    });
  }

  std::optional<Plan> plan(const Target& target) {
    if (!choose_block(target)) return std::nullopt;
    const int width = kSide * block_;
    Values indices(sweep_.indices.begin(), sweep_.indices.end() - 2);
    for (const Value side : sides_) indices.push_back(pool_.index(divide_up(side[0], width)));
    const Grid tiles(pool_, indices);
    Invocation invocation(pool_, kSide * kSide, tiles.count());
    for (Panel& panel : panels_) panel.shared = invocation.add_shared(panel.value.dtype(), width * kSide);

    corner_ = tiles.point(invocation.group);
    for (std::size_t side = 0; side < 2; ++side)
      corner_.end()[side - 2] = narrowed(corner_.end()[side - 2] * width);
    place_ = {invocation.local / kSide, invocation.local % kSide};
    invocation.body = writer_.capture([&] { write_results(reduce()); });

    const Value suits = (sides_[0][0] >= kSide) & (sides_[1][0] >= kSide) & (depth_[0] >= kSide / 2) &
                        ~Grid(pool_, sweep_.indices).is_too_large();
    const Value trips = invocation.trips = count_points(pool_, terms_.indices) * 1.25 + kSide;
    return Plan{"tiles",
                suits,
                first_of({{trips > static_cast<double>(target.trips), Obstacle::TooManyTrips}}),
                {std::move(invocation)}};
  }

 private:
  bool choose_block(const Target& target) {
    std::array<std::uint32_t, 2> bytes{};
    for (const Panel& panel : panels_)
      bytes[panel.side] += std::max(size_of(panel.value.dtype()), 4) * kSide * kSide;
    const auto fits = [&] { return (bytes[0] + bytes[1]) * block_ <= target.shared_bytes; };
    while (block_ > 1 && (!fits() || cost_of(sweep_.expressions()) * block_ * block_ > kMostBlockCost))
      block_ /= 2;
    return bytes[0] > 0 && bytes[1] > 0 && fits();
  }

  /// Within the tile, of the invocation's own rows or columns. Those of neighbours are adjacent.
  [[nodiscard]] Value own(std::size_t side, int number) const { return place_[side] + number * kSide; }
  [[nodiscard]] Value first(std::size_t side) const { return corner_.end()[side - 2]; }

  /// Binds the indices of the sweep. What lies beyond the edge repeats it, so that it can be read.
  [[nodiscard]] Rewriter at(Value row, Value column) const {
    Values point = corner_;
    point.end()[-2] = min(narrowed(first(0) + row), narrowed(sides_[0][0] - 1));
    point.back() = min(narrowed(first(1) + column), narrowed(sides_[1][0] - 1));
    Rewriter bind;
    bind.replace(sweep_.indices, point);
    return bind;
  }

  /// Each panel is laid out as it is read from a matrix in C order.
  static Value offset_in(const Panel& panel, int width, Value across, Value term) {
    return (panel.side == 0 ? across * kSide + term : term * width + across) * size_of(panel.value.dtype());
  }

  void stage(Value first_term) {
    for (const Panel& panel : panels_) {
      const Value term = place_[1 - panel.side];
      for (int number = 0; number < block_; ++number) {
        const Value across = own(panel.side, number);
        Rewriter bind = at(across, across);
        bind.replace(depth_, min(narrowed(first_term + term), narrowed(depth_[0] - 1)));
        const Value value = Scheduler(writer_, 0).evaluate(bind(panel.value));
        writer_.add(Store{panel.shared, offset_in(panel, kSide * block_, across, term), value});
      }
    }
  }

  /// One fold for each of the reductions at each point of the block, over terms that are staged.
  Sweep block_of_terms(Value first_term) {
    const Value term = pool_.index(min(narrowed(depth_[0] - first_term), kSide));
    Sweep all{.indices = {term}};
    for_each_point([&](Value row, Value column) {
      Rewriter bind = at(row, column);
      bind.replace(depth_, first_term + term);
      for (const Panel& panel : panels_) {
        const Value offset = offset_in(panel, kSide * block_, panel.side == 0 ? row : column, term);
        bind.replace(panel.value, pool_.make(Op::Fetch, panel.value->type, {panel.shared, offset}));
      }
      for (Sweep::Fold fold : terms_.rewritten(bind).folds) {
        fold.accumulator = fold.accumulator.for_short_runs();
        all.folds.push_back(fold);
      }
    });
    return all;
  }

  Scheduler::States reduce() {
    Scheduler::States none;
    for_each_point([&](Value /*row*/, Value /*column*/) {
      for (const Sweep::Fold& fold : terms_.folds) none.push_back(fold.accumulator.identity(pool_));
    });
    const auto step = [&](Value turn, const Values& state) {
      stage(turn * kSide);
      writer_.add(CallOut{{}, kBarrier});
      const Scheduler::States runs = Scheduler(writer_, 0).run(block_of_terms(turn * kSide));
      writer_.add(CallOut{{}, kBarrier});
      Scheduler::States totals = loops::regroup(state, none);
      for (std::size_t k = 0; k < totals.size(); ++k) {
        const Accumulator& accumulator = terms_.folds[k % terms_.folds.size()].accumulator;
        totals[k] = accumulator.combine(totals[k], accumulator.single(runs[k].front(), runs[k].back()));
      }
      return loops::flatten(totals);
    };
    return loops::regroup(writer_.repeat(divide_up(depth_[0], kSide), loops::flatten(none), step), none);
  }

  void write_results(const Scheduler::States& totals) {
    auto total = totals.begin();
    for_each_point([&](Value row, Value column) {
      Rewriter bind = at(row, column);
      for (std::size_t k = 0; k < members_.size(); ++k) {
        bind.replace(members_[k], terms_.folds[k].accumulator.result(*total++));
      }
      Sweep point = sweep_.rewritten(bind);
      point.indices.clear();
      const Value is_within =
          (first(0) + row < narrowed(sides_[0][0])) & (first(1) + column < narrowed(sides_[1][0]));
      writer_.when(is_within, [&] { Scheduler(writer_, 0).run(point); });
    });
  }

  void for_each_point(const std::function<void(Value row, Value column)>& visit) const {
    for (int row = 0; row < block_; ++row) {
      for (int column = 0; column < block_; ++column) visit(own(0, row), own(1, column));
    }
  }

  Writer& writer_;
  Pool& pool_;
  const Sweep& sweep_;
  Sweep terms_;
  Values members_;
  std::array<Value, 2> sides_;
  Value depth_;
  std::vector<Panel> panels_;
  int block_ = kWidestBlock;
  Values corner_;               ///< The first point of the tile.
  std::array<Value, 2> place_;  ///< Of the invocation in its workgroup.
};

}  // namespace

std::optional<Plan> plan_tiles(Writer& writer, const Target& target, const Sweep& sweep) {
  if (sweep.indices.size() < 2 || !sweep.folds.empty() || !sweep.serial.empty() ||
      group_size_for(target) < kSide * kSide) {
    return std::nullopt;
  }
  Values reductions;
  bool is_plain = true;
  walk(sweep.expressions(), [&](Value value) {
    if (!value.is(Op::Reduce)) return value->reads;
    reductions.push_back(value);
    is_plain &=
        reduced_indices(value).size() == 1 &&
        std::ranges::all_of(value->indices, [&](Value index) { return contains(sweep.indices, index); }) &&
        trips_within(writer.pool(), value->operands).real() == 0 &&
        !loops::keeps_order(Accumulator::of(value));
    return false;
  });
  std::vector<loops::JointReductions> joint = loops::join_reductions(reductions);
  if (!is_plain || joint.size() != 1) return std::nullopt;
  return Tiling(writer, sweep, std::move(joint.front())).plan(target);
}

}  // namespace plait::shaders
