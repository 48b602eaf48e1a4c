#include "ir/ranges.h"

#include <algorithm>
#include <bit>

namespace plait::ir {
namespace {

Wide all_ones_up_to(Wide number) {
  return (Wide{1} << std::bit_width(static_cast<std::uint64_t>(number))) - 1;
}

/// The bounds before any wrapping, where something is known.
std::optional<Range> unwrapped_range(const Expr& expr) {
  const Value value(&expr);
  const Range a = expr.operands.empty() ? Range{} : value[0]->range;
  const Range b = expr.operands.size() < 2 ? Range{} : value[1]->range;
  const bool natural = a.low >= 0 && b.low >= 0;
  switch (expr.op) {
    case Op::Constant: return Range{value.integer().value_or(0), value.integer().value_or(0)};
    case Op::Counter:
    case Op::Index: return Range{0, std::clamp<Wide>(a.high - 1, 0, kMaxTrips)};
    case Op::Axis: return Range{0, kMaxExtent};
    case Op::Lanes: return Range{0, expr.type.lanes - 1};
    case Op::Stretch: return Range{std::min<Wide>(a.low, 0), std::max<Wide>(a.high, 0)};
    case Op::Add:
    case Op::Subtract: return exact_range(expr.op, a, b);
    case Op::Multiply:
      if (expr.type.dtype == DType::UInt64) break;
      return exact_range(expr.op, a, b);
    case Op::Minimum: return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::Maximum: return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::Select:
      return Range{std::min(b.low, value[2]->range.low), std::max(b.high, value[2]->range.high)};
    case Op::Divide:
      if (b.low <= 0) break;
      return Range{std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
    case Op::Remainder:
      if (b.low <= 0) break;
      return Range{a.low < 0 ? 1 - b.high : 0, b.high - 1};
    case Op::And:
      if (a.low < 0 && b.low < 0) break;
      return Range{0, natural ? std::min(a.high, b.high) : (a.low >= 0 ? a.high : b.high)};
    case Op::Or:
    case Op::Xor:
      if (!natural) break;
      return Range{0, all_ones_up_to(std::max(a.high, b.high))};
    case Op::ShiftRight:
      if (b.low != b.high || b.low < 0 || b.low >= bits_of(expr.type.dtype)) break;
      return Range{a.low >> b.low, a.high >> b.low};
    case Op::Convert:
      if (is_float(value[0].dtype())) break;
      return a;
    default: break;
  }
  return std::nullopt;
}

}  // namespace

Range exact_range(Op op, Range a, Range b) {
  if (op == Op::Add) return {a.low + b.low, a.high + b.high};
  if (op == Op::Subtract) return {a.low - b.high, a.high - b.low};
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

Range infer_range(const Expr& expr) {
  if (is_inexact(expr.type.dtype) || expr.type.is_array()) return {};
  const Range everything = Range::of(expr.type.dtype);
  const Range range = unwrapped_range(expr).value_or(everything);
  return range.within(everything) ? range : everything;
}

}  // namespace plait::ir
