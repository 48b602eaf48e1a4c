#include "loops/kernels/stop_searches.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/writer.h"

namespace plait::loops {
namespace {

using namespace ir;

/// The points in the first stretch: enough to take a few times as long as a launch does.
constexpr int kFirstPoints = 2048;

/// The nest, with one of its indices going over `length` values from `begin` on.
Nest stretch_of(const Nest& nest, Value index, Value begin, Value length, const Writer& writer) {
  Nest part{.indices = nest.indices, .results = writer.variables_like(nest.results)};
  const Value step = *std::ranges::find(part.indices, index) = writer.pool().index(length);
  for (const Value total : nest.totals) {
    part.totals.push_back(
        reduce(reduction_of(total), part.indices, substitute(total[0], index, begin + step)));
  }
  return part;
}

/// Gives the totals.
Values search(const Nest& nest, Value index, Value first_length, Writer& writer) {
  const Value extent = index[0];
  // Each answer so far, and then how far the index has come.
  Values initial;
  for (const Value total : nest.totals) initial.push_back(Accumulator::of(total).identity(writer.pool())[0]);
  initial.push_back(writer.integer(0));

  const auto is_open = [&](const Values& state) {
    Value open = writer.pool().boolean(false);
    for (std::size_t k = 0; k < nest.totals.size(); ++k) open = open | eq(state[k], initial[k]);
    return open & (state.back() < extent);
  };
  const auto advance = [&](Values state) {
    // The clamps change nothing, but show that subscripts do not wrap.
    const Value begin = min(max(state.back(), 0), extent);
    const Value length = max(min(begin + first_length, extent - begin), 0);
    const Values found = writer.add(stretch_of(nest, index, begin, length, writer)).results;
    for (std::size_t k = 0; k < found.size(); ++k) {
      state[k] = Accumulator::of(nest.totals[k]).combine({state[k]}, {found[k]})[0];
    }
    state.back() = begin + length;
    return state;
  };
  return writer.repeat_while(initial, is_open, advance);
}

}  // namespace

bool is_search(const Accumulator& accumulator) {
  return accumulator.dtype == DType::Bool &&
         (accumulator.reduction == Reduction::Or || accumulator.reduction == Reduction::And);
}

void stop_searches(Function& function) {
  lower_statements(function, [](const Statement& statement, Writer& writer) {
    const auto* nest = statement.as<Nest>();
    if (nest == nullptr || !nest->writes.empty() ||
        !std::ranges::all_of(nest->totals, is_search, Accumulator::of))
      return false;
    const auto index = std::ranges::find_if_not(nest->indices, is_small);
    if (index == nest->indices.end()) return false;

    Value first_length = writer.integer(kFirstPoints);
    for (const Value other : nest->indices) {
      if (other != *index) first_length = first_length / max(other[0], 1);
    }
    first_length = max(first_length, 1);
    if (((*index)[0] <= first_length).equals(1)) return false;

    const Values totals = search(*nest, *index, first_length, writer);
    for (std::size_t k = 0; k < nest->results.size(); ++k) writer.add(Evaluate{nest->results[k], totals[k]});
    return true;
  });
}

}  // namespace plait::loops
