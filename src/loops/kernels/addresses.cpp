#include "loops/kernels/addresses.h"

#include <algorithm>

#include "ir/arithmetic.h"
#include "ir/traverse.h"
#include "loops/kernels/strides.h"

namespace plait::loops {

using namespace ir;

Addresses::Addresses(const Function& function)
    : function_(function), rewrite_([this](Value value) { return spell(value); }) {
  for_each_statement(function.body, [&](const Statement& statement) {
    if (const auto* allocate = statement.as<Allocate>()) {
      allocated_strides_[allocate->result] =
          dense_strides(*function.pool, allocate->shape, allocate->order, allocate->result.dtype());
    }
  });
}

Sweep Addresses::sweep(const Nest& nest) {
  Sweep sweep{rewrite_(nest.indices), rewrite_(nest.serial)};
  for (const Write& write : nest.writes) sweep.effects.push_back({place(write), rewrite_(write.value)});
  for (const Value total : nest.totals) sweep.folds.push_back(Sweep::Fold::of(rewrite_(total)));
  if (std::ranges::any_of(sweep.folds, keeps_order, &Sweep::Fold::accumulator)) sweep.serial = sweep.indices;
  return sweep;
}

Value Addresses::place(const Write& write) {
  const Layout layout = layout_of(write.array);
  const Value offset = offset_of(layout, write.subscripts, write.array.dtype());
  return offset.pool().make(Op::Fetch, {write.array.dtype()}, {layout.root, offset});
}

bool Addresses::may_be_consecutive(Value read, Value index) {
  Rewriter guess([](Value part) { return part.is(Op::Speculate) ? part.pool().boolean(true) : Value(); });
  const Wide step = step_along(guess(rewrite_(read)[1]), index).value_or(0);
  return step == size_of(read.dtype()) || step == -size_of(read.dtype());
}

Value Addresses::spell(Value value) {
  if (value.is(Op::Element)) return place({value[0], concatenate({}, subscripts_of(value))});
  if (value.is(Op::Stride)) return layout_of(value[0]).strides[value->payload];
  if (value.is(Op::Stretch)) {
    const Values operands = rewrite_(value->operands);
    return select(speculate(eq(operands[1], operands[2])), operands[0], 0);
  }
  if (!value->type.is_array() || value->operands.empty()) return {};
  const Layout layout = layout_of(value);
  return strided(layout.root, value.dtype(), layout.offset, layout.strides);
}

Value Addresses::offset_of(const Layout& layout, std::span<const Value> subscripts, DType dtype) {
  Value offset = layout.offset;
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    Value step = layout.strides[axis];
    const bool unknown = step.is(Op::Stride) && !function_.dense_axes.contains(step[0]);
    if (unknown && !subscripts[axis]->indices.empty()) {
      step = select(speculate(eq(step, size_of(dtype))), size_of(dtype), step);
    }
    offset = offset + rewrite_(subscripts[axis]) * step;
  }
  return offset;
}

Addresses::Layout Addresses::layout_of(Value array) {
  Pool& pool = array.pool();
  const int rank = array->type.rank;
  if (array->operands.empty()) {
    Layout layout{array, pool.integer(0)};
    if (const auto found = allocated_strides_.find(array); found != allocated_strides_.end()) {
      layout.strides = rewrite_(found->second);
      return layout;
    }
    const auto dense = function_.dense_axes.find(array);
    for (int axis = 0; axis < rank; ++axis) {
      const bool is_dense = dense != function_.dense_axes.end() && dense->second == axis;
      layout.strides.push_back(is_dense ? pool.integer(size_of(array.dtype())) : stride(array, axis));
    }
    return layout;
  }

  Layout base = layout_of(array[0]);
  if (array.is(Op::Part)) {
    return {base.root, base.offset + array->payload * size_of(array.dtype()), base.strides};
  }
  if (array.is(Op::Strided)) {
    return {base.root, base.offset + rewrite_(array[1]), rewrite_(std::span(array->operands).subspan(2))};
  }

  // A view's subscripts are linear, so its strides are how far one step along each of its axes moves.
  const auto subscripts_at = [&](int unit_axis) {
    return Rewriter([&](Value part) {
      return part.is(Op::Axis) ? pool.integer(part->payload == unit_axis ? 1 : 0) : Value();
    })(subscripts_of(array));
  };
  const Values origin = subscripts_at(-1);
  Layout layout{base.root, offset_of(base, origin, array.dtype())};
  base.offset = pool.integer(0);
  for (int axis = 0; axis < rank; ++axis) {
    Values step = subscripts_at(axis);
    for (std::size_t k = 0; k < step.size(); ++k) step[k] = step[k] - origin[k];
    layout.strides.push_back(offset_of(base, step, array.dtype()));
  }
  return layout;
}

}  // namespace plait::loops
