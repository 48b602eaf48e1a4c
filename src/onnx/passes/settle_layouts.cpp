#include <algorithm>
#include <map>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "onnx/passes/passes.h"

namespace plait::onnx {
namespace {

using namespace ir;

bool mentions(Value value, Op op) {
  bool found = false;
  walk({&value, 1}, [&](Value part) { return !(found |= part.is(op)); });
  return found;
}

/// The array whose elements a block passes on, if it does no more than copy and reshape them.
Value regrouped_by(const Block& block, Location line) {
  ValueMap<Value> sources;
  for (const Statement& statement : block) {
    if (!is_same_line(statement.location, line)) return {};
    const auto* copy = statement.as<Generate>();
    if (const auto* reshape = statement.as<Reshape>()) {
      sources[reshape->result] = root_of(reshape->source);
    } else if (copy != nullptr && copy->value && copy->value.is(Op::Element)) {
      sources[copy->result] = root_of(copy->value[0]);
    } else if (const auto* jump = statement.as<Jump>()) {
      const Values passed = arrays_in(jump->values);
      if (passed.size() != 1) return {};
      Value array = passed.front();
      while (sources.contains(array)) array = sources.at(array);
      return array;
    } else if (statement.as<NewIdentity>() == nullptr) {
      return {};
    }
  }
  return {};
}

class Settler {
 public:
  explicit Settler(Plan& plan) : plan_(plan), pool_(*plan.function().pool) {
    for (const Given& given : plan.givens) {
      if (given.is_dense) note_dense(given.variable, given.extents, c_order(given.extents.size()));
    }
  }

  void settle(Block& block, std::optional<Label> scope = std::nullopt) {
    for (Statement& statement : block) {
      auto* branch = statement.as<If>();
      const Value asked = branch != nullptr ? branch->condition : Value();
      rewrite_uses(statement, answer_);
      if (branch != nullptr) {
        if (scope && !branch->condition.is(Op::Constant)) guess(statement, asked, *scope);
        if (!branch->condition.equals(0)) settle(branch->then);
        if (!branch->condition.equals(1)) settle(branch->otherwise);
      } else if (auto* inner = statement.as<Scope>()) {
        settle(inner->body, inner->body.size() == 1 ? std::optional(inner->label) : std::nullopt);
        note_results(*inner);
      } else if (auto* loop = statement.as<Loop>()) {
        settle(loop->body);
      } else {
        note(statement);
      }
    }
  }

 private:
  /// Takes one side of a branch on which it depends only whether memory is shared.
  void guess(Statement& statement, Value asked, Label scope) {
    If& branch = *statement.as<If>();
    if (!attempts_.contains(asked)) {
      if (!mentions(asked, Op::Stride)) return;
      const Value source = regrouped_by(branch.then, statement.location);
      if (!source || source != regrouped_by(branch.otherwise, statement.location)) return;
      // A comparison of strides asks for the order of the axes, which decides values unless nothing is done.
      if (mentions(asked, Op::Less)) {
        if (branch.then.size() == 1 && branch.otherwise.size() == 1) branch.condition = pool_.boolean(false);
        return;
      }
    }
    branch.condition = pool_.boolean(true);
    plan_.undecided.insert(scope);
  }

  void note(const Statement& statement) {
    const auto* scan = statement.as<Scan>();
    if (const auto* made = scan != nullptr ? &scan->terms : statement.as<Generate>()) {
      note_dense(made->result, extents_of(made->indices), made->order);
    } else if (const auto* product = statement.as<MatMul>()) {
      note_dense(product->result, product->shape, c_order(product->shape.size()));
    } else if (const auto* jump = statement.as<Jump>()) {
      arrivals_[jump->label].push_back(&jump->values);
    } else if (const auto* reshape = statement.as<Reshape>()) {
      attempts_.insert(reshape->succeeded);
      if (!is_dense(reshape->source, reshape->from)) return;
      note_dense(reshape->result, reshape->to, c_order(reshape->to.size()));
      answer_.replace(reshape->succeeded, pool_.boolean(true));
    }
  }

  void note_dense(Value array, const Values& shape, const AxisOrder& order) {
    if (array->type.is_array()) strides_[array] = dense_strides(pool_, shape, order, array.dtype());
  }

  void note_results(const Scope& scope) {
    const auto& arrivals = arrivals_[scope.label];
    // The scope is about to be dissolved, so what its strides are made of will still be in sight.
    if (arrivals.size() != 1 || plan_.undecided.contains(scope.label) || !is_decided(scope)) return;
    for (std::size_t k = 0; k < scope.results.size(); ++k) {
      if (!scope.results[k]->type.is_array()) continue;
      if (auto strides = strides_of((*arrivals.front())[k])) strides_[scope.results[k]] = std::move(*strides);
    }
  }

  static bool is_decided(const Scope& scope) {
    const auto* branch = scope.body.front().as<If>();
    return scope.body.size() == 1 && branch != nullptr && branch->condition.is(Op::Constant);
  }

  bool is_dense(Value array, const Values& shape) {
    const auto strides = strides_of(array);
    const Values dense = dense_strides(pool_, shape, c_order(shape.size()), array.dtype());
    for (std::size_t axis = 0; strides && axis < shape.size(); ++axis) {
      if ((*strides)[axis] != dense[axis] && !shape[axis].equals(1)) return false;
    }
    return strides.has_value();
  }

  std::optional<Values> strides_of(Value array) {
    if (array.is(Op::Part)) return strides_of(array[0]);
    if (!array.is(Op::View))
      return strides_.contains(array) ? std::optional(strides_.at(array)) : std::nullopt;
    const auto underneath = strides_of(array[0]);
    if (!underneath) return std::nullopt;
    const auto offset_at = [&](int moved) {
      Rewriter place([&](Value part) {
        return part.is(Op::Axis) ? pool_.integer(part->payload == moved ? 1 : 0) : Value();
      });
      return place(subscripts_of(array));
    };
    const Values origin = offset_at(-1);
    Values strides(array->type.rank, pool_.integer(0));
    for (int axis = 0; axis < array->type.rank; ++axis) {
      const Values next = offset_at(axis);
      for (std::size_t k = 0; k < next.size(); ++k) {
        strides[axis] = strides[axis] + (next[k] - origin[k]) * (*underneath)[k];
      }
    }
    return strides;
  }

  Plan& plan_;
  Pool& pool_;
  ValueMap<Values> strides_;
  ValueSet attempts_;  ///< The bools that say whether a `Reshape` succeeded.
  std::map<Label, std::vector<const Values*>> arrivals_;
  Rewriter answer_{[this](Value value) {
    const auto strides = value.is(Op::Stride) ? strides_of(answer_(value[0])) : std::nullopt;
    return strides ? (*strides)[value->payload] : Value();
  }};
};

}  // namespace

void settle_layouts(Plan& plan) { Settler(plan).settle(plan.function().body); }

}  // namespace plait::onnx
