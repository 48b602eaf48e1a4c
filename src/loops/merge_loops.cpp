#include <algorithm>
#include <set>

#include "ir/arithmetic.h"
#include "ir/facts.h"
#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/passes.h"
#include "loops/survey.h"

namespace plait::loops {
namespace {

using namespace ir;

/// How many statements back a nest looks for a partner.
constexpr int kWindow = 48;
/// More streams than this defeat the hardware's prefetcher and its cache associativity.
constexpr std::size_t kMaxWrites = 12;
/// Passes recurse over an expression, and merging may put one within the other.
constexpr int kMaxDepth = 1000;

/// Merging a nest past a check repeats its code for when that fails. With more reads it gains little anyway.
constexpr std::size_t kMaxRepeatedReads = 8;
/// Totals that cost more than this are not computed until it is known that they are needed.
constexpr int kMaxSpeculatedCost = 12;

using Statements = std::ranges::subrange<Block::const_iterator>;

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

/// Itself and those within it.
int count_statements(const Statement& statement) {
  int count = 1;
  for (const Block* block : blocks_of(statement))
    for_each_statement(*block, [&](const Statement&) { ++count; });
  return count;
}

/// What stands between two nests, with all that is within it.
struct Gap {
  Gap(Block::const_iterator first, Block::const_iterator second) {
    std::set<Label> labels;
    Statements between(std::next(first), second);
    for_each_statement(between, [&](const Statement& statement) {
      statements.push_back(&statement);
      defined = concatenate(std::move(defined), results_of(statement));
      if (const auto* scope = statement.as<Scope>()) labels.insert(scope->label);
      if (const auto* loop = statement.as<Loop>()) labels.insert(loop->label);
      const auto* jump = statement.as<Jump>();
      jumps_out |= jump != nullptr && !labels.contains(jump->label);
      exits += may_raise(statement) || statement.as<Leave>() != nullptr ? 1 : 0;
    });
    for (const Statement& statement : between) {
      const auto* check = statement.as<Check>();
      if (check == nullptr || mentions({&check->condition, 1}, defined)) continue;
      foreseen.push_back(check->condition);
    }
  }

  std::vector<const Statement*> statements;
  Values defined;
  bool jumps_out = false;
  std::size_t exits = 0;  ///< The statements that may leave the function.
  Values foreseen;        ///< The conditions of those that are checks, and can be tested at the first nest.
};

/// The work of two nests, and where it is done.
struct Merged {
  Nest nest;
  bool in_place_of_first = false;
  /// Unless all of these hold, an error comes between the two, and the first's writes must still be made.
  Values foreseen;
};

/// Why two nests stay apart, in the user's terms.
using Reason = std::string_view;
using Outcome = std::variant<Merged, Reason>;

class Merger {
 public:
  explicit Merger(const Function& function) : aliases_(function) {}

  void merge_within(Block& block, Facts facts, std::vector<Fusion>& fusions) {
    for (auto next = block.begin(); next != block.end();) {
      const auto statement = next++;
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
        for_each_statement(*inner, [&](const Statement& statement) {
          if (!indices_of(statement).empty()) first = block.end();
        });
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
  /// Whether `second` has taken in the work of another nest. If instead that takes in `second`, it is erased.
  bool absorb_earlier_nest(Block& block, Block::iterator second, const Facts& facts,
                           std::vector<Fusion>& fusions) {
    auto first = second;
    for (int distance = 0; distance < kWindow && first != block.begin();
         distance += count_statements(*first)) {
      --first;
      if (first->as<Nest>() == nullptr || !same_extents(*first, *second, facts)) continue;
      if (!share_an_array(*first, *second)) continue;
      Outcome outcome = try_to_merge(first, second, facts);
      if (auto* both = std::get_if<Merged>(&outcome)) {
        fusions.push_back({first->location, second->location});
        if (!both->foreseen.empty()) block.insert(first, unless_all(both->foreseen, *first));
        (both->in_place_of_first ? first : second)->node = std::move(both->nest);
        block.erase(both->in_place_of_first ? second : first);
        return !both->in_place_of_first;
      }
    }
    return false;
  }

  /// Makes the writes of a nest if one of the conditions fails.
  static Statement unless_all(const Values& conditions, const Statement& statement) {
    const Nest& nest = *statement.as<Nest>();
    Value all = conditions.front();
    for (const Value condition : conditions) all = all & condition;
    return {If{~all, {{Nest{nest.indices, {}, nest.writes}, statement.location}}}, statement.location};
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

    const Gap gap(first, second);
    const auto reason = why_not_down(*first, gap);
    if (reason && !can_go_up(*second, gap, *first)) return *reason;
    Outcome outcome = merged(*first, *second);
    if (auto* both = std::get_if<Merged>(&outcome)) {
      both->in_place_of_first = reason.has_value();
      if (!reason && writes_visibly(*first)) both->foreseen = gap.foreseen;
    }
    return outcome;
  }

  static bool same_extents(const Statement& a, const Statement& b, const Facts& facts) {
    const auto extent = [&](Value index) { return facts.simplify(index[0]); };
    const Values& indices = a.as<Nest>()->indices;
    return !indices.empty() && std::ranges::equal(indices, b.as<Nest>()->indices, {}, extent, extent);
  }

  static bool share_an_array(const Statement& a, const Statement& b) {
    return mentions(b, arrays_in(uses_of(a)));
  }

  [[nodiscard]] bool writes_visibly(const Statement& nest) const {
    return std::ranges::any_of(targets_of(nest), [&](Value array) { return aliases_.may_be_visible(array); });
  }

  [[nodiscard]] bool interfere(const Statement& a, const Statement& b) const {
    const auto changes = [&](const Statement& writer, const Statement& user) {
      const Values targets = targets_of(writer);
      const Values used = targets.empty() ? Values() : arrays_in(uses_of(user));
      return std::ranges::any_of(targets,
                                 [&](Value target) { return aliases_.may_overlap_any(target, used); });
    };
    return a.as<Invoke>() != nullptr || changes(a, b) || changes(b, a);
  }

  [[nodiscard]] std::optional<Reason> why_not_down(const Statement& nest, const Gap& gap) const {
    for (const Statement* other : gap.statements) {
      if (other->as<Invoke>() != nullptr) return "a function that is not inlined is called between the loops";
      if (mentions(*other, results_of(nest))) {
        return "a total that the first loop computes is needed before the second";
      }
    }
    if (gap.jumps_out && !targets_of(nest).empty()) return "the second loop does not always follow the first";
    if (gap.exits > 0 && writes_visibly(nest)) {
      const bool is_worth_repeating = reads_in(uses_of(nest)).size() <= kMaxRepeatedReads &&
                                      !std::ranges::all_of(indices_of(nest), is_small);
      if (gap.foreseen.size() < gap.exits || !is_worth_repeating) {
        return "an error may be raised between the loops, and the first one's writes must be made by then";
      }
    }
    const auto is_in_the_way = [&](const Statement* other) { return interfere(*other, nest); };
    if (std::ranges::none_of(gap.statements, is_in_the_way)) return std::nullopt;
    return "an array of the first loop is used between the loops";
  }

  /// Whether a nest only has totals, which can be computed as early as `first`.
  [[nodiscard]] bool can_go_up(const Statement& nest, const Gap& gap, const Statement& first) const {
    const auto is_in_the_way = [&](const Statement* other) { return interfere(*other, nest); };
    if (!targets_of(nest).empty() || mentions(nest, gap.defined)) return false;
    if (extents_of(indices_of(nest)) != extents_of(indices_of(first))) return false;
    if (std::ranges::any_of(gap.statements, is_in_the_way)) return false;
    if (gap.exits == 0 && !gap.jumps_out) return true;
    // By itself, a search may stop long before the end.
    const auto is_search = [](Value total) { return total.dtype() == DType::Bool; };
    if (std::ranges::any_of(first.as<Nest>()->totals, is_search)) return false;

    // Its reads may be within bounds only because of what is between, unless the first makes them too.
    Values terms;
    for (const Value total : nest.as<Nest>()->totals) {
      terms.push_back(substitute(total[0], indices_of(nest), indices_of(first)));
    }
    const Values safe = reads_in(computed_by(first));
    return cost_of(terms) <= kMaxSpeculatedCost &&
           std::ranges::all_of(reads_in(terms), [&](Value read) { return contains(safe, read); });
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
    return Merged{{indices,
                   {},
                   early.writes,
                   concatenate(early.totals, late.totals),
                   concatenate(early.results, late.results)}};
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
