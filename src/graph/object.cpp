#include "graph/object.h"

#include <algorithm>
#include <utility>

#include "ir/arithmetic.h"
#include "support/text.h"

namespace plait::graph {

Object Object::of(Kind kind, Objects items, std::string name) {
  return {{.kind = kind, .name = std::move(name)}, {}, std::move(items)};
}

Object Object::integer(ir::Pool& pool, Wide number) {
  if (ir::Range{number, number}.within(ir::Range::of(DType::Int64))) {
    return Object::number(pool.integer(number));
  }
  return {{.kind = Kind::BigInt, .dtype = DType::Int64, .big = number}};
}

Object Object::integers(std::span<const Value> values) {
  Objects items(values.size());
  std::ranges::transform(values, items.begin(), number);
  return tuple(std::move(items));
}

Object Object::array(Value memory, Value identity, const Values& shape, AxisOrder order, bool writeable) {
  // Where an axis of one element stands means nothing, and must not make two types of one.
  AxisOrder telling = order;
  std::erase_if(telling, [&](int axis) { return shape[axis].equals(1); });
  if (std::ranges::is_sorted(telling)) std::ranges::sort(order);
  const int rank = static_cast<int>(shape.size());
  return {{Kind::Array, memory.dtype(), rank, std::move(order), writeable},
          ir::concatenate({memory, identity}, shape)};
}

std::optional<Wide> Object::constant() const {
  if (is(Kind::BigInt)) return type.big;
  return is_scalar() ? value().integer() : std::nullopt;
}

Values Object::shape() const {
  return is(Kind::Array) ? Values(parts.begin() + kFirstExtent, parts.end()) : Values();
}

Value Object::at(std::span<const Value> subscripts) const {
  return is(Kind::Array) ? ir::element(memory(), subscripts) : value();
}

AxisOrder Object::layout() const {
  AxisOrder all = ir::c_order(rank());
  auto next = type.order.begin();
  for (int& axis : all) {
    if (std::ranges::count(type.order, axis) != 0) axis = *next++;
  }
  return all;
}

bool holds(const Object& object, Kind kind) {
  return object.is(kind) ||
         std::ranges::any_of(object.items, [&](const Object& item) { return holds(item, kind); });
}

Values all_parts(const Object& object) {
  Values parts;
  for_each_object(
      object, [&](const Object& item) { parts.insert(parts.end(), item.parts.begin(), item.parts.end()); });
  return parts;
}

std::string type_name(const Object& object) {
  switch (object.kind()) {
    case Kind::None: return "NoneType";
    case Kind::Ellipsis: return "ellipsis";
    case Kind::String:
    case Kind::Text:
    case Kind::Formatted: return "str";
    case Kind::BigInt: return "int";
    case Kind::Number:
      if (object.dtype() == DType::Bool) return "bool";
      return is_integer(object.dtype()) ? "int" : (is_float(object.dtype()) ? "float" : "complex");
    case Kind::Scalar: return cat("numpy.", name_of(object.dtype()));
    case Kind::Array: return "numpy.ndarray";
    case Kind::Tuple: return object.is_instance() ? object.type.name : "tuple";
    case Kind::Dict: return "dict";
    case Kind::Cell: return "cell";
    case Kind::Super: return "super";
    case Kind::List: return "list";
    case Kind::Slice: return "slice";
    case Kind::Range: return "range";
    case Kind::DType: return "numpy.dtype";
    case Kind::Module: return "module";
    case Kind::Function:
    case Kind::Closure:
    case Kind::Clause:
    case Kind::Builtin: return "function";
    case Kind::Method: return "method";
    case Kind::Enumerator:
    case Kind::MutableList:
    case Kind::Record:
    case Kind::Partial:
    case Kind::Descriptor:
    case Kind::Facade:
    case Kind::Iterator: return object.type.name;
    case Kind::Class:
    case Kind::ExceptionClass: return "type";
    case Kind::Exception: return "Exception";
    case Kind::Unbound:
    case Kind::Opaque:
    case Kind::Union: break;
  }
  return "object";
}

std::optional<std::string> class_name(const Object& object) {
  if (object.is_numpy()) return type_name(object);
  if (object.is_instance()) return std::nullopt;
  const bool is_builtin = object.is(Kind::None) || object.is(Kind::MutableList) || object.is(Kind::Dict) ||
                          (object.kind() >= Kind::String && object.kind() <= Kind::Range);
  return is_builtin ? std::optional(cat("builtins.", type_name(object))) : std::nullopt;
}

Form Form::of(const Object& object) {
  Form form{object.type, {}, object.origins};
  for (const Object& item : object.items) form.items.push_back(of(item));
  return form;
}

Form Form::with_small_extents(const Object& object) {
  Form form{object.type, {}, object.origins};
  for (const Value extent : object.shape()) {
    const bool is_small = extent.integer().value_or(ir::kMaxExtent) <= ir::kSmallExtent;
    form.extents.push_back(is_small ? extent->payload : kAnyExtent);
  }
  for (const Object& item : object.items) form.items.push_back(with_small_extents(item));
  return form;
}

}  // namespace plait::graph
