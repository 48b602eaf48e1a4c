#include "ir/norm.h"

#include <bit>
#include <cmath>

#include "ir/arithmetic.h"

namespace plait::ir {
namespace {

Value absolute(Value x) { return apply(Op::Absolute, x); }

/// The two numbers that `norm` is the norm of, or none.
Values sides_of(Value norm) {
  if (!norm.is(Op::Select) || !norm[0].is(Op::Or) || norm[1].real() != HUGE_VAL) return {};
  Values sides;
  for (const Value test : norm[0]->operands) {
    if (!test.is(Op::Equal) || !test[0].is(Op::Absolute) || test[0].dtype() != norm.dtype()) return {};
    sides.push_back(test[0][0]);
  }
  return euclidean_norm(sides) == norm ? sides : Values();
}

/// The greatest float64 whose square root, rounded to `dtype`, is below `bound` or perhaps equal to it.
double greatest_square(double bound, bool or_equal, DType dtype) {
  // Positive floats are in the order of their bits.
  std::uint64_t within = 0;
  auto beyond = std::bit_cast<std::uint64_t>(4 * bound * bound);
  while (beyond - within > 1) {
    const std::uint64_t middle = within + (beyond - within) / 2;
    double root = std::sqrt(std::bit_cast<double>(middle));
    if (dtype == DType::Float32) root = static_cast<float>(root);
    (root < bound || (or_equal && root == bound) ? within : beyond) = middle;
  }
  return std::bit_cast<double>(within);
}

}  // namespace

Value euclidean_norm(const Values& sides) {
  const DType dtype = sides.front().dtype();
  Pool& pool = sides.front().pool();
  Value any_infinite = pool.boolean(false);
  Value any_huge = pool.boolean(false);
  Value all_tiny = pool.boolean(dtype == DType::Float64);
  for (const Value side : sides) {
    any_infinite = any_infinite | eq(absolute(side), HUGE_VAL);
    // The squares of float32 numbers are well within the range of float64.
    if (dtype == DType::Float32) continue;
    any_huge = any_huge | (absolute(side) > 0x1p500);
    all_tiny = all_tiny & (absolute(side) < 0x1p-500);
  }
  const auto scaled = [&](Value x, double if_huge) {
    if (dtype == DType::Float32) return x;
    return x * select(any_huge, if_huge, select(all_tiny, 1 / if_huge, pool.real(1)));
  };
  Value squares;
  for (const Value side : sides) {
    const Value x = scaled(cast(side, DType::Float64), 0x1p-600);
    squares = squares ? squares + x * x : x * x;
  }
  return select(any_infinite, HUGE_VAL, cast(scaled(apply(Op::SquareRoot, squares), 0x1p600), dtype));
}

Value compare_squares(Op op, Value a, Value b) {
  const bool exceeds = a.is(Op::Constant);
  const Value norm = exceeds ? b : a;
  const double bound = (exceeds ? a : b).real().value_or(0);
  // A norm that needs scaling is then so far from the bound that overflow and underflow change nothing.
  const Values sides = bound > 0x1p-100 && bound < 0x1p100 ? sides_of(norm) : Values();
  if (sides.empty()) return {};
  const Value x = cast(sides[0], DType::Float64);
  const Value y = cast(sides[1], DType::Float64);
  const double limit = greatest_square(bound, exceeds == (op == Op::Less), norm.dtype());
  return exceeds ? norm[0] | (x * x + y * y > limit) : x * x + y * y <= limit;
}

}  // namespace plait::ir
