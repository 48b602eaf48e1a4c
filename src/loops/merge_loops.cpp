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
/// Passes recurse over an expression, and merging may put one within the other.
constexpr int kMaxDepth = 1000;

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

/// Why two nests stay apart, in the user's terms.
using Reason = std::string_view;
using Outcome = std::variant<Nest, Reason>;

class Merger {
 public:
  explicit Merger(const Function& function) : aliases_(function) {}

  void merge_within(Block& block, Facts facts, std::vector<Fusion>& fusions) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      if (const auto* check = statement->as<Check>()) facts.assume(check->condition);
      for (Block* inner : blocks_of(*statement)) merge_within(*inner, facts, fusions);
      while (statement->as<Nest>() != nullptr && absorb_earlier_nest(block, statement, facts, fusions)) {
      }
    }
  }

  void explain_within(const Block& block, Facts facts, std::vector<Remark>& remarks) const {
    auto first = block.end();
    for (auto second = block.begin(); second != block.end(); ++second) {
      if (const auto* check = second->as<Check>()) facts.assume(check->condition);
      for (const Block* inner : blocks_of(*second)) {
        explain_within(*inner, facts, remarks);
        first = block.end();
      }
      if (second->as<Nest>() == nullptr || second->as<Nest>()->indices.empty()) continue;
      // Loops of different shapes that only read the same array have nothing to gain.
      const bool are_related =
          first != block.end() && share_an_array(*first, *second) &&
          (same_extents(*first, *second, facts) || mentions(*second, arrays_in(targets_of(*first))));
      if (are_related) {
        const Outcome outcome = try_to_merge(first, second, facts);
        if (const auto* reason = std::get_if<Reason>(&outcome)) {
          remarks.push_back({{first->location, second->location}, std::string(*reason)});
        }
      }
      first = second;
    }
  }

 private:
  bool absorb_earlier_nest(Block& block, Block::iterator second, const Facts& facts,
                           std::vector<Fusion>& fusions) {
    auto first = second;
    for (int distance = 0; distance < kWindow && first != block.begin(); ++distance) {
      if (!blocks_of(*--first).empty()) return false;
      if (first->as<Nest>() == nullptr || !same_extents(*first, *second, facts)) continue;
      if (!share_an_array(*first, *second)) continue;
      Outcome outcome = try_to_merge(first, second, facts);
      if (auto* both = std::get_if<Nest>(&outcome)) {
        second->node = std::move(*both);
        fusions.push_back({first->location, second->location});
        block.erase(first);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] Outcome try_to_merge(Block::const_iterator first, Block::const_iterator second,
                                     const Facts& facts) const {
    const Nest& a = *first->as<Nest>();
    const Nest& b = *second->as<Nest>();
    if (mentions(*second, a.results)) return "the second loop needs a total that the first computes";
    if (!same_extents(*first, *second, facts)) {
      return "the loops are not known to have the same shape and order of axes";
    }
    if (!a.serial.empty() || !b.serial.empty()) return "one of the loops must take its elements in order";
    if (a.writes.size() + b.writes.size() > kMaxWrites) return "one loop would write too many arrays at once";
    const auto depth_of = [](const Statement& nest) {
      return std::ranges::max(uses_of(nest), {}, [](Value use) { return use->depth; })->depth;
    };
    if (depth_of(*first) + depth_of(*second) > kMaxDepth)
      return "the merged expression would be too long to compile quickly";
    for (auto between = std::next(first); between != second; ++between) {
      if (const auto reason = why_not_past(*first, *between)) return *reason;
    }
    return merged(*first, *second);
  }

  static bool same_extents(const Statement& a, const Statement& b, const Facts& facts) {
    const auto extent = [&](Value index) { return facts.simplify(index[0]); };
    const Values& indices = a.as<Nest>()->indices;
    return !indices.empty() && std::ranges::equal(indices, b.as<Nest>()->indices, {}, extent, extent);
  }

  static bool share_an_array(const Statement& a, const Statement& b) {
    return mentions(b, arrays_in(uses_of(a)));
  }

  [[nodiscard]] std::optional<Reason> why_not_past(const Statement& nest, const Statement& other) const {
    if (other.as<Invoke>() != nullptr) return "a function that is not inlined is called between the loops";
    if (mentions(other, results_of(nest))) {
      return "a total that the first loop computes is needed before the second";
    }
    const Values written = targets_of(nest);
    const auto is_visible = [&](Value array) { return aliases_.may_be_visible(array); };
    if (may_raise(other) && std::ranges::any_of(written, is_visible)) {
      return "an error may be raised between the loops, and the first one's writes must be made by then";
    }
    const auto conflict = [&](const Values& targets, const Statement& user) {
      const Values used = arrays_in(uses_of(user));
      return std::ranges::any_of(targets,
                                 [&](Value target) { return aliases_.may_overlap_any(target, used); });
    };
    if (!conflict(written, other) && !conflict(targets_of(other), nest)) return std::nullopt;
    return "an array of the first loop is used between the loops";
  }

  /// One nest over the loops of `second` that does the work of both.
  [[nodiscard]] Outcome merged(Statement first, Statement second) const {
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
        return "the second loop may overwrite elements that the first uses later";
      }
    }
    ValueMap<Value> forwarded;
    for (const Value read : reads_in(computed_by(second))) {
      for (const Write& write : early.writes) {
        const Dependence found = test(write, Access::of(read));
        if (found == Dependence::None) continue;
        if (found == Dependence::Unknown || write.array != read[0]) {
          return "the second loop may read elements that the first writes later";
        }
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

void merge_loops(Function& function, std::vector<Fusion>& fusions) {
  Merger(function).merge_within(function.body, {}, fusions);
}

std::vector<Remark> explain_separate_loops(const Function& function) {
  std::vector<Remark> remarks;
  Merger(function).explain_within(function.body, {}, remarks);
  return remarks;
}

}  // namespace plait::loops
