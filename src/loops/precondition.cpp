#include "loops/precondition.h"

#include <algorithm>
#include <ranges>

#include "ir/arithmetic.h"
#include "ir/traverse.h"

namespace plait::loops {
namespace {

using namespace ir;

// Bounds are sums of a few small multiples of numbers no larger than extents, so computing them cannot wrap.
constexpr Wide kLargestAtom = kMaxExtent;
constexpr Wide kLargestWeight = 1 << 12;
constexpr Wide kLargestFactor = 1 << 24;
/// How many bounds one question may ask for. Each level of a nested expression doubles their number.
constexpr int kBudget = 200;

bool is_unsigned_view(Value value) {
  return value.is(Op::Convert) && value.dtype() == DType::UInt64 && value[0].dtype() == DType::Int64;
}

Value both(Value a, Value b) { return a && b ? a & b : Value(); }

}  // namespace

bool Precondition::is_invariant(Value value) {
  if (value->reads || !value->indices.empty() || inner_.contains(value)) return false;
  if (const auto known = invariant_.find(value); known != invariant_.end()) return known->second;
  const bool invariant = std::ranges::all_of(value->operands, [&](Value part) { return is_invariant(part); });
  return invariant_[value] = invariant;
}

bool Precondition::ensure(Value wanted) {
  premises_ = pool_.boolean(true);
  budget_ = kBudget;
  const Value sufficient = sufficient_for(wanted);
  if (!sufficient || (sufficient & premises_).equals(0)) return false;
  condition_ = condition_ & sufficient & premises_;
  return true;
}

bool Precondition::ensure_apart(Value a, Value b, const Function& function, const Aliases& aliases) {
  a = root_of(a);
  b = root_of(b);
  // Inputs that overlap have different owners.
  const bool unknowable =
      function.parameters_overlap && aliases.may_be_parameter(a) && aliases.may_be_parameter(b);
  return a != b && !unknowable && ensure(~pool_.make(Op::SameOwner, {DType::Bool}, {a, b}));
}

Value Precondition::without_wrapping(Value value) {
  const auto unwrap = [&](Value part) {
    const bool wraps = part.is(Op::Select) && part.dtype() == DType::Int64 && part[2].equals(0) &&
                       part[0].is(Op::Less) && part[0][1].equals(0);
    return wraps && !is_invariant(part[0]) && ensure(~part[0]) ? part[2] : part;
  };
  return Rewriter([&](Value part) { return is_invariant(part) ? part : Value(); }, unwrap)(value);
}

Value Precondition::sufficient_for(Value wanted) {
  if (is_invariant(wanted)) return wanted;
  const bool negated = wanted.is(Op::Not);
  const Value core = negated ? wanted[0] : wanted;
  if (core->operands.size() != 2) return {};
  const Value a = core[0];
  const Value b = core[1];
  if (core.is(negated ? Op::Or : Op::And)) {
    return both(sufficient_for(negated ? ~a : a), sufficient_for(negated ? ~b : b));
  }
  // This is how a subscript is held to both of its bounds at once.
  if (!negated && core.is(Op::Less) && is_unsigned_view(a) && (is_unsigned_view(b) || b.is(Op::Constant))) {
    return both(at_most(like(a[0], 0), a[0]), at_most(a[0], cast(b, DType::Int64), 1));
  }
  if (a.dtype() != DType::Int64) return {};
  if (core.is(Op::Less)) return negated ? at_most(b, a) : at_most(a, b, 1);
  if (!negated) return {};
  if (core.is(Op::AddOverflows) || core.is(Op::SubtractOverflows)) {
    return both(within(a, kLargestAtom), within(b, kLargestAtom));
  }
  if (core.is(Op::MultiplyOverflows)) return both(within(a, Wide{1} << 31), within(b, Wide{1} << 31));
  // A divisor that is not zero is likeliest to be positive.
  return core.is(Op::Equal) && b.equals(0) ? at_most(b, a, 1) : Value();
}

Value Precondition::at_most(Value a, Value b, int gap) {
  // With bounds at both ends, each is the sum that its form says, and has not wrapped.
  if (!bound(a, End::Low) || !bound(a, End::High) || !bound(b, End::Low) || !bound(b, End::High)) return {};
  const Value most = bound(LinearForm::of(a).add(LinearForm::of(b), -1), End::High);
  return most ? most <= -gap : Value();
}

Value Precondition::within(Value value, Wide limit) {
  return both(at_most(pool_.integer(-limit), value), at_most(value, pool_.integer(limit)));
}

/// Inner loops come first, since their bounds may cancel against outer counters.
Value Precondition::bound(LinearForm form, End end) {
  const End other = end == End::Low ? End::High : End::Low;
  while (true) {
    const auto terms = form.terms | std::views::reverse;
    const auto varying =
        std::ranges::find_if(terms, [&](const auto& term) { return !is_invariant(term.atom); });
    if (varying == terms.end()) break;
    const auto [atom, coefficient] = *varying;
    const bool is_tame = --budget_ >= 0 && coefficient <= kLargestWeight && coefficient >= -kLargestWeight;
    if (!is_tame) return {};
    const End wanted = coefficient > 0 ? end : other;
    Value limit = bound_of_atom(atom, wanted);
    if (!limit && !atom->range.within({-kLargestFactor, kLargestFactor})) return {};
    if (!limit) limit = like(atom, wanted == End::Low ? atom->range.low : atom->range.high);
    form.add({{{atom, 1}}}, -coefficient).add(LinearForm::of(limit), coefficient);
  }

  Wide weight = (form.constant < 0 ? -form.constant : form.constant) / kLargestAtom;
  for (const auto& [atom, coefficient] : form.terms) {
    weight += coefficient < 0 ? -coefficient : coefficient;
    premises_ = premises_ & (atom >= -kLargestAtom) & (atom <= kLargestAtom);
  }
  return weight <= kLargestWeight ? form.build(pool_) : Value();
}

/// May be in terms of outer counters.
Value Precondition::bound_of_atom(Value atom, End end) {
  const bool is_low = end == End::Low;
  if (atom.is(Op::Counter) || atom.is(Op::Index)) {
    // A counter exists only while its number of trips is positive, so `max(n, 0)` is `n`.
    const Value trips = atom[0].is(Op::Maximum) && atom[0][1].equals(0) ? atom[0][0] : atom[0];
    if (is_low) return like(atom, 0);
    return bound(trips, End::Low) ? trips - 1 : Value();
  }
  constexpr Op kMonotone[] = {Op::Minimum, Op::Maximum, Op::Add, Op::Multiply, Op::Divide, Op::ShiftRight};
  if (atom->reads || std::ranges::count(kMonotone, atom->op) == 0) return {};

  const Value low = bound(atom[0], End::Low);
  const Value high = bound(atom[0], End::High);
  const Value other_low = bound(atom[1], End::Low);
  const Value other_high = bound(atom[1], End::High);
  if (!low || !high || !other_low || !other_high) return {};
  const Value a = is_low ? low : high;
  const Value b = is_low ? other_low : other_high;
  if (atom.is(Op::Multiply)) {
    premises_ =
        premises_ & (low >= 0) & (other_low >= 0) & (high <= kLargestFactor) & (other_high <= kLargestFactor);
  }
  const bool divides = atom.is(Op::Divide) || atom.is(Op::ShiftRight);
  return !divides || atom[1].integer().value_or(0) > 0 ? apply(atom->op, {a, b}) : Value();
}

}  // namespace plait::loops
