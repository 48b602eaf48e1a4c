#include "ir/linear.h"

#include <algorithm>

#include "ir/ranges.h"

namespace plait::ir {
namespace {

constexpr std::int64_t kCanonical = 1;  // The payload of the nodes that `build` makes.
constexpr std::size_t kMaxTerms = 8;
constexpr Wide kMaxCoefficient = Wide{1} << 24;
constexpr int kProofDepth = 6;

bool is_manageable(const LinearForm& form) {
  return form.terms.size() <= kMaxTerms && std::ranges::all_of(form.terms, [](const LinearForm::Term& term) {
           return term.coefficient >= -kMaxCoefficient && term.coefficient <= kMaxCoefficient;
         });
}

/// A form that equals `value` as an integer, and not only modulo 2^64.
LinearForm exact_form(Value value) {
  LinearForm form = LinearForm::of(value);
  return form.range().within(Range::of(DType::Int64)) ? form : LinearForm{{{value, 1}}};
}

/// Replaces one atom at a time by a bound on it, newest first, until plain ranges settle the question.
bool proves_natural(const LinearForm& form, int depth) {
  if (!is_manageable(form)) return false;
  const Range range = form.range();
  if (range.low >= 0) return true;
  if (range.high < 0 || depth == 0) return false;

  for (auto term = form.terms.rbegin(); term != form.terms.rend(); ++term) {
    const Value atom = term->atom;
    const bool subtracted = term->coefficient < 0;
    const auto holds_with = [&](Value bound, Wide offset = 0) {
      LinearForm bounded = form;
      bounded.add({{{atom, 1}}, -offset}, -term->coefficient).add(exact_form(bound), term->coefficient);
      return proves_natural(bounded, depth - 1);
    };
    if ((atom.is(Op::Index) || atom.is(Op::Counter)) && subtracted) {
      // An index exists only while its extent is positive, so `max(n, 0)` is `n`.
      const Value extent = atom[0];
      return holds_with(extent.is(Op::Maximum) && extent[1].equals(0) ? extent[0] : extent, -1);
    }
    if (atom.is(Op::Stretch) && subtracted) return holds_with(atom[1], -1);
    const bool has_positive_divisor =
        (atom.is(Op::Divide) || atom.is(Op::Remainder)) && atom[1]->range.low > 0;
    if (has_positive_divisor && atom.is(Op::Remainder) && subtracted && holds_with(atom[1], -1)) return true;
    const bool shrinks = (has_positive_divisor || atom.is(Op::ShiftRight)) && atom[0]->range.low >= 0;
    if (shrinks && subtracted && holds_with(atom[0])) return true;
    if (atom.is(Op::Minimum) || atom.is(Op::Maximum)) {
      const bool either_is_a_bound = atom.is(Op::Minimum) == subtracted;
      return either_is_a_bound ? holds_with(atom[0]) || holds_with(atom[1])
                               : holds_with(atom[0]) && holds_with(atom[1]);
    }
  }
  return false;
}

bool is_never_zero(Value value) {
  if (value.is(Op::Select)) return is_never_zero(value[1]) && is_never_zero(value[2]);
  if (value.is(Op::Multiply) && is_never_zero(value[0]) && is_never_zero(value[1])) return true;
  return proves_different(value, value.pool().integer(0));
}

/// Whether a subscript differs for each value of its one index.
bool is_injective(Value subscript) {
  if (subscript.is(Op::Index)) return true;
  if (subscript->indices.size() != 1) return false;
  if (!subscript.is(Op::Add) && !subscript.is(Op::Multiply)) return false;
  const std::size_t varying = subscript[0]->indices.empty() ? 1 : 0;
  const Value fixed = subscript[1 - varying];
  return fixed->indices.empty() && (subscript.is(Op::Add) || is_never_zero(fixed)) &&
         is_injective(subscript[varying]);
}

}  // namespace

Values colliding_indices(std::span<const Value> subscripts, Values indices) {
  for (const Value subscript : subscripts) {
    if (!subscript->reads && is_injective(subscript)) std::erase(indices, subscript->indices.front());
  }
  std::erase_if(indices, [](Value index) { return index[0].equals(1); });
  return indices;
}

bool is_linear(Value value) {
  return (value.is(Op::Add) || value.is(Op::Multiply)) && value->payload == kCanonical;
}

LinearForm LinearForm::of(Value value) {
  if (const auto number = value.integer()) return {{}, *number};
  if (!is_linear(value)) return {{{value, 1}}};
  if (value.is(Op::Multiply)) return {{{value[0], value[1]->payload}}};
  return of(value[0]).add(of(value[1]));
}

LinearForm& LinearForm::add(const LinearForm& other, Wide factor) {
  constant += factor * other.constant;
  for (const Term& term : other.terms) {
    auto place = std::ranges::lower_bound(terms, term.atom, older, &Term::atom);
    if (place == terms.end() || place->atom != term.atom) place = terms.insert(place, {term.atom, 0});
    place->coefficient += factor * term.coefficient;
    if (place->coefficient == 0) terms.erase(place);
  }
  return *this;
}

Wide LinearForm::coefficient(Value atom) const {
  const auto found = std::ranges::find(terms, atom, &Term::atom);
  return found == terms.end() ? 0 : found->coefficient;
}

Range LinearForm::range() const {
  Range sum{constant, constant};
  for (const auto& [atom, coefficient] : terms) {
    sum = exact_range(Op::Add, sum, exact_range(Op::Multiply, atom->range, {coefficient, coefficient}));
  }
  return sum;
}

Value LinearForm::build(Pool& pool) const {
  if (!is_manageable(*this)) return {};
  const auto node = [&](Op op, Value a, Value b) {
    return pool.intern(op, {.lanes = std::max(a->type.lanes, b->type.lanes)}, {a, b}, kCanonical);
  };
  Value sum;
  for (const auto& [atom, coefficient] : terms) {
    const Value term = coefficient == 1 ? atom : node(Op::Multiply, atom, pool.integer(coefficient));
    sum = sum ? node(Op::Add, sum, term) : term;
  }
  const Value offset = pool.integer(constant);
  if (!sum) return offset;
  return offset.equals(0) ? sum : node(Op::Add, sum, offset);
}

std::optional<LinearForm> difference(Value a, Value b) {
  if (a.dtype() != DType::Int64) return std::nullopt;
  return exact_form(a).add(exact_form(b), -1);
}

bool proves_at_most(Value a, Value b, int gap) {
  if (a->range.high + gap <= b->range.low) return true;
  auto slack = difference(b, a);
  if (!slack) return false;
  slack->constant -= gap;
  return proves_natural(*slack, kProofDepth);
}

}  // namespace plait::ir
