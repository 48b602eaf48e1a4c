#include "loops/dependence.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/traverse.h"

namespace plait::loops {
namespace {

using namespace ir;
using dependence::Conflict;
using dependence::Linear;
using dependence::Variable;

/// Of a deeper expression only the range is used, which keeps the questions small.
constexpr int kMaxBoundedDepth = 12;

/// Writing the real or imaginary parts addresses the elements as the complex array does.
Value addressed(Value array) { return array.is(Op::Part) ? array[0] : array; }

/// Restates subscripts as linear forms. What is not linear becomes a variable, with the bounds that are known
/// of it.
class Translation {
 public:
  explicit Translation(const SharedLoops& shared) : shared_(shared) {}

  /// Whether the value may differ from one trip of the shared counted loops to another.
  [[nodiscard]] bool changes(Value value) const {
    bool found = false;
    if (!shared_.changing.empty()) {
      walk({&value, 1}, [&](Value part) { return !(found |= shared_.changing.contains(part)); });
    }
    return found;
  }

  Conflict conflict(const Values& first_subscripts, const Values& second_subscripts) {
    dependence::Access first;
    for (const Value loop : shared_.loops) first.loops.push_back(variable_for(loop));
    dependence::Access second = first;
    for (std::size_t axis = 0; axis < first_subscripts.size(); ++axis) {
      Value a = first_subscripts[axis];
      Value b = second_subscripts[axis];
      // A slice whose step is not a constant is not linear, but still meets itself only where its index does.
      if (a == b && is_one_to_one(a)) a = b = a->indices.front();
      first.subscripts.emplace_back(linear(a));
      second.subscripts.emplace_back(linear(b));
    }
    return {space_, first, second, shared_.loops.size()};
  }

 private:
  [[nodiscard]] bool is_one_to_one(Value subscript) const {
    return subscript->indices.size() == 1 && !changes(subscript) &&
           colliding_indices({&subscript, 1}, subscript->indices).empty();
  }

  Linear linear(Value value) {
    const LinearForm form = difference(value, like(value, 0)).value_or(LinearForm{{{value, 1}}});
    Linear result = Linear::of(form.constant);
    for (const auto& [atom, coefficient] : form.terms) {
      result.add(Linear::of(variable_for(atom)), coefficient);
    }
    return result;
  }

  Variable variable_for(Value atom) {
    if (const auto found = variables_.find(atom); found != variables_.end()) return found->second;
    std::vector<Linear> lows{Linear::of(atom->range.low)};
    std::vector<Linear> highs{Linear::of(atom->range.high)};
    if (atom->depth <= kMaxBoundedDepth || atom.is(Op::Index) || atom.is(Op::Counter)) {
      add_bounds(atom, lows, highs);
    }
    const bool varies = atom->reads || !atom->indices.empty() || changes(atom);
    const Variable variable = varies ? space_.add_varying() : space_.add_symbol();
    for (const Linear& low : lows) space_.bound_below(variable, low);
    for (const Linear& high : highs) space_.bound_above(variable, high);
    return variables_[atom] = variable;
  }

  void add_bounds(Value atom, std::vector<Linear>& lows, std::vector<Linear>& highs) {
    const bool divides = (atom.is(Op::Divide) || atom.is(Op::Remainder)) && atom[1]->range.low > 0;
    if (atom.is(Op::Index) || atom.is(Op::Counter)) {
      // A loop runs only if its extent is positive, so `max(n, 0)` is `n`.
      const Value extent = atom[0];
      highs.push_back(linear(extent.is(Op::Maximum) && extent[1].equals(0) ? extent[0] : extent) - 1);
    } else if (atom.is(Op::Minimum) || atom.is(Op::Maximum)) {
      for (const Value operand : atom->operands) {
        (atom.is(Op::Minimum) ? highs : lows).push_back(linear(operand));
      }
    } else if (atom.is(Op::Stretch) || (divides && atom.is(Op::Remainder))) {
      highs.push_back(linear(atom[1]) - 1);
    } else if ((divides || atom.is(Op::ShiftRight)) && atom[0]->range.low >= 0) {
      highs.push_back(linear(atom[0]));
    }
  }

  const SharedLoops& shared_;
  dependence::Space space_;
  ValueMap<Variable> variables_;
};

/// As `conflict_between`, but what it gives may turn out to be impossible.
std::optional<Conflict> pose(const Access& write, const Access& other, const SharedLoops& shared,
                             const Aliases& aliases) {
  Translation translation(shared);
  // `Aliases` compares arrays that exist at one time, and one that changes may be another at the next trip.
  const bool changes = translation.changes(write.array) || translation.changes(other.array);
  if (!changes && !aliases.may_overlap(write.array, other.array)) return std::nullopt;
  if (changes || addressed(write.array) != addressed(other.array)) return translation.conflict({}, {});
  return translation.conflict(write.subscripts, other.subscripts);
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

std::vector<Access> accesses_of(const Nest& nest) {
  std::vector<Access> accesses;
  Values computed = nest.totals;
  for (const Write& write : nest.writes) {
    accesses.push_back(Access::of(write));
    computed = concatenate(concatenate(computed, write.subscripts), {&write.value, 1});
  }
  for (const Value read : reads_in(computed)) accesses.push_back(Access::of(read));
  return accesses;
}

SharedLoops::SharedLoops(const Loop& outermost, const Values& inner)
    : loops(concatenate({outermost.counter}, inner)) {
  const auto add_loop = [&](const Loop& loop) {
    if (loop.counter) changing.insert(loop.counter);
    changing.insert(loop.state.begin(), loop.state.end());
  };
  add_loop(outermost);
  for_each_statement(outermost.body, [&](const Statement& statement) {
    if (const auto* loop = statement.as<Loop>()) add_loop(*loop);
    for (const Value result : results_of(statement)) changing.insert(result);
  });
}

std::optional<Conflict> conflict_between(const Access& write, const Access& other, const SharedLoops& shared,
                                         const Aliases& aliases) {
  auto conflict = pose(write, other, shared, aliases);
  return conflict && conflict->is_possible() ? std::move(conflict) : std::nullopt;
}

Values crossed_loops(const Access& write, const Access& other, const SharedLoops& shared,
                     const Aliases& aliases) {
  const auto conflict = pose(write, other, shared, aliases);
  Values crossed;
  for (std::size_t level = 0; conflict && level < shared.loops.size(); ++level) {
    if (conflict->may_cross(level)) crossed.push_back(shared.loops[level]);
  }
  return crossed;
}

Dependence dependence(const Access& write, const Access& other, const Values& indices,
                      const Aliases& aliases) {
  if (!aliases.may_overlap(write.array, other.array)) return Dependence::None;
  if (addressed(write.array) != addressed(other.array)) return Dependence::Unknown;
  if (write.subscripts == other.subscripts) {
    const bool is_one_to_one = colliding_indices(write.subscripts, indices).empty() ||
                               crossed_loops(write, other, indices, aliases).empty();
    return is_one_to_one ? Dependence::SamePoint : Dependence::Unknown;
  }
  return conflict_between(write, other, indices, aliases) ? Dependence::Unknown : Dependence::None;
}

bool only_reads_ahead(const Nest& nest, const Aliases& aliases) {
  const std::vector<Access> accesses = accesses_of(nest);
  return std::ranges::none_of(nest.writes, [&](const Write& write) {
    return std::ranges::any_of(accesses, [&](const Access& other) {
      const auto conflict = pose(Access::of(write), other, nest.indices, aliases);
      return conflict && conflict->may_lead(dependence::Direction::Forward);
    });
  });
}

}  // namespace plait::loops
