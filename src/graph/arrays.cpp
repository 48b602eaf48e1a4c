// The builder's array primitives.
#include <algorithm>
#include <utility>

#include "graph/builder.h"
#include "ir/traverse.h"

namespace plait::graph {

Builder::Domain Builder::domain(const Values& shape) const {
  Domain domain;
  for (const Value extent : shape) {
    domain.indices.push_back(pool().index(known(extent)));
    domain.subscripts.push_back(known(extent).equals(1) ? integer(0) : domain.indices.back());
  }
  return domain;
}

Value Builder::evaluate(Value value) {
  if (!value->reads) return value;
  // A sum of bools is a count, and may become an extent.
  const bool counts = value.is(ir::Op::Reduce) && reduction_of(value) == ir::Reduction::Sum &&
                      value.dtype() == DType::Int64 && value[0]->range.within({0, 1});
  const auto range = counts ? std::optional(ir::Range{0, ir::kMaxExtent}) : std::nullopt;
  return writer_.add(ir::Evaluate{pool().variable(value->type, range), value}).result;
}

Object Builder::wrap(Value memory, const Values& shape, AxisOrder order, bool writeable) {
  const Value serial = writer_.add(ir::NewIdentity{pool().variable({})}).result;
  const Value identity = 2 * serial;
  return known(Object::array(memory, identity, shape, std::move(order), writeable));
}

Object Builder::wrap_new(Value memory, const Values& shape, const AxisOrder& order) {
  Object array = wrap(memory, shape, order);
  generated_[memory] = dense_strides(pool(), array.shape(), order, array.dtype());
  array.parts[1] = array.identity() + Object::kOwnsData;
  return array;
}

ir::Generate Builder::describe(const Values& shape, const AxisOrder& order, const Formula& formula) {
  const auto [indices, subscripts] = domain(shape);
  const Value value = formula(subscripts);
  const Value result = pool().variable({value.dtype(), static_cast<int>(shape.size())});
  return {result, indices, order, value.is(ir::Op::Undefined) ? Value() : value};
}

Object Builder::empty(DType dtype, const Values& shape, const AxisOrder& order) {
  return generate(shape, order, [&](const Values&) { return pool().undefined({dtype}); });
}

Object Builder::generate(const Values& shape, const AxisOrder& order, const Formula& formula) {
  return wrap_new(writer_.add(describe(shape, order, formula)).result, shape, order);
}

Object Builder::compute(const Values& shape, const AxisOrder& order, const Formula& formula) {
  return shape.empty() ? Object::scalar(evaluate(formula({}))) : generate(shape, order, formula);
}

Object Builder::scan(ir::Reduction reduction, int axis, const Values& shape, const AxisOrder& order,
                     const Formula& formula) {
  return wrap_new(writer_.add(ir::Scan{describe(shape, order, formula), axis, reduction}).terms.result, shape,
                  order);
}

Object Builder::matmul(const Object& left, const Object& right, const Values& shape) {
  const Value result = pool().variable(left.memory()->type);
  writer_.add(ir::MatMul{result, left.memory(), right.memory(), shape, left.shape().back()});
  return wrap_new(result, shape, ir::c_order(shape.size()));
}

void Builder::scatter(const Object& array, const Values& shape, const AxisOrder& order,
                      const std::function<Values(const Values&)>& place, const Formula& formula) {
  const Domain points = domain(shape);
  ir::Write write{array.memory(), place(points.subscripts), formula(points.subscripts)};
  if (write.value == element(write.array, write.subscripts)) return;  // As at the end of `a[1:] += b`.
  if (write.array.is(ir::Op::View)) {
    const Value underneath = element(write.array, write.subscripts);
    if (underneath.is(ir::Op::Element)) {
      write = {underneath[0], ir::concatenate({}, subscripts_of(underneath)), write.value};
    }
  }
  const Value root = root_of(write.array);
  std::erase_if(path_.selections, [&](const auto& selection) {
    const bool made_since = generated_.contains(root) && older(root_of(selection.first.memory()), root);
    return !made_since;
  });
  Values indices = ir::in_order(points.indices, order);
  std::erase_if(indices, [](Value index) { return index[0].equals(1); });
  writer_.add(ir::Assign{std::move(indices), std::move(write)});
}

void Builder::assign(const Object& array, const Formula& formula) {
  scatter(array, array.shape(), array.layout(), std::identity(), formula);
}

Object Builder::view(const Object& array, const Values& shape,
                     const std::function<Values(const Values&)>& place) {
  const int rank = static_cast<int>(shape.size());
  Values axes;
  for (int axis = 0; axis < rank; ++axis) axes.push_back(pool().axis(axis));
  const Values subscripts = place(axes);

  // An axis of the view comes where the outermost axis that it moves along does.
  AxisOrder order;
  for (const int source_axis : array.type.order) {
    walk(std::span(&subscripts[source_axis], 1), [&](Value part) {
      const auto axis = static_cast<int>(part->payload);
      if (part.is(ir::Op::Axis) && std::ranges::count(order, axis) == 0) order.push_back(axis);
      return part->type == ir::Type{};
    });
  }
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis].equals(1) && std::ranges::count(order, axis) == 0) order.push_back(axis);
  }
  const Value memory =
      pool().make(ir::Op::View, {array.dtype(), rank}, ir::concatenate({array.memory()}, subscripts));
  return wrap(memory, shape, std::move(order), array.type.writeable);
}

Values Builder::strides(const Object& array) const {
  if (const auto found = generated_.find(array.memory()); found != generated_.end()) return found->second;
  Values strides;
  for (int axis = 0; axis < array.rank(); ++axis) strides.push_back(stride(array.memory(), axis));
  const ir::ValueMap<int>& dense_axes = program_.function.dense_axes;
  if (const auto dense = dense_axes.find(array.memory()); dense != dense_axes.end()) {
    strides[dense->second] = integer(size_of(array.dtype()));
  }
  return strides;
}

std::pair<Object, Value> Builder::try_reshape(const Object& array, const Values& shape) {
  const Value result = pool().variable({array.dtype(), static_cast<int>(shape.size())});
  const Value succeeded = pool().variable({DType::Bool});
  writer_.add(ir::Reshape{result, succeeded, array.memory(), array.shape(), shape});
  return {wrap(result, shape, ir::c_order(shape.size()), array.type.writeable), succeeded};
}

Objects Builder::selection(const Object& mask) {
  const Object key = known(mask);
  for (const auto& [seen, subscripts] : path_.selections) {
    if (seen.memory() == key.memory() && known(seen).shape() == key.shape()) return subscripts;
  }
  return path_.selections.emplace_back(key, find_true(key, true)).second;
}

Objects Builder::find_true(const Object& mask, bool indexes_by_mask) {
  const Domain points = domain(mask.shape());
  const Value count = evaluate(reduce(ir::Reduction::Sum, ir::in_order(points.indices, mask.layout()),
                                      cast(mask.at(points.subscripts), DType::Int64)));
  ir::Nonzero found{{}, mask.memory(), known(mask).shape(), count, indexes_by_mask};
  for (int axis = 0; axis < mask.rank(); ++axis) found.results.push_back(pool().variable({DType::Int64, 1}));
  Objects subscripts;
  for (const Value result : writer_.add(std::move(found)).results) {
    subscripts.push_back(wrap_new(result, {count}, {0}));
  }
  return subscripts;
}

}  // namespace plait::graph
