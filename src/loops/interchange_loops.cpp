#include <algorithm>

#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/passes.h"
#include "loops/survey.h"

namespace plait::loops {
namespace {

using namespace ir;

/// Whether a nest passes values only along `trip`, and only through the very arrays that it writes.
bool stays_on_its_points(const Nest& nest, Value trip, const Aliases& aliases) {
  const SharedLoops shared(concatenate({trip}, nest.indices));
  for (const Access& other : accesses_of(nest)) {
    for (const Write& write : nest.writes) {
      if (!aliases.may_overlap(write.array, other.array)) continue;
      if (write.array != other.array) return false;
      const Values crossed = crossed_loops(Access::of(write), other, shared, aliases);
      if (!crossed.empty() && crossed.back() != trip) return false;
    }
  }
  return true;
}

/// The body of a counted loop as one nest with a further, serial index, if that is all that the loop does.
std::optional<Statement> as_one_nest(const Loop& loop, const Aliases& aliases) {
  if (!loop.counter || !loop.state.empty() || loop.body.size() < 2) return std::nullopt;
  const auto* again = loop.body.back().as<Jump>();
  const auto last = std::prev(loop.body.end(), 2);
  const auto* inner = last->as<Nest>();
  if (again == nullptr || again->label != loop.label || inner == nullptr) return std::nullopt;
  if (inner->indices.empty() || !inner->serial.empty() || !inner->totals.empty()) return std::nullopt;

  // Numbers that are read for the nest's sake can be read within it.
  const Value trip = loop.counter.pool().index(loop.counter[0]);
  Rewriter move_in;
  move_in.replace(loop.counter, trip);
  for (auto statement = loop.body.begin(); statement != last; ++statement) {
    const auto* evaluate = statement->as<Evaluate>();
    if (evaluate == nullptr) return std::nullopt;
    move_in.replace(evaluate->result, move_in(evaluate->value));
  }
  Statement moved = *last;
  rewrite_uses(moved, move_in);
  Nest& nest = *moved.as<Nest>();

  const auto is_invariant = [&](Value value) { return !value->reads && !depends_on(value, trip); };
  if (!is_rectangular(uses_of(moved), is_invariant) || !stays_on_its_points(nest, trip, aliases))
    return std::nullopt;

  // The innermost index stays so, to be vectorised; one that is further out moves outside the trips.
  nest.indices.insert(nest.indices.begin() + (nest.indices.size() > 1 ? 1 : 0), trip);
  nest.serial = {trip};
  return moved;
}

}  // namespace

void interchange_loops(Function& function) {
  const Aliases aliases(function);
  for_each_block(function.body, [&](Block& block) {
    for (Statement& statement : block) {
      const auto* loop = statement.as<Loop>();
      if (auto nest = loop != nullptr ? as_one_nest(*loop, aliases) : std::nullopt) {
        statement = std::move(*nest);
      }
    }
  });
}

}  // namespace plait::loops
