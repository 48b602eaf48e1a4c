#include <algorithm>

#include "ir/traverse.h"
#include "loops/precondition.h"
#include "loops/survey.h"
#include "loops/tasks/band.h"
#include "loops/tasks/share_work.h"

namespace plait::loops {
namespace {

using namespace ir;

constexpr std::size_t kMostStatements = 64;

struct Context {
  Function& function;
  Tasks& tasks;
  Aliases aliases;
};

/// The number of rows of the first nest or new array within a statement.
Value rows_of(const Statement& statement) {
  if (const auto* nest = statement.as<Nest>()) return row_of(*nest) ? row_of(*nest)[0] : Value();
  if (const auto* allocate = statement.as<Allocate>()) {
    return allocate->order.empty() ? Value() : allocate->shape[allocate->order.front()];
  }
  for (const Block* block : blocks_of(statement)) {
    for (const Statement& inner : *block) {
      if (const Value rows = rows_of(inner)) return rows;
    }
  }
  return {};
}

/// Finds the bands of one block.
class Bander {
 public:
  /// `shapes` are those of some arrays that exist before the block.
  Bander(Context& context, Block& block, Facts facts, std::vector<Values> shapes)
      : context_(context), block_(block), facts_(std::move(facts)), shapes_(std::move(shapes)) {}

  void run() {
    for (auto statement = block_.begin(); statement != block_.end(); ++statement) {
      statements_.push_back(statement);
    }
    for (std::size_t first = 0; first < statements_.size();) {
      const std::size_t end = try_band(first);
      if (end == first) {
        Statement& statement = *statements_[first++];
        for (Block* inner : blocks_of(statement)) Bander(context_, *inner, facts_, shapes_).run();
        pass(statement);
      } else {
        first = end;
      }
    }
  }

 private:
  void pass(const Statement& statement) {
    if (const auto* check = statement.as<Check>()) facts_.assume(check->condition);
    if (const auto* allocate = statement.as<Allocate>()) shapes_.push_back(allocate->shape);
  }

  /// Gives the position after the band, which is `first` if there is none.
  std::size_t try_band(std::size_t first) {
    const Value rows = rows_of(*statements_[first]);
    if (!rows || rows.integer().value_or(Band::kFewestRuns) < Band::kFewestRuns ||
        !Precondition(rows.pool(), defined_within(*statements_[first])).is_invariant(rows)) {
      return first;
    }
    for (std::size_t end = std::min(first + kMostStatements, statements_.size()); end > first;) {
      Band band(context_.function, context_.aliases, context_.tasks, facts_, rows);
      std::size_t cut = first;
      while (cut < end && band.add(*statements_[cut])) ++cut;
      if (!band.has_several_passes()) break;
      if (cut == end) cut = first_obstacle(band, first, end);
      if (cut == end) return rewrite(band, first, end) ? end : first;
      end = cut;
    }
    return first;
  }

  /// The first statement that defines what is needed afterwards, and cannot be moved before the band.
  std::size_t first_obstacle(const Band& band, std::size_t first, std::size_t end) {
    Precondition outside(*context_.function.pool, band.defined());
    std::vector<Values> shapes = shapes_;
    bool is_guarded = false;
    std::size_t last_pass = first;
    for (std::size_t position = first; position < end; ++position) {
      const Statement& statement = *statements_[position];
      const auto* allocate = statement.as<Allocate>();
      if (allocate != nullptr && !is_guarded) shapes.push_back(allocate->shape);
      if (moves_out(statement, band, end)) {
        // An array that a check would have stopped must not be so large that it fails first.
        const auto is_smaller = [&](const Values& shape) { return is_part_of(allocate->shape, shape); };
        const auto is_known = [&](Value extent) { return outside.is_invariant(extent); };
        const bool can_move = allocate != nullptr ? std::ranges::all_of(allocate->shape, is_known) &&
                                                        std::ranges::any_of(shapes, is_smaller)
                                                  : statement.as<NewIdentity>() != nullptr;
        if (!can_move) return position;
      }
      is_guarded |= may_raise(statement) || !blocks_of(statement).empty();
      if (statement.as<Nest>() != nullptr || !blocks_of(statement).empty()) last_pass = position;
    }
    return last_pass + 1;
  }

  static bool is_part_of(const Values& shape, Values whole) {
    return std::ranges::all_of(shape, [&](Value extent) {
      const auto found = std::ranges::find(whole, extent);
      if (found == whole.end()) return extent.integer().value_or(kMaxExtent) <= kSmallExtent;
      whole.erase(found);
      return true;
    });
  }

  bool moves_out(const Statement& statement, const Band& band, std::size_t end) {
    const auto* allocate = statement.as<Allocate>();
    const auto is_needed = [&](Value result) { return last_use(result) >= end; };
    return (allocate != nullptr && !band.can_shrink(*allocate)) ||
           std::ranges::any_of(results_of(statement), is_needed);
  }

  std::size_t last_use(Value variable) {
    for (; surveyed_ < statements_.size(); ++surveyed_) {
      const auto note = [&](const Statement& statement) {
        walk(uses_of(statement), [&](Value part) {
          if (part.is(Op::Variable)) last_uses_[part] = surveyed_;
          return true;
        });
      };
      note(*statements_[surveyed_]);
      for (const Block* inner : blocks_of(*statements_[surveyed_])) for_each_statement(*inner, note);
    }
    return last_uses_[variable];
  }

  bool rewrite(const Band& band, std::size_t first, std::size_t end) {
    const Value condition = band.condition();
    if (condition.equals(0)) return false;
    const auto after = std::next(statements_[end - 1]);
    Block inside;
    for (std::size_t position = first; position < end; ++position) {
      const auto statement = statements_[position];
      pass(*statement);
      if (!moves_out(*statement, band, end)) inside.splice(inside.end(), block_, statement);
    }
    SharedWork work = band.for_some_rows(inside);
    block_.insert(after, context_.tasks.add(std::move(work), condition, std::move(inside)));
    return true;
  }

  Context& context_;
  Block& block_;
  Facts facts_;
  std::vector<Values> shapes_;
  std::vector<Block::iterator> statements_;
  ValueMap<std::size_t> last_uses_;
  std::size_t surveyed_ = 0;
};

}  // namespace

void band_rows(Function& function, Tasks& tasks) {
  Context context{function, tasks, Aliases(function)};
  const ValueMap<Values> known = known_shapes(function);
  std::vector<Values> shapes;
  for (const Value parameter : function.parameters) {
    if (parameter->type.rank > 0) shapes.push_back(known.at(parameter));
  }
  Bander(context, function.body, {}, std::move(shapes)).run();
}

}  // namespace plait::loops
