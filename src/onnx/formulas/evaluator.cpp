#include "onnx/formulas/evaluator.h"

#include <algorithm>

namespace plait::onnx {
namespace {

using ir::Op;

/// How far an extent is followed through the choices that broadcasting makes.
constexpr int kMaxChoices = 6;

}  // namespace

Values Field::indices() const {
  Values indices;
  for (const Axis& axis : axes) indices.push_back(axis.index);
  return indices;
}

int Field::find(Value index) const {
  const auto found = std::ranges::find(axes, index, &Axis::index);
  return found == axes.end() ? -1 : static_cast<int>(found - axes.begin());
}

Tensor Evaluator::tensor(Value value, Values indices) {
  if (is_complex(value.dtype())) indices.push_back(env_.part);
  return arranged(field(value), indices, indices).tensor;
}

Tensor Evaluator::vector(const Values& numbers) {
  Tensors parts;
  for (const Value number : numbers) parts.push_back(tensor(number));
  return stack(b_, parts, 0);
}

Field Evaluator::field(Value value) {
  if (const auto found = known_.find(value); found != known_.end()) return found->second;
  if (const auto found = env_.path.broadcast.find(value); found != env_.path.broadcast.end()) {
    return {extent_of(b_, found->second.first, found->second.second)};
  }
  Field result = is_complex(value.dtype()) ? lower_complex(value) : lower(value);
  return known_[value] = std::move(result);
}

Field Evaluator::unsupported(Value value, std::string reason) {
  Field result{b_.unsupported(tensor_type({value.dtype()}), std::move(reason))};
  if (is_complex(value.dtype())) result.axes.push_back({env_.part, {env_.part[0]}});
  return result;
}

/// An extent that is one of two that are both among the lengths is among them too.
bool Evaluator::is_whole(const Field::Axis& axis) const {
  const auto is_among = [&](const auto& self, Value extent, int depth) -> bool {
    if (extent.equals(1) || contains(axis.lengths, extent)) return true;
    if (std::ranges::any_of(axis.lengths, [&](Value length) { return env_.same(length, extent); }))
      return true;
    return extent.is(Op::Select) && depth < kMaxChoices && self(self, extent[1], depth + 1) &&
           self(self, extent[2], depth + 1);
  };
  return is_among(is_among, axis.index[0], 0);
}

std::vector<Field::Axis> Evaluator::common_axes(const std::vector<Field>& fields) const {
  Field all;
  for (const Field& one : fields) {
    for (const auto& [index, lengths] : one.axes) {
      if (all.find(index) < 0) all.axes.push_back({index});
      Values& known = all.axes[all.find(index)].lengths;
      std::ranges::copy_if(lengths, std::back_inserter(known),
                           [&](Value length) { return !contains(known, length); });
    }
  }
  // Indices are made in the order of a result's axes. An operand that has them all in another order keeps
  // that, unless some other has to be transposed anyway.
  std::ranges::sort(all.axes, {}, [&](const Field::Axis& axis) {
    return std::pair(axis.index == env_.part, axis.index->payload);
  });
  const auto is_complete = [&](const Field& one) { return one.axes.size() == all.axes.size(); };
  const auto leader = std::ranges::find_if(fields, is_complete);
  const auto is_sorted = [&](const Field& one) { return one.indices() == all.indices(); };
  if (leader != fields.end() && std::ranges::none_of(fields, is_sorted)) {
    std::ranges::sort(all.axes, {}, [&](const Field::Axis& axis) { return leader->find(axis.index); });
  }
  return all.axes;
}

Tensor Evaluator::aligned(const Field& field, const Values& indices, bool may_omit_leading) {
  Integers order;
  Integers added;
  for (const Value index : indices) {
    if (field.find(index) >= 0) {
      order.push_back(field.find(index));
    } else if (!may_omit_leading || !order.empty()) {
      added.push_back(std::ssize(order) + std::ssize(added));
    }
  }
  return unsqueeze(b_, transpose(b_, field.tensor, order), added);
}

Field Evaluator::arranged(const Field& field, const Values& indices, const Values& whole) {
  Field result;
  Values shape;
  for (const Value index : indices) {
    const int own = field.find(index);
    Field::Axis& axis = result.axes.emplace_back(own >= 0 ? field.axes[own] : Field::Axis{index});
    const bool grows = contains(whole, index) && !is_whole(axis);
    if (grows) axis.lengths = {index[0]};
    shape.push_back(grows ? index[0] : env_.pool.integer(1));
  }
  const bool grows = std::ranges::any_of(shape, [](Value extent) { return !extent.equals(1); });
  result.tensor = aligned(field, indices, grows);
  if (grows) result.tensor = expand(b_, result.tensor, vector(shape), static_cast<int>(shape.size()));
  return result;
}

Field Evaluator::broadcast(const Values& operands, const std::function<Tensor(const Tensors&)>& function) {
  std::vector<Field> fields;
  for (const Value operand : operands) fields.push_back(field(operand));
  Field result{nullptr, common_axes(fields)};
  Tensors tensors;
  for (const Field& one : fields) tensors.push_back(aligned(one, result.indices(), true));
  result.tensor = function(tensors);
  return result;
}

}  // namespace plait::onnx
