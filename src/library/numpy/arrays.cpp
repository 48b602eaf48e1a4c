#include "library/numpy/arrays.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/mapping.h"

namespace plait::library {

Axes other_axes(int rank, const Axes& axes) {
  Axes others = ir::c_order(rank);
  std::erase_if(others, [&](int axis) { return is_among(axis, axes); });
  return others;
}

Values placed(Values by_axis, const Axes& axes, const Values& items) {
  for (std::size_t k = 0; k < axes.size(); ++k) by_axis[axes[k]] = items[k];
  return by_axis;
}

Object integer_or(Builder& b, const Arguments& args, std::string_view parameter, int fallback) {
  return args.passed(parameter) ? args[parameter] : Object::number(b.integer(fallback));
}

Object as_numpy(Builder& b, const Object& object) {
  if (object.is(Kind::BigInt)) {
    const Wide number = object.type.big;
    if (number < 0 || number > highest(DType::UInt64)) {
      refuse("an array of ints beyond 64 bits holds objects");
    }
    return Object::scalar(b.pool().integer(number, DType::UInt64));
  }
  return object.is(Kind::Number) ? Object::scalar(object.value()) : as_operand(b, object);
}

Object as_array(Builder& b, const Object& object) {
  const Object operand = as_numpy(b, object);
  return operand.is(Kind::Array) ? operand : copy_of(b, operand, operand.dtype());
}

Object as_mask(Builder& b, const Object& object) {
  const Object mask = as_numpy(b, object);
  if (mask.dtype() == DType::Bool) return mask;
  if (!object.is(Kind::Array)) refuse("where= is compiled for bools");
  b.raise("TypeError", "Cannot cast array data from dtype('", name_of(mask.dtype()),
          "') to dtype('bool') according to the rule 'safe'");
}

Object read_only(Object array) {
  array.type.writeable = false;
  return array;
}

Object python_number(Builder& b, Value value) {
  const DType dtype = value.dtype();
  if (dtype == DType::UInt64) b.require_small_int(value <= highest(DType::Int64));
  if (is_integer(dtype)) return Object::number(cast(value, DType::Int64));
  if (is_inexact(dtype)) {
    return Object::number(cast(value, is_float(dtype) ? DType::Float64 : DType::Complex128));
  }
  return Object::number(value);
}

Value element_count(Builder& b, const Object& operand) { return ir::product(b.pool(), operand.shape()); }

Value same_shape(Builder& b, const Values& first, const Values& second) {
  if (first.size() != second.size()) return b.pool().boolean(false);
  Value same = b.pool().boolean(true);
  for (std::size_t axis = 0; axis < first.size(); ++axis) same = same & eq(first[axis], second[axis]);
  return b.known(same);
}

DType common_dtype(Builder& b, const Objects& operands) {
  std::vector<graph::Operand> types;
  for (const Object& operand : operands) types.push_back(graph::Operand::of(operand));
  return b.host().result_type(types);
}

char as_order(const Object& order, char fallback, std::string_view compiled) {
  if (order.is(Kind::None)) return fallback;
  const std::string& text = order.type.name;
  if (!order.is(Kind::String) || text.size() != 1 || compiled.find(text) == std::string_view::npos) {
    refuse("only these orders are compiled here: ", join(compiled, ", ", std::identity()));
  }
  return text.front();
}

AxisOrder layout_of(char order, std::size_t rank) {
  AxisOrder layout = ir::c_order(rank);
  if (order == 'F') std::ranges::reverse(layout);
  return layout;
}

AxisOrder layout_like(const Object& prototype, char order) {
  if (order != 'K') return layout_of(order, prototype.rank());
  AxisOrder layout = prototype.type.order;
  std::ranges::copy(other_axes(prototype.rank(), layout), std::back_inserter(layout));
  return layout;
}

Object with_layout(const Object& array, const AxisOrder& layout) {
  return Object::array(array.memory(), array.identity(), array.shape(), layout, array.type.writeable);
}

Value is_contiguous(Builder& b, const Object& array, const AxisOrder& layout) {
  const Values shape = b.known(array).shape();
  const Values actual = b.strides(array);
  const Values dense = dense_strides(b.pool(), shape, layout, array.dtype());
  Value gapless = b.pool().boolean(true);
  Value empty = b.pool().boolean(false);
  for (int axis = 0; axis < array.rank(); ++axis) {
    gapless = gapless & (eq(b.known(actual[axis]), dense[axis]) | eq(shape[axis], 1));
    empty = empty | eq(shape[axis], 0);
  }
  return gapless | empty;
}

bool casts_within_kind(DType from, DType to) {
  constexpr std::string_view kKinds = "buifc";
  return kKinds.find(info(from).kind) <= kKinds.find(info(to).kind);
}

void require_same_kind(Builder& b, DType from, DType to) {
  if (casts_within_kind(from, to)) return;
  b.raise("TypeError", "Cannot cast array data from dtype('", name_of(from), "') to dtype('", name_of(to),
          "') according to the rule 'same_kind'");
}

Value cast_unsafely(Builder& b, const Object& scalar, DType dtype) {
  const bool is_python_int = !scalar.is_numpy() && scalar.dtype() == DType::Int64;
  return is_python_int ? convert_item(b, scalar, dtype) : cast(scalar.value(), dtype);
}

Object copy_of(Builder& b, const Object& operand, DType dtype, char order) {
  return b.generate(operand.shape(), layout_like(operand, order),
                    [&](const Values& at) { return cast(operand.at(at), dtype); });
}

Object converted(Builder& b, const Object& operand, DType dtype) {
  if (operand.rank() == 0) return Object::scalar(cast(b.evaluate(operand.at({})), dtype));
  return operand.dtype() == dtype ? operand : copy_of(b, operand, dtype);
}

Object map_elements(Builder& b, const Object& operand, const std::function<Value(Value)>& function) {
  return b.compute(operand.shape(), operand.layout(),
                   [&](const Values& at) { return function(operand.at(at)); });
}

Object deliver(Builder& b, const Object& result, const Object& out) {
  if (!as_output(b, out)) return result;
  if (out.dtype() != result.dtype()) {
    refuse("out= is compiled only for an array of the result's dtype, which is ", name_of(result.dtype()));
  }
  b.require(same_shape(b, out.shape(), result.shape()), "ValueError", "output array of shape ",
            ShapeText{out.shape()}, " does not match the result's shape ", ShapeText{result.shape()});
  b.assign(out, [&](const Values& at) { return result.at(at); });
  return out;
}

}  // namespace plait::library
