#include "library/python/operators.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/arrays.h"
#include "library/numpy/indexing.h"
#include "library/numpy/products.h"
#include "library/numpy/ufunc.h"
#include "library/python/iteration.h"
#include "library/python/lists.h"
#include "library/python/numbers.h"
#include "library/python/operands.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;
using syntax::UnaryOperator;

constexpr int kMaxRepeatedItems = 256;
constexpr int kMaxTupleLengths = 3;

std::string_view ufunc_of(BinaryOperator op) {
  constexpr std::string_view kNames[] = {
      "add",        "subtract",    "multiply",   "matmul",      "divide",      "remainder",   "power",
      "left_shift", "right_shift", "bitwise_or", "bitwise_xor", "bitwise_and", "floor_divide"};
  return kNames[static_cast<int>(op)];
}

/// With `prefix` "r" or "i" for the reflected and in-place forms.
std::string method_of(BinaryOperator op, std::string_view prefix = "") {
  constexpr std::string_view kNames[] = {"add",    "sub",    "mul", "matmul", "truediv", "mod",     "pow",
                                         "lshift", "rshift", "or",  "xor",    "and",     "floordiv"};
  return cat("__", prefix, kNames[static_cast<int>(op)], "__");
}

/// An operator of the user's own. A method that may give `NotImplemented` is refused where it names that.
std::optional<Object> overloaded_binary(Builder& b, BinaryOperator op, const Object& left,
                                        const Object& right) {
  const bool differ = left.type.handle != right.type.handle;
  if (left.is_instance() && right.is_instance() && differ && b.host().is_subclass(right.type, left.type)) {
    refuse("an operator between a ", type_name(left), " and an instance of its subclass is not compiled");
  }
  if (auto result = call_special(b, left, method_of(op), {{right}})) return result;
  if (!differ || left.is(Kind::Array)) return std::nullopt;
  if (!left.is(Kind::Scalar)) return call_special(b, right, method_of(op, "r"), {{left}});
  // NumPy takes the record for an array of one object, and hands it a Python number.
  const auto lacks = [&](const char* name) {
    return find_attribute(b, class_of(right), name).is(Kind::Unbound);
  };
  const bool is_plain =
      right.is(Kind::Record) && op != BinaryOperator::MatMult &&
      std::ranges::all_of(std::array{"__getitem__", "__array__", "__array_ufunc__", "__array_priority__"},
                          lacks);
  return is_plain ? call_special(b, right, method_of(op, "r"), {{python_number(b, left.value())}})
                  : std::nullopt;
}

void reject_none(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  const auto is_numeric = [](const Object& x) {
    return x.is(Kind::None) || x.is_scalar() || x.is(Kind::Array);
  };
  if ((left.is(Kind::None) || right.is(Kind::None)) && is_numeric(left) && is_numeric(right)) {
    b.raise("TypeError", "unsupported operand type(s) for ", spelling(op), ": '", type_name(left), "' and '",
            type_name(right), "'");
  }
}

Object apply_numpy(Builder& b, BinaryOperator op, const Object& left, const Object& right,
                   const std::optional<Object>& out) {
  if (op == BinaryOperator::MatMult) {
    if (!out) return matmul(b, left, right);
    if (as_operand(b, right).rank() != 2) refuse("@= is compiled only with a matrix on the right");
    return call(b, "numpy.matmul", {left, right}, {{"out", *out}});
  }
  reject_none(b, op, left, right);
  const Object x = as_operand(b, left);
  const Object y = as_operand(b, right);
  return op == BinaryOperator::Pow ? power_operator(b, x, y, out) : ufunc(b, ufunc_of(op), {x, y}, out);
}

Object numpy_binary(Builder& b, BinaryOperator op, const Object& left, const Object& right,
                    const std::optional<Object>& out) {
  return with_snapshots(b, {left, right},
                        [&](const Objects& both) { return apply_numpy(b, op, both[0], both[1], out); });
}

Object repeat(Builder& b, const Object& sequence, const Object& times) {
  refuse_to_share(sequence);
  const auto count = times.constant();
  if (!is_index(times)) refuse("a ", type_name(sequence), " is repeated by a ", type_name(times));
  if (!sequence.is_sequence() || !count || *count * std::ssize(sequence.items) > kMaxRepeatedItems) {
    return *call_method(b, sequence, "__mul__", {times});
  }
  Object result = Object::of(sequence.kind());
  for (Wide k = 0; k < *count && !sequence.items.empty(); ++k) {
    result.items.insert(result.items.end(), sequence.items.begin(), sequence.items.end());
  }
  return result;
}

Object plain_binary(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  if (const auto numbers = as_python_numbers(left, right)) {
    return number_binary(b, op, numbers->first, numbers->second);
  }
  if (auto result = overloaded_binary(b, op, left, right)) return std::move(*result);
  const auto is_listing = [](const Object& one) { return one.is(Kind::Tuple) || one.is(Kind::MutableList); };
  if (op == BinaryOperator::Mult && is_listing(left) && right.is_scalar()) return repeat(b, left, right);
  if (op == BinaryOperator::Mult && left.is_scalar() && is_listing(right)) return repeat(b, right, left);
  if (op == BinaryOperator::Add && left.is(Kind::Tuple) && right.is(Kind::Tuple)) {
    Objects items = left.items;
    items.insert(items.end(), right.items.begin(), right.items.end());
    return Object::tuple(std::move(items));
  }
  if (op == BinaryOperator::Add && left.is(Kind::String) && right.is(Kind::String)) {
    return Builder::text(left.type.name + right.type.name);
  }
  if (left.is_numpy() || right.is_numpy()) return numpy_binary(b, op, left, right, std::nullopt);
  if (auto result = call_method(b, left, method_of(op), {right})) return std::move(*result);
  reject_none(b, op, left, right);
  refuse(type_name(left), " ", spelling(op), " ", type_name(right), " is not compiled");
}

/// A tuple that a loop extends has another length, and so another type, at each trip. Past a few, it is held
/// as a list is, which puts an end to that.
Object unless_growing(Builder& b, BinaryOperator op, const Object& operand) {
  const auto is_plain_tuple = [](const Object& one) { return one.is(Kind::Tuple) && !one.is_instance(); };
  if (op != BinaryOperator::Add || !operand.is(Kind::Union) ||
      std::ranges::count_if(operand.items, is_plain_tuple) <= kMaxTupleLengths) {
    return operand;
  }
  return b.dispatch(operand, [&](const Object& one) {
    return is_plain_tuple(one) ? list_from(b, iterate(b, one), "tuple") : one;
  });
}

Object slice_sequence(Builder& b, const Object& sequence, const Object& slice) {
  const auto [start, step, count] = resolve_slice(b, slice, b.integer(std::ssize(sequence.items)));
  if (!start.is(Op::Constant) || !step.is(Op::Constant) || !count.is(Op::Constant)) {
    return *call_method(b, list_from(b, iterate(b, sequence), "tuple"), "__getitem__", {slice});
  }
  Object part = Object::of(sequence.kind());
  for (std::int64_t k = 0; k < count->payload; ++k) {
    part.items.push_back(sequence.items[start->payload + k * step->payload]);
  }
  return part;
}

Object index_sequence(Builder& b, const Object& sequence, const Object& key) {
  if (key.is(Kind::Slice) && sequence.is_sequence()) return slice_sequence(b, sequence, key);
  if (key.is(Kind::Slice) && sequence.is(Kind::Range))
    return call(b, stand_in(b, "slice_range"), {{sequence, key}});
  if (key.is(Kind::Slice)) refuse("a ", type_name(sequence), " is sliced");
  const Sequence items = iterate(b, sequence);
  const Value position = wrap_subscript(as_index(b, key), items.length);
  b.require((position >= 0) & (position < items.length), "IndexError", type_name(sequence),
            " index out of range");
  return items.item(position);
}

bool is_long_tuple(const Object& object) {
  return object.is(Kind::MutableList) && object.type.name == "tuple";
}

/// Calls `use` with one case of the container, and a key with no union anywhere in it.
Object with_plain_key(Builder& b, const Object& container, const Object& key,
                      const std::function<Object(const Object&, const Object&)>& use) {
  Object simpler = ignoring_origin(key);
  // Python's bool indexes a tuple, and NumPy's does not.
  if (key.is(Kind::Union) && simpler.dtype() == DType::Bool) simpler = key;
  return b.dispatch(container, [&](const Object& plain) {
    // A record or a dict is given the very key, and an array sees through lists.
    if (plain.is(Kind::Record) || plain.is(Kind::Dict)) return use(plain, key);
    if (!plain.is(Kind::MutableList) &&
        std::ranges::any_of(key.is(Kind::Union) ? key.items : Objects{key}, is_long_tuple)) {
      return b.dispatch(key, [&](const Object& one) {
        if (!is_long_tuple(one)) return with_plain_key(b, plain, one, use);
        b.refuse_unless(plain.is(Kind::Array) ? eq(length_of(b, one), plain.rank()) : b.pool().boolean(false),
                        "a tuple of unknown length is an index, and has not one item for each axis");
        return with_plain_key(b, plain, Object::tuple(unpack(b, one, plain.rank())), use);
      });
    }
    const auto narrow = [&](const Objects& keys) {
      return b.dispatch_all(keys, [&](const Objects& one) { return use(plain, one[0]); });
    };
    return plain.is(Kind::Array) ? with_snapshots(b, {as_integers(b, simpler, Kind::Number)}, narrow)
                                 : narrow({as_integers(b, simpler, Kind::Number)});
  });
}

}  // namespace

Object unary(Builder& b, UnaryOperator op, const Object& operand) {
  if (op == UnaryOperator::Not) return Object::number(~truth(b, operand));
  return b.dispatch(as_integers(b, operand, Kind::Number), [&](const Object& x) {
    if (is_python_number(x)) return number_unary(b, op, x);
    const char* method =
        op == UnaryOperator::Invert ? "__invert__" : (op == UnaryOperator::UAdd ? "__pos__" : "__neg__");
    if (auto result = call_special(b, x, method)) return std::move(*result);
    if (x.is(Kind::None) || is_nested(x)) {
      b.raise("TypeError", "bad operand type for unary ", spelling(op), ": '", type_name(x), "'");
    }
    if (!x.is_numpy()) refuse(spelling(op), " of a ", type_name(x), " is not compiled");
    return ufunc(
        b, op == UnaryOperator::Invert ? "invert" : (op == UnaryOperator::UAdd ? "positive" : "negative"),
        {x});
  });
}

Object binary(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  return with_operands(b, unless_growing(b, op, left), unless_growing(b, op, right),
                       [&](const Object& x, const Object& y) { return plain_binary(b, op, x, y); });
}

Object in_place(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  return with_operands(
      b, unless_growing(b, op, left), unless_growing(b, op, right), [&](const Object& x, const Object& y) {
        if (auto result = call_special(b, x, method_of(op, "i"), {{y}})) return std::move(*result);
        const bool is_list = x.is(Kind::MutableList) && x.type.name == "list";
        if (op == BinaryOperator::Add && is_list && !y.is_numpy()) return call_method(b, x, "extend", {y}), x;
        if (op == BinaryOperator::Mult && is_list && y.is(Kind::Number)) {
          return set_item(b, x, call(b, "builtins.slice", {Object::none()}), repeat(b, x, y)), x;
        }
        if (op == BinaryOperator::BitOr && x.is(Kind::Dict)) return call_method(b, x, "update", {y}), x;
        if (is_list || x.is(Kind::List))
          refuse("list ", spelling(op), "= ", type_name(y), " is not compiled");
        return x.is(Kind::Array) ? numpy_binary(b, op, x, y, x) : plain_binary(b, op, x, y);
      });
}

Object get_item(Builder& b, const Object& container, const Object& key) {
  return with_plain_key(b, container, key, [&](const Object& x, const Object& plain_key) {
    if (x.is(Kind::Array)) return index_array(b, x, plain_key);
    if (auto item = call_special(b, x, "__getitem__", {{plain_key}})) return std::move(*item);
    if (x.is_sequence() || x.is(Kind::Range) || x.is(Kind::String)) return index_sequence(b, x, plain_key);
    if (x.is(Kind::None) || x.is(Kind::Number)) {
      b.raise("TypeError", "'", type_name(x), "' object is not subscriptable");
    }
    if (x.is(Kind::Scalar) && is_index(plain_key) && plain_key.dtype() != DType::Bool) {
      b.raise("IndexError", "invalid index to scalar variable.");
    }
    if (auto item = call_method(b, x, "__getitem__", {plain_key})) return std::move(*item);
    refuse("indexing a ", x.is(Kind::Builtin) ? x.type.name : type_name(x), " is not compiled");
  });
}

void set_item(Builder& b, const Object& container, const Object& key, const Object& value) {
  with_plain_key(b, container, key, [&](const Object& x, const Object& plain_key) {
    if (call_special(b, x, "__setitem__", {{plain_key, value}})) return Object::none();
    if (x.is(Kind::Tuple) || x.is(Kind::None) || x.is_scalar()) {
      b.raise("TypeError", "'", type_name(x), "' object does not support item assignment");
    }
    if (call_method(b, x, "__setitem__", {plain_key, value})) return Object::none();
    if (!x.is(Kind::Array)) refuse("assigning to an item of a ", type_name(x), " is not compiled");
    const Object numeric = as_integers(b, value, Kind::Number);
    const Object anonymous = ignoring_origin(numeric);
    return with_snapshots(b, {anonymous.is_scalar() && anonymous.dtype() == x.dtype() ? anonymous : numeric},
                          [&](const Objects& values) {
                            return b.dispatch(values[0], [&](const Object& plain) {
                              return assign_to_array(b, x, plain_key, plain), Object::none();
                            });
                          });
  });
}

void delete_item(Builder& b, const Object& container, const Object& key) {
  with_plain_key(b, container, key, [&](const Object& x, const Object& plain_key) {
    if (!call_special(b, x, "__delitem__", {{plain_key}}) && !call_method(b, x, "__delitem__", {plain_key})) {
      refuse("deleting an item of a ", type_name(x), " is not compiled");
    }
    return Object::none();
  });
}

}  // namespace plait::library
