#include "loops/trim_fills.h"

#include <algorithm>

#include "ir/aliases.h"
#include "ir/traverse.h"
#include "loops/dependence.h"
#include "loops/survey.h"
#include "loops/window.h"

namespace plait::loops {
namespace {

using namespace ir;

/// How many statements ahead the overwriting is looked for.
constexpr int kLookahead = 32;
/// Each side of the rim gets its own copy of the code for an element.
constexpr int kMaxFillCost = 8;

class Trimmer {
 public:
  explicit Trimmer(const Function& function) : aliases_(function) {}

  void trim_within(Block& block, Facts facts) {
    for (auto statement = block.begin(); statement != block.end(); ++statement) {
      if (const auto* check = statement->as<Check>()) facts.assume(check->condition);
      for (Block* inner : blocks_of(*statement)) trim_within(*inner, facts);
      if (const auto* allocate = statement->as<Allocate>())
        trim(block, std::next(statement), *allocate, facts);
    }
  }

 private:
  /// Replaces the statement after an allocation by nests for the rim, just before the one for the inside.
  void trim(Block& block, Block::iterator filling, const Allocate& allocate, Facts facts) {
    const Nest* nest = filling != block.end() ? filling->as<Nest>() : nullptr;
    if (nest == nullptr || targets_of(*filling) != Values{allocate.result} || !nest->totals.empty()) return;
    const Write& fill = nest->writes.front();
    const Values& shape = allocate.shape;
    const auto filled = Window::of(*nest, fill, shape, facts);
    const bool is_plain =
        std::ranges::all_of(fill.subscripts, [](Value along) { return along.is(Op::Index); });
    if (!filled || !filled->is_whole() || !is_plain || cost_of({&fill.value, 1}) > kMaxFillCost) return;

    const Values inputs = arrays_in({&fill.value, 1});
    auto next = std::next(filling);
    for (int distance = 0; next != block.end() && !mentions(*next, {fill.array}); ++next, ++distance) {
      if (distance == kLookahead || !can_wait_for(*next, inputs)) return;
      if (const auto* check = next->as<Check>()) facts.assume(check->condition);
    }
    const auto inside = next != block.end() ? overwritten_by(*next, fill.array, shape, facts) : std::nullopt;
    if (!inside) return;
    for (const auto& [indices, point] : inside->rim()) {
      const Write write{fill.array, point, substitute(fill.value, fill.subscripts, point)};
      block.insert(next, {Nest{indices, {}, {write}}, filling->location});
    }
    block.erase(filling);
  }

  [[nodiscard]] bool can_wait_for(const Statement& statement, const Values& inputs) const {
    const auto is_input = [&](Value target) { return aliases_.may_overlap_any(target, inputs); };
    return blocks_of(statement).empty() && (!may_raise(statement) || statement.as<Check>() != nullptr) &&
           std::ranges::none_of(targets_of(statement), is_input);
  }

  /// What a statement writes of the array, if that is its only access to it.
  [[nodiscard]] std::optional<Window> overwritten_by(const Statement& statement, Value array,
                                                     const Values& shape, const Facts& facts) const {
    const auto* nest = statement.as<Nest>();
    if (nest == nullptr) return std::nullopt;
    const auto touches_it = [&](const Access& access) { return aliases_.may_overlap(access.array, array); };
    const auto write = std::ranges::find(nest->writes, array, &Write::array);
    if (write == nest->writes.end() || std::ranges::count_if(accesses_of(*nest), touches_it) > 1) {
      return std::nullopt;
    }
    return Window::of(*nest, *write, shape, facts);
  }

  Aliases aliases_;
};

}  // namespace

void trim_fills(Function& function) { Trimmer(function).trim_within(function.body, {}); }

}  // namespace plait::loops
