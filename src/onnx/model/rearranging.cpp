#include <algorithm>

#include "onnx/model/operators.h"

namespace plait::onnx {
namespace {

Type with_rank(Tensor x, std::ptrdiff_t rank) { return {x->type.dtype, static_cast<int>(rank)}; }

/// The node that gives `x`, if it is this operator over exactly these axes.
const Node* made_over(Tensor x, std::string_view op, const Integers& axes) {
  const Node* node = made_by(x, op);
  return node != nullptr && node->inputs.size() == 2 && integers_in(node->inputs[1]) == axes ? node : nullptr;
}

/// Part number `position` of what `stack` has made.
Tensor unstacked(Tensor x, std::int64_t position, int axis) {
  const Node* joined = made_by(x, "Concat");
  if (joined == nullptr || joined->attributes.at("axis") != Attribute(axis) || position < 0 ||
      position >= std::ssize(joined->inputs)) {
    return nullptr;
  }
  const auto is_layer = [&](Tensor part) {
    return made_over(part, "Unsqueeze", {axis}) != nullptr ||
           (part->literal && part->literal->shape[axis] == 1);
  };
  return std::ranges::all_of(joined->inputs, is_layer) ? joined->inputs[position] : nullptr;
}

}  // namespace

Tensor unsqueeze(Builder& b, Tensor x, const Integers& axes) {
  if (axes.empty()) return x;
  if (const Node* squeezed = made_over(x, "Squeeze", axes)) return squeezed->inputs[0];
  const Type type = with_rank(x, x->type.rank + std::ssize(axes));
  if (const Node* node = x->producer; node != nullptr && node->op.starts_with("Reduce") &&
                                      made_over(x, node->op, axes) != nullptr &&
                                      node->attributes.at("keepdims") == Attribute(0)) {
    return b.add(node->op, type, node->inputs, {{"keepdims", 1}});
  }
  return b.add("Unsqueeze", type, {x, b.integers(axes)});
}

Tensor squeeze(Builder& b, Tensor x, const Integers& axes) {
  if (axes.empty()) return x;
  if (const Node* widened = made_over(x, "Unsqueeze", axes)) return widened->inputs[0];
  return b.add("Squeeze", with_rank(x, x->type.rank - std::ssize(axes)), {x, b.integers(axes)});
}

Tensor transpose(Builder& b, Tensor x, const Integers& order) {
  if (std::ranges::is_sorted(order)) return x;
  const Node* earlier = made_by(x, "Transpose");
  if (earlier == nullptr) return b.add("Transpose", x->type, {x}, {{"perm", order}});
  Integers both;
  for (const std::int64_t axis : order)
    both.push_back(std::get<Integers>(earlier->attributes.at("perm"))[axis]);
  return transpose(b, earlier->inputs[0], both);
}

Tensor reshape(Builder& b, Tensor x, Tensor shape, int rank) {
  if (const Node* earlier = made_by(x, "Reshape")) x = earlier->inputs[0];
  if (integers_in(shape) == Integers{-1})
    return x->type.rank == 1 ? x : b.add("Reshape", with_rank(x, 1), {x, shape});
  return b.add("Reshape", with_rank(x, rank), {x, shape}, {{"allowzero", 1}});
}

Tensor expand(Builder& b, Tensor x, Tensor shape, int rank) {
  // ONNX Runtime removes an `Expand` whose constant extents are all 0 or 1, as if it could not shrink an
  // axis.
  const Integers extents = integers_in(shape).value_or(Integers());
  std::vector<Cut> emptied;
  for (int k = 0; k < std::ssize(extents); ++k) {
    if (extents[k] == 0)
      emptied.push_back({rank - static_cast<int>(extents.size()) + k, b.integer(0), b.integer(0)});
  }
  return slice(b, b.add("Expand", with_rank(x, rank), {x, shape}), emptied);
}

Tensor concat(Builder& b, const Tensors& parts, int axis) {
  return parts.size() == 1 ? parts.front() : b.add("Concat", parts.front()->type, parts, {{"axis", axis}});
}

Tensor stack(Builder& b, Tensors parts, int axis) {
  if (parts.empty()) return b.integers({});
  for (Tensor& part : parts) part = unsqueeze(b, part, {axis});
  return concat(b, parts, axis);
}

Tensor gather(Builder& b, Tensor x, Tensor indices, int axis) {
  if (const Node* written = made_by(x, "ScatterND");
      written != nullptr && axis == 0 && indices->type.rank == 0) {
    if (written->inputs[1] == unsqueeze(b, indices, {0})) return written->inputs[2];
  }
  if (const auto position = integer_in(indices)) {
    if (const Tensor layer = unstacked(x, *position, axis)) return squeeze(b, layer, {axis});
  }
  return b.add("Gather", with_rank(x, x->type.rank + indices->type.rank - 1), {x, indices}, {{"axis", axis}});
}

Tensor scatter(Builder& b, Tensor x, Tensor coordinates, Tensor updates) {
  const Node* earlier = made_by(x, "ScatterND");
  return b.add("ScatterND", x->type,
               {earlier != nullptr && earlier->inputs[1] == coordinates ? earlier->inputs[0] : x, coordinates,
                updates});
}

Tensor slice(Builder& b, Tensor x, const std::vector<Cut>& cuts) {
  Tensors starts;
  Tensors stops;
  Integers axes;
  Integers steps;
  for (const auto& [axis, start, stop, step] : cuts) {
    if (integer_in(start) == 0 && integer_in(stop) == kLargestInteger && step == 1) continue;
    starts.push_back(start);
    stops.push_back(stop);
    axes.push_back(axis);
    steps.push_back(step);
  }
  if (axes.empty()) return x;
  Tensors inputs{x, stack(b, starts, 0), stack(b, stops, 0), b.integers(axes)};
  if (steps != Integers(steps.size(), 1)) inputs.push_back(b.integers(steps));
  return b.add("Slice", x->type, std::move(inputs));
}

Tensor shape_of(Builder& b, Tensor x, int first, int end) {
  if (first == end) return b.integers({});
  const bool is_whole = first == 0 && end == x->type.rank;
  return b.add("Shape", {DType::Int64, 1}, {x},
               is_whole ? Attributes() : Attributes{{"start", first}, {"end", end}});
}

Tensor count_to(Builder& b, Tensor count) {
  return b.add("Range", {DType::Int64, 1}, {b.integer(0), count, b.integer(1)});
}

}  // namespace plait::onnx
