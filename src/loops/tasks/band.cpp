#include "loops/tasks/band.h"

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/precondition.h"
#include "loops/survey.h"

namespace plait::loops {
namespace {

using namespace ir;

/// What the rows of one run should come to, in all arrays: a part of the second-level cache.
constexpr double kBytesAtOnce = 1 << 17;
/// Arrays that come to less than this stay in cache from one nest to the next as they are.
constexpr double kLeastBytes = 1 << 20;
/// Rows come in multiples of this where vectors may run across them.
constexpr int kRowsInVector = 16;

}  // namespace

Value row_of(const Nest& nest) {
  const auto found =
      std::ranges::find_if(nest.indices, [&](Value index) { return !contains(nest.serial, index); });
  return found != nest.indices.end() ? *found : Value();
}

void Band::Footprint::add(const Footprint& other) {
  writes.insert(writes.end(), other.writes.begin(), other.writes.end());
  reads.insert(reads.end(), other.reads.begin(), other.reads.end());
  defined.insert(other.defined.begin(), other.defined.end());
  passes += other.passes;
  has_scan |= other.has_scan;
}

Band::Band(const Function& function, const Aliases& aliases, Tasks& tasks, Facts facts, Value rows)
    : function_(function),
      aliases_(aliases),
      tasks_(tasks),
      pool_(*function.pool),
      facts_(std::move(facts)),
      row_(pool_.index(rows)) {}

bool Band::add(const Statement& statement) {
  Footprint added{.defined = defined_within(statement)};
  std::set<Label> labels;
  const auto is_along_rows = [&](const Access& access) { return !cuts_across(access); };
  if (!survey(statement, labels, added) || !added.all_of(is_along_rows)) return false;
  if (const auto* check = statement.as<Check>()) facts_.assume(check->condition);
  all_.add(added);
  const auto fits_in = [&](const Footprint& writer, const Footprint& user) {
    return std::ranges::all_of(writer.writes, [&](const Access& write) {
      return user.all_of([&](const Access& other) { return stay_in_their_rows(write, other); });
    });
  };
  bool is_local = true;
  for (const Block* inner : blocks_of(statement)) {
    for_each_statement(*inner, [&](const Statement& within) {
      is_local &= within.as<Allocate>() == nullptr || can_shrink(*within.as<Allocate>());
    });
  }
  return is_local && fits_in(added, all_) && fits_in(all_, added);
}

bool Band::can_shrink(const Allocate& allocate) const {
  if (allocate.order.empty() || measured_.contains(allocate.result)) return false;
  const std::size_t axis = allocate.order.front();
  return is_rows(allocate.shape[axis]) && all_.all_of([&](const Access& access) {
    return root_of(access.array) != allocate.result ||
           (access.array == allocate.result && access.subscripts[axis] == row_);
  });
}

Value Band::condition() const {
  Precondition precondition(pool_, all_.defined);
  for (const auto& [a, b] : unless_apart_) {
    if (!precondition.ensure_apart(a, b, function_, aliases_)) return pool_.boolean(false);
  }
  const Value rows = row_[0];
  return precondition.condition() & (rows >= kFewestRuns) &
         (cast(rows, DType::Float64) * bytes_in_row() >= kLeastBytes);
}

SharedWork Band::for_some_rows(Block body) const {
  const Share share(pool_);
  Rewriter shift;
  for_each_statement(body, [&](Statement& statement) {
    if (auto* allocate = statement.as<Allocate>()) shift.replace(allocate->result, shrink(*allocate, share));
  });
  for_each_block(body, [&](Block& block) {
    for (Statement& statement : block) {
      rewrite_uses(statement, shift);
      if (auto* nest = statement.as<Nest>()) statement.node = restricted(*nest, share, statement.location);
    }
  });
  return {std::move(body), share, row_[0], rows_at_once()};
}

bool Band::is_rows(Value extent) const {
  return extent == row_[0] || facts_.simplify(extent) == facts_.simplify(row_[0]);
}

bool Band::survey(const Statement& statement, std::set<Label>& labels, Footprint& found) {
  if (!is_self_contained(statement)) return false;
  const auto is_array = [](Value value) { return value->type.is_array(); };
  const auto* nest = statement.as<Nest>();
  const auto* loop = statement.as<Loop>();
  Rewriter align;
  if (nest != nullptr) {
    const Value row = row_of(*nest);
    if (!row || !nest->totals.empty() || !is_rows(row[0])) return false;
    align.replace(row, row_);
    for (const Write& write : nest->writes) found.writes.push_back({write.array, align(write.subscripts)});
    found.has_scan |= !nest->serial.empty() && nest->serial.size() + 1 == nest->indices.size();
    ++found.passes;
  } else if (loop != nullptr) {
    if (std::ranges::any_of(loop->state, is_array)) return false;
    labels.insert(loop->label);
  } else if (const auto* scope = statement.as<Scope>()) {
    labels.insert(scope->label);
  } else if (const auto* jump = statement.as<Jump>()) {
    if (!labels.contains(jump->label) || std::ranges::any_of(jump->values, is_array)) return false;
  }
  walk(align(uses_of(statement)), [&](Value part) {
    if (part.is(Op::Element)) found.reads.push_back(Access::of(part));
    if (part.is(Op::Stride)) measured_.insert(root_of(part[0]));
    return true;
  });

  const int earlier_passes = found.passes;
  for (const Block* block : blocks_of(statement)) {
    for (const Statement& inner : *block) {
      if (!survey(inner, labels, found)) return false;
    }
  }
  // A loop without nests would only be repeated for each run.
  if (loop != nullptr && found.passes++ == earlier_passes) return false;
  return statement.as<Leave>() == nullptr;
}

/// Whether a few rows would be short pieces from all over an array.
bool Band::cuts_across(const Access& access) const {
  const int last = static_cast<int>(access.subscripts.size()) - 1;
  if (last < 1) return false;
  const Value adjacent = access.subscripts[tasks_.dense_axis(access.array).value_or(last)];
  const auto is_long = [&](Value index) { return index != row_ && !is_small(index); };
  return depends_on(adjacent, row_) && std::ranges::any_of(access.subscripts, [&](Value subscript) {
           return subscript != adjacent && std::ranges::any_of(subscript->indices, is_long);
         });
}

bool Band::stay_in_their_rows(const Access& write, const Access& other) {
  if (!aliases_.may_overlap(write.array, other.array)) return true;
  if (root_of(write.array) != root_of(other.array)) {
    const std::pair pair(root_of(write.array), root_of(other.array));
    if (std::ranges::count(unless_apart_, pair) == 0) unless_apart_.push_back(pair);
    return true;
  }
  SharedLoops rows({row_});
  for (const Value variable : all_.defined) {
    if (!variable->type.is_array()) rows.changing.insert(variable);
  }
  return crossed_loops(write, other, rows, aliases_).empty();
}

Value Band::bytes_in_row() const {
  Precondition outside(pool_, all_.defined);
  std::vector<std::pair<Value, Value>> largest;  // For each array.
  const auto measure = [&](const Access& access) {
    const Value read = element(access.array, access.subscripts);
    if (!depends_on(read, row_)) return;
    Value bytes = pool_.real(size_of(read.dtype()));
    for (const Value index : read->indices) {
      if (index != row_ && outside.is_invariant(index[0])) bytes = bytes * cast(index[0], DType::Float64);
    }
    const auto known = std::ranges::find(largest, root_of(access.array), &std::pair<Value, Value>::first);
    if (known == largest.end())
      largest.emplace_back(root_of(access.array), bytes);
    else if (known->second->depth < bytes->depth)
      known->second = bytes;
  };
  std::ranges::for_each(all_.writes, measure);
  std::ranges::for_each(all_.reads, measure);
  Value sum = pool_.real(0);
  for (const auto& [array, bytes] : largest) sum = sum + bytes;
  return sum;
}

Value Band::rows_at_once() const {
  const Value fitting = cast(kBytesAtOnce / bytes_in_row(), DType::Int64);
  const Value rows = min(max(fitting, all_.has_scan ? kRowsInVector : 1), row_[0] / kFewestRuns);
  return select(rows < kRowsInVector, rows, rows & -kRowsInVector);
}

/// Gives a view in which the rows have their old numbers.
Value Band::shrink(Allocate& allocate, const Share& share) const {
  Values place{allocate.result};
  for (int axis = 0; axis < allocate.result->type.rank; ++axis) place.push_back(pool_.axis(axis));
  const int axis = allocate.order.front();
  allocate.shape[axis] = share.count;
  place[1 + axis] = place[1 + axis] - share.first;
  return pool_.make(Op::View, allocate.result->type, place);
}

If Band::restricted(Nest nest, const Share& share, Location location) const {
  const Value row = pool_.index(share.count);
  Rewriter move;
  move.replace(std::exchange(*std::ranges::find(nest.indices, row_of(nest)), row), share.first + row);
  for (Write& write : nest.writes) {
    Access place{write.array, move(write.subscripts)};
    if (place.array.is(Op::View)) place = Access::of(element(place.array, place.subscripts));
    write = {place.array, place.subscripts, move(write.value)};
  }
  // No kernel is compiled for the run without rows, which only tries the checks.
  return {share.count > 0, {{std::move(nest), location}}};
}

}  // namespace plait::loops
