#include "library/numpy/broadcast.h"

#include <algorithm>

namespace plait::library {
namespace {

Object shapes_text(Builder& b, const Objects& operands) {
  Objects parts;
  for (const Object& operand : operands) {
    if (operand.is(Kind::Array)) {
      parts.insert(parts.end(), {Builder::text(ShapeText{b.known(operand).shape()}), Builder::text(" ")});
    }
  }
  return Object::of(Kind::Text, std::move(parts));
}

/// Whether an operand is laid out with axis `a` of the result inside axis `b`, if it moves along both.
std::optional<bool> is_inside(const Object& operand, int rank, int a, int b) {
  const AxisOrder& order = operand.type.order;
  const auto place = [&](int axis) {
    const int own = axis - (rank - operand.rank());
    return own < 0 || operand.extent(own).equals(1) ? order.end() : std::ranges::find(order, own);
  };
  if (place(a) == order.end() || place(b) == order.end()) return std::nullopt;
  return place(a) > place(b);
}

}  // namespace

Values broadcast_shape(Builder& b, const Objects& operands, std::string_view exception) {
  Values shape;
  for (const Object& operand : operands) {
    while (std::ssize(shape) < operand.rank()) shape.insert(shape.begin(), b.integer(1));
    for (int axis = 0; axis < operand.rank(); ++axis) {
      Value& extent = shape[shape.size() - operand.rank() + axis];
      const Value so_far = b.known(extent);
      const Value own = b.known(operand.extent(axis));
      const Value first_yields = b.known(eq(so_far, 1));
      const Value second_yields = b.known(eq(own, 1));
      const Value compatible = b.known(eq(so_far, own) | first_yields | second_yields);
      if (!compatible.equals(1)) {
        b.require(compatible, exception, "operands could not be broadcast together with shapes ",
                  shapes_text(b, operands));
      }
      if (second_yields.equals(1)) continue;
      extent = second_yields.equals(0) && !first_yields.equals(0) ? own : select(first_yields, own, so_far);
    }
  }
  for (Value& extent : shape) extent = b.known(extent);
  return shape;
}

void require_broadcastable(Builder& b, const Object& operand, const Values& shape) {
  const auto require = [&](Value condition) {
    b.require(condition, "ValueError", "could not broadcast input array from shape ",
              ShapeText{operand.shape()}, " into shape ", ShapeText{shape});
  };
  require(b.pool().boolean(operand.rank() <= std::ssize(shape)));
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const Value own = b.known(operand.extent(axis));
    require(eq(own, b.known(shape[shape.size() - operand.rank() + axis])) | b.known(eq(own, 1)));
  }
}

Values broadcast_subscripts(Builder& b, const Object& operand, const Values& shape,
                            const Values& subscripts) {
  Values own;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const std::size_t outer = shape.size() - operand.rank() + axis;
    const Value extent = b.known(operand.extent(axis));
    const Value full = b.known(shape[outer]);
    own.push_back(b.known(eq(extent, full)).equals(1) ? subscripts[outer]
                                                      : stretch(subscripts[outer], extent, full));
  }
  return own;
}

Value broadcast_at(Builder& b, const Object& operand, const Values& shape, const Values& subscripts) {
  return operand.at(broadcast_subscripts(b, operand, shape, subscripts));
}

/// An insertion sort from the innermost axis outwards, as in NumPy's iterator: an axis moves inside another
/// only if some operand has it there and none objects.
AxisOrder keep_order(const Objects& operands, int rank) {
  AxisOrder inner_first;
  for (int axis = rank - 1; axis >= 0; --axis) {
    auto place = inner_first.end();
    for (auto other = inner_first.end(); other != inner_first.begin();) {
      --other;
      std::optional<bool> moves;
      for (const Object& operand : operands) {
        if (const auto inside = is_inside(operand, rank, axis, *other)) {
          moves = *inside && moves.value_or(true);
        }
      }
      if (moves == false) break;
      if (moves) place = other;
    }
    inner_first.insert(place, axis);
  }
  return {inner_first.rbegin(), inner_first.rend()};
}

void require_writeable(Builder& b, const Object& array, std::string_view role) {
  if (!array.type.writeable) b.raise("ValueError", role, " is read-only");
}

}  // namespace plait::library
