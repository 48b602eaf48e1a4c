#include <algorithm>

#include "graph/passes.h"
#include "graph/timeline.h"
#include "ir/accumulator.h"
#include "ir/arithmetic.h"
#include "ir/linear.h"
#include "ir/traverse.h"

namespace plait::graph {
namespace {

using namespace ir;

/// Some loops and values, with one loop over a selection replaced by loops over its mask.
struct Predicated {
  Values indices;
  Values values;
  Value selected;
};

std::optional<Predicated> predicate(const Nonzero& selection, std::span<const Value> indices, Value index,
                                    const Values& values) {
  Values points;
  Rewriter unselect;
  for (std::size_t axis = 0; axis < selection.shape.size(); ++axis) {
    points.push_back(index.pool().index(selection.shape[axis]));
    unselect.replace(element(selection.results[axis], std::span(&index, 1)), points.back());
  }
  Predicated result{{}, unselect(values), element(selection.mask, points)};
  if (std::ranges::any_of(result.values, [&](Value value) { return depends_on(value, index); })) {
    return std::nullopt;
  }
  for (const Value read : reads_in(result.values)) {
    if (std::ranges::any_of(subscripts_of(read), [](Value subscript) { return subscript->reads; })) {
      return std::nullopt;
    }
  }
  for (const Value kept : indices) {
    result.indices = concatenate(result.indices, kept == index ? points : Values{kept});
  }
  return result;
}

class Predicator {
 public:
  explicit Predicator(Function& function) : timeline_(function) {}

  void run() {
    for (position_ = 0; position_ < timeline_.size(); ++position_) {
      Statement& statement = timeline_[position_];
      const auto* selection = statement.as<Nonzero>();
      if (selection != nullptr && selection->indexes_by_mask) selections_[selection->count] = position_;
      if (selections_.empty()) continue;
      if (auto* assign = statement.as<Assign>()) rewrite_assign(*assign);
      Rewriter reductions([&](Value value) {
        return value.is(Op::Reduce) ? rewrite_reduce(value) : (value->reads ? Value() : value);
      });
      rewrite_uses(statement, reductions);
    }
  }

 private:
  std::optional<Predicated> try_each(std::span<const Value> indices, const Values& values) const {
    for (const Value index : indices) {
      const auto found = selections_.find(index[0]);
      if (found == selections_.end()) continue;
      const Nonzero& selection = *timeline_[found->second].as<Nonzero>();
      if (timeline_.may_change({selection.mask}, found->second, position_)) continue;
      if (auto predicated = predicate(selection, indices, index, values)) return predicated;
    }
    return std::nullopt;
  }

  void rewrite_assign(Assign& assign) const {
    auto predicated =
        try_each(assign.indices, concatenate(assign.write.subscripts, {&assign.write.value, 1}));
    if (!predicated) return;
    const Value value = predicated->values.back();
    const Values subscripts(predicated->values.begin(), predicated->values.end() - 1);
    // An element that is not selected is written back unchanged, which is harmless only if no other point
    // writes it.
    if (!colliding_indices(subscripts, predicated->indices).empty()) return;
    const Value array = assign.write.array;
    assign = {predicated->indices,
              {array, subscripts, select(predicated->selected, value, element(array, subscripts))}};
  }

  [[nodiscard]] Value rewrite_reduce(Value total) const {
    const Accumulator accumulator = Accumulator::of(total);
    // Multiplying an infinite complex number by one is not harmless.
    if (accumulator.finds_position() || is_complex(accumulator.dtype)) return total;
    const auto predicated = try_each(reduced_indices(total), {total[0]});
    if (!predicated) return total;
    const Value term =
        select(predicated->selected, predicated->values[0], accumulator.identity(total.pool())[0]);
    return reduce(accumulator.reduction, predicated->indices, term);
  }

  Timeline timeline_;
  ValueMap<int> selections_;  ///< From a count of selected elements to the position of its `Nonzero`.
  int position_ = 0;
};

}  // namespace

void predicate_masks(Function& function) { Predicator(function).run(); }

}  // namespace plait::graph
