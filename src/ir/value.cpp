#include "ir/value.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "ir/ranges.h"

namespace plait::ir {
namespace {

Values unbound_indices(const Expr& expr) {
  if (expr.op == Op::Index) return {Value(&expr)};
  Values all;
  for (const Value operand : expr.operands) {
    if (operand->indices.empty() || operand->indices == all) continue;
    Values both;
    std::ranges::set_union(all, operand->indices, std::back_inserter(both), older);
    all = std::move(both);
  }
  if (expr.op == Op::Reduce) {
    std::erase_if(all, [&](Value index) { return contains(reduced_indices(Value(&expr)), index); });
  }
  return all;
}

}  // namespace

std::optional<Wide> Value::integer() const {
  if (!is(Op::Constant) || is_float(dtype())) return std::nullopt;
  return dtype() == DType::UInt64 ? Wide{static_cast<std::uint64_t>(expr_->payload)} : Wide{expr_->payload};
}

std::optional<double> Value::real() const {
  if (!is(Op::Constant) || !is_float(dtype())) return std::nullopt;
  return std::bit_cast<double>(expr_->payload);
}

bool contains(std::span<const Value> values, Value value) {
  return std::ranges::find(values, value) != values.end();
}

std::size_t Pool::SameStructure::operator()(const Expr* expr) const {
  auto hash = static_cast<std::size_t>(expr->payload);
  const auto mix = [&](auto part) {
    hash = (std::rotl(hash, 23) ^ static_cast<std::size_t>(part)) * 0x9E3779B97F4A7C15;
  };
  mix(expr->op);
  mix(expr->type.dtype);
  for (const Value operand : expr->operands) mix(operand->id);
  return hash;
}

bool Pool::SameStructure::operator()(const Expr* a, const Expr* b) const {
  return a->op == b->op && a->payload == b->payload && a->type == b->type && a->operands == b->operands;
}

Value Pool::intern(Op op, Type type, Values operands, std::int64_t payload) {
  Expr wanted{.op = op,
              .type = type,
              .operands = std::move(operands),
              .payload = payload,
              .pool = this,
              .id = size()};
  if (const auto found = known_.find(&wanted); found != known_.end()) return Value(*found);

  Expr& expr = exprs_.emplace_back(std::move(wanted));
  expr.reads = op == Op::Element || op == Op::Fetch || op == Op::Reduce;
  expr.newest = op == Op::Variable || op == Op::Counter ? expr.id : 0;
  for (const Value operand : expr.operands) {
    expr.reads |= operand->reads;
    expr.newest = std::max(expr.newest, operand->newest);
    expr.depth = std::max(expr.depth, operand->depth + 1);
  }
  expr.indices = unbound_indices(expr);
  expr.range = infer_range(expr);
  known_.insert(&expr);
  return Value(&expr);
}

Value Pool::integer(Wide number, DType dtype) {
  if (is_inexact(dtype)) {
    // Straight to float32: by way of float64 it would be rounded twice.
    return real(real_of(dtype) == DType::Float32 ? static_cast<float>(number) : static_cast<double>(number),
                dtype);
  }
  const Wide wrapped = ((number - lowest(dtype)) & (highest(dtype) - lowest(dtype))) + lowest(dtype);
  return intern(Op::Constant, {dtype}, {}, static_cast<std::int64_t>(wrapped));
}

Value Pool::real(double number, DType dtype) {
  if (is_complex(dtype)) {
    return intern(Op::Complex, {dtype}, {real(number, real_of(dtype)), real(0, real_of(dtype))});
  }
  const double rounded = dtype == DType::Float32 ? static_cast<float>(number) : number;
  return intern(Op::Constant, {dtype}, {}, std::bit_cast<std::int64_t>(rounded));
}

Value Pool::variable(Type type, std::optional<Range> range) {
  const Value variable = intern(Op::Variable, type, {}, size());
  if (range) exprs_.back().range = *range;
  return variable;
}

}  // namespace plait::ir
