#include "loops/dependence.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/rewrite.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Whether no value of one subscript, at any point, equals a value of the other at any point.
bool never_meet(Value a, Value b) {
  Values copies;
  for (const Value index : b->indices) copies.push_back(index.pool().index(index[0]));
  return proves_different(a, substitute(b, b->indices, copies));
}

/// The least and the greatest value of a subscript that is linear in its indices.
std::optional<std::pair<Value, Value>> bounds_of(Value subscript) {
  Values lowest;
  Values highest;
  const LinearForm form = LinearForm::of(subscript);
  for (const auto& [atom, coefficient] : form.terms) {
    if (atom->reads || (!atom.is(Op::Index) && !atom->indices.empty())) return std::nullopt;
  }
  for (const Value index : subscript->indices) {
    lowest.push_back(like(index, 0));
    highest.push_back(index[0] - 1);
    if (form.coefficient(index) < 0) std::swap(lowest.back(), highest.back());
  }
  return std::pair(substitute(subscript, subscript->indices, lowest),
                   substitute(subscript, subscript->indices, highest));
}

}  // namespace

Value subscripts_may_meet(const Access& write, const Access& other) {
  Value may_meet = write.array.pool().boolean(true);
  for (std::size_t axis = 0; axis < write.subscripts.size(); ++axis) {
    const auto a = bounds_of(write.subscripts[axis]);
    const auto b = bounds_of(other.subscripts[axis]);
    if (a && b) may_meet = may_meet & (a->first <= b->second) & (b->first <= a->second);
  }
  return may_meet;
}

Dependence dependence(const Access& write, const Access& other, const Values& indices,
                      const Aliases& aliases) {
  if (!aliases.may_overlap(write.array, other.array)) return Dependence::None;
  // Writing the real or imaginary parts addresses the elements as the complex array does.
  const auto addressed = [](Value array) { return array.is(Op::Part) ? array[0] : array; };
  if (addressed(write.array) != addressed(other.array)) return Dependence::Unknown;
  if (write.subscripts == other.subscripts && colliding_indices(write.subscripts, indices).empty()) {
    return Dependence::SamePoint;
  }
  for (std::size_t axis = 0; axis < write.subscripts.size(); ++axis) {
    if (never_meet(write.subscripts[axis], other.subscripts[axis])) return Dependence::None;
  }
  return Dependence::Unknown;
}

}  // namespace plait::loops
