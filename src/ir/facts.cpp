#include "ir/facts.h"

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/rewrite.h"

namespace plait::ir {
namespace {

/// Keeps a query's cost constant in a long function. A forgotten fact costs only a repeated check.
constexpr int kMaxFacts = 512;
constexpr int kMaxDepth = 12;

}  // namespace

void Facts::record(Value known, Value replacement) {
  const int count = latest_ ? latest_->count + 1 : 1;
  if (count > kMaxFacts) latest_.reset();
  latest_ = std::make_shared<const Fact>(Fact{known, replacement, latest_, latest_ ? count : 1});
}

void Facts::assume(Value condition) {
  if (condition.is(Op::Constant)) return;
  const bool negated = condition.is(Op::Not);
  const Value core = negated ? condition[0] : condition;
  record(core, core.pool().boolean(!negated));
  if (core.is(negated ? Op::Or : Op::And)) {
    for (const Value operand : core->operands) assume(negated ? ~operand : operand);
  }
  if (negated || !core.is(Op::Equal)) return;

  // Solve for the newest variable, which leaves the solution in terms of older ones.
  auto zero = difference(core[0], core[1]);
  if (!zero || zero->terms.empty()) return;
  const auto [variable, coefficient] = zero->terms.back();
  if (!variable.is(Op::Variable) || (coefficient != 1 && coefficient != -1)) return;
  zero->terms.pop_back();
  const Value solution = LinearForm().add(*zero, -coefficient).build(core.pool());
  // A solution of unknown range would hide that an extent is no negative number.
  if (solution &&
      solution->range.within({std::min<Wide>(variable->range.low, 0), 2 * variable->range.high})) {
    record(variable, solution);
  }
}

Value Facts::simplify(Value value) const {
  if (!latest_ || value->depth > kMaxDepth) return value;
  const auto look_up = [&](Value part) {
    for (const Fact* fact = latest_.get(); fact != nullptr; fact = fact->previous.get()) {
      if (fact->known == part) return fact->replacement;
    }
    return Value();
  };
  Rewriter rewrite([&](Value part) {
    if (part.is(Op::Constant) || part.is(Op::Counter) || part.is(Op::Index) || part.is(Op::Stride)) {
      return part;
    }
    if (!part.is(Op::Variable) && part.dtype() != DType::Bool) return Value();
    const Value replacement = look_up(part);
    return replacement ? simplify(replacement) : Value();
  });
  const Value simpler = rewrite(value);
  const Value known = simpler == value ? Value() : look_up(simpler);
  return known ? known : simpler;
}

}  // namespace plait::ir
