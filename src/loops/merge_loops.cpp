#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/facts.h"
#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/passes.h"

namespace plait::loops {
namespace {

using namespace ir;

/// How many statements back a nest looks for a partner.
constexpr int kWindow = 48;
/// More streams than this defeat the hardware's prefetcher and its cache associativity.
constexpr std::size_t kMaxWrites = 12;

/// The values that a statement evaluates, as against the arrays that it writes.
Values computed_by(const Statement& statement) {
  const auto* nest = statement.as<Nest>();
  if (nest == nullptr) return uses_of(statement);
  Values values = nest->totals;
  for (const Write& write : nest->writes) {
    values = concatenate(concatenate(values, write.subscripts), {&write.value, 1});
  }
  return values;
}

bool mentions(const Statement& statement, const Values& variables) {
  bool found = false;
  if (!variables.empty()) {
    walk(uses_of(statement), [&](Value value) { return !(found |= contains(variables, value)); });
  }
  return found;
}

class Merger {
 public:
  explicit Merger(const Function& function) : aliases_(function) {}

  void merge_within(Block& block, Facts facts) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      if (const auto* check = statement->as<Check>()) facts.assume(check->condition);
      for (Block* inner : blocks_of(*statement)) merge_within(*inner, facts);
      while (statement->as<Nest>() != nullptr && absorb_earlier_nest(block, statement, facts)) {
      }
    }
  }

 private:
  bool absorb_earlier_nest(Block& block, Block::iterator second, const Facts& facts) {
    auto first = second;
    for (int distance = 0; distance < kWindow && first != block.begin(); ++distance) {
      if (!blocks_of(*--first).empty()) return false;
      if (first->as<Nest>() == nullptr || !same_loops(*first->as<Nest>(), *second->as<Nest>(), facts)) {
        continue;
      }
      if (!share_an_array(*first, *second) || mentions(*second, first->as<Nest>()->results)) continue;
      const bool can_sink = std::all_of(std::next(first), second,
                                        [&](const Statement& between) { return can_pass(*first, between); });
      if (!can_sink) continue;
      if (auto both = merged(*first, *second)) {
        second->node = std::move(*both);
        block.erase(first);
        return true;
      }
    }
    return false;
  }

  static bool same_loops(const Nest& a, const Nest& b, const Facts& facts) {
    const auto extent = [&](Value index) { return facts.simplify(index[0]); };
    return !a.indices.empty() && a.serial.empty() && b.serial.empty() &&
           a.writes.size() + b.writes.size() <= kMaxWrites &&
           std::ranges::equal(a.indices, b.indices, {}, extent, extent);
  }

  static bool share_an_array(const Statement& a, const Statement& b) {
    return mentions(b, arrays_in(uses_of(a)));
  }

  [[nodiscard]] bool can_pass(const Statement& nest, const Statement& other) const {
    if (other.as<Invoke>() != nullptr || mentions(other, results_of(nest))) return false;
    const Values written = targets_of(nest);
    const auto is_visible = [&](Value array) { return aliases_.may_be_visible(array); };
    if (may_raise(other) && std::ranges::any_of(written, is_visible)) return false;
    const auto conflict = [&](const Values& targets, const Statement& user) {
      const Values used = arrays_in(uses_of(user));
      return std::ranges::any_of(targets,
                                 [&](Value target) { return aliases_.may_overlap_any(target, used); });
    };
    return !conflict(written, other) && !conflict(targets_of(other), nest);
  }

  /// One nest over the loops of `second` that does the work of both.
  [[nodiscard]] std::optional<Nest> merged(Statement first, Statement second) const {
    const Values indices = second.as<Nest>()->indices;
    Rewriter align;
    align.replace(first.as<Nest>()->indices, indices);
    rewrite_uses(first, align);
    Nest& early = *first.as<Nest>();
    Nest& late = *second.as<Nest>();

    const auto test = [&](const Write& write, const Access& other) {
      return dependence(Access::of(write), other, indices, aliases_);
    };
    const Values early_reads = reads_in(computed_by(first));
    for (const Write& write : late.writes) {
      const auto is_unknown = [&](const auto& other) {
        return test(write, Access::of(other)) == Dependence::Unknown;
      };
      if (std::ranges::any_of(early_reads, is_unknown) || std::ranges::any_of(early.writes, is_unknown)) {
        return std::nullopt;
      }
    }
    ValueMap<Value> forwarded;
    for (const Value read : reads_in(computed_by(second))) {
      for (const Write& write : early.writes) {
        const Dependence found = test(write, Access::of(read));
        if (found == Dependence::None) continue;
        if (found == Dependence::Unknown || write.array != read[0]) return std::nullopt;
        forwarded[read] = write.value;
      }
    }
    Rewriter forward([&](Value value) { return forwarded.contains(value) ? forwarded.at(value) : Value(); });
    rewrite_uses(second, forward);

    for (const Write& write : late.writes) {
      std::erase_if(early.writes, [&](const Write& old) {
        return old.array == write.array && old.subscripts == write.subscripts;
      });
      early.writes.push_back(write);
    }
    return Nest{indices,
                {},
                early.writes,
                concatenate(early.totals, late.totals),
                concatenate(early.results, late.results)};
  }

  Aliases aliases_;
};

}  // namespace

void merge_loops(Function& function) { Merger(function).merge_within(function.body, {}); }

}  // namespace plait::loops
