#include "loops/kernels/stream_reductions.h"

#include <algorithm>
#include <bit>

#include "ir/arithmetic.h"
#include "loops/kernels/strides.h"

namespace plait::loops {
namespace {

using namespace ir;

/// A result is loaded and stored once for this many rows.
constexpr int kRowsAtOnce = 8;
constexpr int kMaxTermCost = 16;
/// A smaller matrix stays in cache, and the prefetcher can follow fewer rows, or a strip down shorter ones.
constexpr std::int64_t kMinBytes = 2 << 20;
constexpr std::int64_t kMinRows = 32;
constexpr std::int64_t kMinRowBytes = 512;

Values reductions_in(Value value) {
  Values found;
  walk({&value, 1}, [&](Value part) {
    if (part.is(Op::Reduce)) found.push_back(part);
    return part->reads;
  });
  return found;
}

Value row_of(Value total) { return reduced_indices(total).front(); }

/// The one reduction within an effect, if it can be kept in the effect's place and reads rows without gaps.
Value column_total(const Sweep::Effect& effect, Value column) {
  const Values totals = reductions_in(effect.value);
  if (totals.size() != 1) return {};
  const Value total = totals.front();
  const Accumulator accumulator = Accumulator::of(total);
  if (reduced_indices(total).size() != 1 || accumulator.identity(total.pool()).size() != 1 ||
      total.dtype() != effect.place.dtype() || cost_of(std::span(total->operands).first(1)) > kMaxTermCost) {
    return {};
  }
  Values reads = reads_in({&total, 1});
  std::erase_if(reads,
                [&](Value read) { return !depends_on(read, row_of(total)) || !depends_on(read, column); });
  const auto is_consecutive = [&](Value read) {
    return step_along(read[1], column) == size_of(read.dtype());
  };
  return !reads.empty() && std::ranges::all_of(reads, is_consecutive) ? total : Value();
}

/// Adds to each total `trips` groups of `count` rows, from row `first` on.
Sweep add_rows(Sweep sweep, const Values& totals, Value first, Value trips, int count) {
  const Value trip = trips.pool().index(trips);
  sweep.indices.insert(sweep.indices.end() - 1, trip);
  sweep.serial = {trip};
  for (std::size_t k = 0; k < totals.size(); ++k) {
    auto& [place, value] = sweep.effects[k];
    value = place;
    for (int row = 0; row < count; ++row) {
      const Value term = substitute(totals[k][0], row_of(totals[k]), first + trip * count + row);
      value = Accumulator::of(totals[k]).combine({value}, {term})[0];
    }
  }
  return sweep;
}

}  // namespace

std::optional<Streamed> stream_reductions(const Sweep& sweep) {
  if (sweep.indices.empty() || sweep.effects.empty() || !sweep.folds.empty() || !sweep.serial.empty()) {
    return std::nullopt;
  }
  const Value column = sweep.indices.back();
  Values totals;
  Sweep start = sweep;
  Sweep finish{sweep.indices};
  for (auto& [place, value] : start.effects) {
    const Value total = totals.emplace_back(column_total({place, value}, column));
    const auto is_written = [&](Value read) {
      return std::ranges::any_of(sweep.effects, [&](const auto& other) { return other.place[0] == read[0]; });
    };
    if (!total || row_of(total)[0] != row_of(totals.front())[0] ||
        std::ranges::any_of(reads_in({&value, 1}), is_written)) {
      return std::nullopt;
    }
    Rewriter stored;
    stored.replace(total, place);
    if (value != total) finish.effects.push_back({place, stored(value)});
    value = Accumulator::of(total).identity(total.pool())[0];
  }

  const Value rows = row_of(totals.front())[0];
  const Value row_bytes = min(column[0], kMinBytes) * size_of(totals.front().dtype());
  const Value is_large =
      (rows >= kMinRows) & (row_bytes >= kMinRowBytes) & (min(rows, kMinBytes) * row_bytes >= kMinBytes);
  if (is_large.equals(0)) return std::nullopt;

  const Value groups = rows >> std::countr_zero(unsigned{kRowsAtOnce});
  Streamed streamed{{start, add_rows(sweep, totals, like(rows, 0), groups, kRowsAtOnce),
                     add_rows(sweep, totals, groups * kRowsAtOnce, rows & (kRowsAtOnce - 1), 1)},
                    is_large};
  if (!finish.effects.empty()) streamed.steps.push_back(std::move(finish));
  return streamed;
}

}  // namespace plait::loops
