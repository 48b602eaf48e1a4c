#include "ir/accumulator.h"

#include <limits>

#include "ir/arithmetic.h"
#include "support/error.h"

namespace plait::ir {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Wide kNoPosition = highest(DType::Int64);

Value extreme(Pool& pool, DType dtype, bool greatest) {
  if (!is_inexact(dtype)) return pool.integer(greatest ? highest(dtype) : lowest(dtype), dtype);
  const Value infinity = pool.real(greatest ? kInfinity : -kInfinity, real_of(dtype));
  return is_complex(dtype) ? complex(infinity, infinity) : infinity;
}

/// Whether `challenger` strictly beats `holder`.
Value beats(Reduction reduction, Value challenger, Value holder) {
  const Value holds = reduction == Reduction::ArgMinimum ? precedes(holder, challenger, /*or_equal=*/true)
                                                         : precedes(challenger, holder, /*or_equal=*/true);
  // No comparison with a NaN holds, so one that challenges wins without a test of its own.
  return ~holds & ~is_nan(holder);
}

Values pick(Value second_wins, const Values& a, const Values& b) {
  return {select(second_wins, b[0], a[0]), select(second_wins, b[1], a[1])};
}

}  // namespace

Values Accumulator::identity(Pool& pool) const {
  const Value zero = pool.integer(0, dtype);
  switch (reduction) {
    case Reduction::Sum:
    case Reduction::Or:
    case Reduction::Xor: return {zero};
    case Reduction::PairwiseSum: return {zero, zero};
    case Reduction::Product: return {pool.integer(1, dtype)};
    case Reduction::And: return {~zero};
    case Reduction::Minimum: return {extreme(pool, dtype, true)};
    case Reduction::Maximum: return {extreme(pool, dtype, false)};
    case Reduction::ArgMinimum: return {extreme(pool, dtype, true), pool.integer(kNoPosition)};
    case Reduction::ArgMaximum: return {extreme(pool, dtype, false), pool.integer(kNoPosition)};
  }
  internal_error("unknown reduction");
}

Values Accumulator::single(Value value, Value position) const {
  if (finds_position()) return {value, position};
  return reduction == Reduction::PairwiseSum ? Values{value, like(value, 0)} : Values{value};
}

Values Accumulator::combine(const Values& a, const Values& b) const {
  switch (reduction) {
    case Reduction::Sum: return {a[0] + b[0]};
    case Reduction::PairwiseSum: {
      // Knuth's two-sum keeps what the addition rounds away, which does better than adding in pairs.
      const Value sum = a[0] + b[0];
      const Value absorbed = sum - a[0];
      return {sum, a[1] + b[1] + ((a[0] - (sum - absorbed)) + (b[0] - absorbed))};
    }
    case Reduction::Product: return {a[0] * b[0]};
    case Reduction::Minimum: return {min(a[0], b[0])};
    case Reduction::Maximum: return {max(a[0], b[0])};
    case Reduction::And: return {a[0] & b[0]};
    case Reduction::Or: return {a[0] | b[0]};
    case Reduction::Xor: return {a[0] ^ b[0]};
    case Reduction::ArgMinimum:
    case Reduction::ArgMaximum:
      return pick(beats(reduction, b[0], a[0]) | (~beats(reduction, a[0], b[0]) & (b[1] < a[1])), a, b);
  }
  internal_error("unknown reduction");
}

Values Accumulator::extend(const Values& a, const Values& b) const {
  return finds_position() ? pick(beats(reduction, b[0], a[0]), a, b) : combine(a, b);
}

Value Accumulator::result(const Values& state) const {
  // No position is recorded if every value equals the identity, and then the first is the answer.
  if (finds_position()) return select(eq(state[1], kNoPosition), 0, state[1]);
  // Once a sum is infinite, what was rounded away is NaN.
  if (reduction == Reduction::PairwiseSum) return select(is_nan(state[1]), state[0], state[0] + state[1]);
  return state[0];
}

}  // namespace plait::ir
