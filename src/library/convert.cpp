#include "library/convert.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "library/python/iteration.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

Object with_more_axes(Builder& b, std::span<const Object> rest, int rank, const std::vector<int>& chosen,
                      const std::function<Object(const std::vector<int>&)>& use) {
  if (rest.empty()) return use(chosen);
  return with_axis(b, rest.front(), rank, [&](int axis) {
    if (std::ranges::count(chosen, axis) != 0) b.raise("ValueError", "duplicate value in 'axis'");
    std::vector<int> more = chosen;
    more.push_back(axis);
    return with_more_axes(b, rest.subspan(1), rank, more, use);
  });
}

Value require_fit(Builder& b, Value integer, DType dtype) {
  const ir::Range own = ir::Range::of(integer.dtype());
  const Value fits =
      (integer >= std::max(lowest(dtype), own.low)) & (integer <= std::min(highest(dtype), own.high));
  b.require(fits, "OverflowError", "Python integer ", integer, " out of bounds for ", name_of(dtype));
  return cast(integer, dtype);
}

void require_finite(Builder& b, Value real) {
  b.require(~is_nan(real), "ValueError", "cannot convert float NaN to integer");
  b.require(apply(Op::Absolute, real) < HUGE_VAL, "OverflowError",
            "cannot convert float infinity to integer");
}

}  // namespace

Value is_bound(Builder& b, const Object& object) {
  if (!object.is(Kind::Union)) return b.pool().boolean(!object.is(Kind::Unbound));
  const auto unbound = std::ranges::find(object.items, Kind::Unbound, &Object::kind);
  return unbound == object.items.end() ? b.pool().boolean(true)
                                       : ne(object.tag(), unbound - object.items.begin());
}

Object bound_or(Builder& b, const Object& object, const Builder::Thunk& otherwise) {
  return b.branch(is_bound(b, object), [&] { return b.known(object); }, otherwise);
}

Object with_plain(Builder& b, const Objects& objects, const std::function<Object(const Objects&)>& use) {
  const auto open = std::ranges::find(objects, Kind::Union, &Object::kind);
  if (open == objects.end()) return use(objects);
  return b.dispatch(*open, [&](const Object& present) {
    Objects narrowed = objects;
    narrowed[open - objects.begin()] = present;
    return with_plain(b, narrowed, use);
  });
}

Object as_integers(Builder& b, Object object, Kind kind) {
  if (!holds(object, Kind::Enumerator)) return object;
  return b.dispatch(object, [&](Object plain) -> Object {
    if (plain.is(Kind::Enumerator) && is_integer(plain.dtype())) {
      return {{kind, DType::Int64}, {b.integer(plain.type.big)}};
    }
    if (!plain.is_sequence() && !plain.is(Kind::Slice)) return plain;
    for (Object& item : plain.items) item = as_integers(b, item, kind);
    return plain;
  });
}

Value truth(Builder& b, const Object& object) {
  if (const auto answer = call_special(b, object, "__bool__")) {
    if (answer->type != b.boolean(true).type) refuse("__bool__ may return something that is no bool");
    return answer->value();
  }
  if (object.is(Kind::Record) && !find_attribute(b, class_of(object), "__len__").is(Kind::Unbound)) {
    return call(b, "builtins.len", {object}).value() > 0;
  }
  switch (object.kind()) {
    case Kind::Union:
      return b.dispatch(object, [&](const Object& one) { return Object::number(truth(b, one)); }).value();
    case Kind::Number:
    case Kind::Scalar: return cast(object.value(), DType::Bool);
    case Kind::None: return b.pool().boolean(false);
    case Kind::Enumerator: return b.pool().boolean(!is_integer(object.dtype()) || object.type.big != 0);
    case Kind::String: return b.pool().boolean(!object.type.name.empty());
    case Kind::Tuple:
    case Kind::List: return b.pool().boolean(!object.items.empty());
    case Kind::MutableList:
    case Kind::Dict:
    case Kind::Range: return iterate(b, object).length > 0;
    case Kind::Array: {
      const Value size = product(b.pool(), object.shape());
      b.require(size > 0, "ValueError",
                "The truth value of an empty array is ambiguous. Use `array.size > 0` to check that an array "
                "is not empty.");
      b.require(
          size < 2, "ValueError",
          "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()");
      return cast(b.evaluate(object.at(Values(object.rank(), b.integer(0)))), DType::Bool);
    }
    case Kind::BigInt:
    case Kind::Ellipsis:
    case Kind::Slice:
    case Kind::DType:
    case Kind::Module:
    case Kind::Builtin:
    case Kind::Class:
    case Kind::Record:
    case Kind::Closure:
    case Kind::Partial:
    case Kind::Method:
    case Kind::Function: return b.pool().boolean(true);
    default: refuse("the truth of a ", type_name(object), " is not compiled");
  }
}

bool is_index(const Object& object) {
  if (object.is(Kind::Number)) return !is_inexact(object.dtype());
  return object.is_numpy() && object.rank() == 0 && is_integer(object.dtype());
}

Value as_index(Builder& b, const Object& object) {
  if (object.is(Kind::Enumerator) && is_integer(object.dtype())) return b.integer(object.type.big);
  if (object.is(Kind::Record) || object.is(Kind::Opaque) || object.is(Kind::MutableList)) {
    refuse("a ", type_name(object), " is used as an index or a size");
  }
  if (object.is(Kind::BigInt)) refuse("an int of more than 64 bits is used as an index or a size");
  if (!is_index(object)) {
    b.raise("TypeError", "'", type_name(object), "' object cannot be interpreted as an integer");
  }
  const Value value = b.evaluate(object.at({}));
  if (value.dtype() == DType::UInt64) b.require_small_int(value <= highest(DType::Int64));
  return b.known(cast(value, DType::Int64));
}

Object ignoring_origin(Object object) {
  for_each_object(object, [](Object& item) {
    const auto like_the_first = [&](const Object& one) {
      return one.is_scalar() && one.dtype() == item.items.front().dtype();
    };
    if (!item.is(Kind::Union) || !std::ranges::all_of(item.items, like_the_first)) return;
    item = Object::scalar(select(eq(item.tag(), 0), item.items[0].value(), item.items[1].value()));
  });
  return object;
}

Object with_flag(Builder& b, const Object& flag, const std::function<Object(bool)>& use) {
  return b.branch(truth(b, flag), [&] { return use(true); }, [&] { return use(false); });
}

Object with_axis(Builder& b, const Object& axis, int rank, const std::function<Object(int)>& use) {
  if (axis.is(Kind::Number) && axis.dtype() == DType::Bool) refuse("a bool is used as an axis");
  if (axis.rank() > 0 || axis.is(Kind::Range)) refuse("axes are compiled as ints, or tuples of them");
  const Value given = as_index(b, axis);
  const Value exists = rank == 0 ? b.pool().boolean(false) : (given >= -rank) & (given < rank);
  b.require(exists, "numpy.exceptions.AxisError", "axis ", given, " is out of bounds for array of dimension ",
            rank);
  return b.enumerate(select(given < 0, given + rank, given), 0, rank - 1, use);
}

Object with_axes(Builder& b, const Object& axes, int rank,
                 const std::function<Object(const std::vector<int>&)>& use) {
  if (axes.is(Kind::None)) return use(ir::c_order(rank));
  return with_more_axes(b, axes.is_sequence() ? std::span(axes.items) : std::span(&axes, 1), rank, {}, use);
}

std::optional<DType> as_dtype(Builder& b, const Object& object) {
  static const std::map<std::string_view, DType> python_types{{"builtins.bool", DType::Bool},
                                                              {"builtins.int", DType::Int64},
                                                              {"builtins.float", DType::Float64},
                                                              {"builtins.complex", DType::Complex128}};
  const std::string& name = object.type.name;
  if (object.is(Kind::None)) return std::nullopt;
  if (object.is(Kind::DType)) return object.dtype();
  if (object.is(Kind::String)) return b.host().parse_dtype(name);
  if (!object.is(Kind::Builtin)) refuse("a ", type_name(object), " is used as a dtype");
  if (python_types.contains(name)) return python_types.at(name);
  for (const ir::DTypeInfo& row : ir::kDTypes) {
    if (name == cat("numpy.", row.name)) return row.dtype;
  }
  refuse("the dtype ", name, " is not compiled");
}

Value as_extent(Value value) { return min(max(value, 0), ir::kMaxExtent); }

Values as_shape(Builder& b, const Object& object, DType dtype) {
  Values shape;
  for (const Object& item : is_index(object) || object.is_scalar() ? Objects{object} : items_of(b, object)) {
    if (item.is(Kind::Number) && item.dtype() == DType::Bool) b.raise("TypeError", "an integer is required");
    shape.push_back(as_index(b, item));
  }
  constexpr double kMostBytes = 0x1p63;
  double most_bytes = size_of(dtype);
  Value bytes = b.pool().real(most_bytes);
  for (const Value extent : shape) {
    b.require(extent >= 0, "ValueError", "negative dimensions are not allowed");
    bytes = bytes * cast(max(extent, 1), DType::Float64);
    most_bytes *= std::max(static_cast<double>(extent->range.high), 1.0);
  }
  if (most_bytes >= kMostBytes) {
    b.require(bytes < kMostBytes, "ValueError",
              "array is too big; `arr.size * arr.dtype.itemsize` is larger than the maximum possible size.");
  }
  for (Value& extent : shape) {
    b.require(extent <= ir::kMaxExtent, "MemoryError", "Unable to allocate an array with ", extent,
              " elements along one axis");
    extent = as_extent(extent);
  }
  return shape;
}

Value convert_operand(Builder& b, const Object& scalar, DType dtype) {
  if (scalar.is(Kind::BigInt)) {
    const Wide number = scalar.type.big;
    if (dtype == DType::Bool) return b.pool().boolean(true);
    if (is_inexact(dtype)) return b.pool().real(static_cast<double>(number), dtype);
    if (number < lowest(dtype) || number > highest(dtype)) {
      b.raise("OverflowError", "Python int too large to convert to C long");
    }
    return b.pool().integer(number, dtype);
  }
  const bool python_int = scalar.is(Kind::Number) && is_integer(scalar.dtype());
  if (python_int && is_integer(dtype)) return require_fit(b, scalar.value(), dtype);
  // A Python int becomes a Python float on its way, so float32 rounds it twice.
  return cast(python_int && is_inexact(dtype) ? cast(scalar.value(), DType::Float64) : scalar.value(), dtype);
}

Value convert_item(Builder& b, const Object& scalar, DType dtype) {
  if (!scalar.is_scalar() && !scalar.is(Kind::BigInt)) {
    refuse("a ", type_name(scalar), " is stored in an array");
  }
  if (is_complex(scalar.dtype()) && !is_complex(dtype) && dtype != DType::Bool) {
    // Refusing would catch `a[i] = x[i] * dt**0.5`, whose root is complex on a path that is never taken.
    if (scalar.is(Kind::Scalar)) return convert_item(b, Object::scalar(real(scalar.value())), dtype);
    b.raise("TypeError", is_float(dtype) ? "float" : "int",
            "() argument must be a string or a real number, not 'complex'");
  }
  // NumPy checks its own scalars only on their way to a signed type.
  const bool checked =
      scalar.is(Kind::Number) ? is_integer(dtype) : scalar.is(Kind::Scalar) && is_signed(dtype);
  if (!checked || scalar.dtype() == DType::Bool) return convert_operand(b, scalar, dtype);
  if (is_integer(scalar.dtype())) return require_fit(b, scalar.value(), dtype);

  require_finite(b, scalar.value());
  const Value whole = apply(Op::Truncate, cast(scalar.value(), DType::Float64));
  const Value fits =
      (whole >= static_cast<double>(lowest(dtype))) & (whole < static_cast<double>(highest(dtype) + 1));
  b.require(fits, "OverflowError", "Python integer ", whole, " out of bounds for ", name_of(dtype));
  return cast(whole, dtype);
}

Value truncate_to_int(Builder& b, Value real) {
  const Value fits = (real >= -0x1p63) & (real < 0x1p63);
  b.branch(fits, Object::none, [&] {
    require_finite(b, real);
    b.require_small_int(fits);
    return Object::none();
  });
  return cast(real, DType::Int64);
}

}  // namespace plait::library
