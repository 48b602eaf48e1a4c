#include "library/python/operators.h"

#include <algorithm>

#include "library/convert.h"
#include "library/numpy/indexing.h"
#include "library/numpy/products.h"
#include "library/numpy/ufunc.h"
#include "library/python/iteration.h"
#include "library/python/numbers.h"
#include "library/python/operands.h"

namespace plait::library {
namespace {

using syntax::BinaryOperator;
using syntax::UnaryOperator;

constexpr int kMaxRepeatedItems = 256;

std::string_view ufunc_of(BinaryOperator op) {
  constexpr std::string_view kNames[] = {
      "add",        "subtract",    "multiply",   "matmul",      "divide",      "remainder",   "power",
      "left_shift", "right_shift", "bitwise_or", "bitwise_xor", "bitwise_and", "floor_divide"};
  return kNames[static_cast<int>(op)];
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

Object numpy_binary(Builder& b, BinaryOperator op, const Object& left, const Object& right,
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

Object repeat(const Object& sequence, const Object& times) {
  const auto count = times.constant();
  if (!count || !is_index(times) || *count * std::ssize(sequence.items) > kMaxRepeatedItems) {
    refuse("a ", type_name(sequence), " is repeated a number of times that is not a small constant");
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
  if (op == BinaryOperator::Mult && left.is_sequence() && right.is_scalar()) return repeat(left, right);
  if (op == BinaryOperator::Mult && left.is_scalar() && right.is_sequence()) return repeat(right, left);
  if (op == BinaryOperator::Add && left.is_sequence() && left.kind() == right.kind()) {
    Object joined = left;
    joined.items.insert(joined.items.end(), right.items.begin(), right.items.end());
    return joined;
  }
  if (left.is_numpy() || right.is_numpy()) return numpy_binary(b, op, left, right, std::nullopt);
  reject_none(b, op, left, right);
  refuse(type_name(left), " ", spelling(op), " ", type_name(right), " is not compiled");
}

Object slice_sequence(Builder& b, const Object& sequence, const Object& slice) {
  const auto [start, step, count] = resolve_slice(b, slice, b.integer(std::ssize(sequence.items)));
  if (!start.is(Op::Constant) || !step.is(Op::Constant) || !count.is(Op::Constant)) {
    refuse("a ", type_name(sequence), " is sliced by bounds that are not constants");
  }
  Object part = Object::of(sequence.kind());
  for (std::int64_t k = 0; k < count->payload; ++k) {
    part.items.push_back(sequence.items[start->payload + k * step->payload]);
  }
  return part;
}

Object index_sequence(Builder& b, const Object& sequence, const Object& key) {
  if (key.is(Kind::Slice) && sequence.is_sequence()) return slice_sequence(b, sequence, key);
  if (key.is(Kind::Slice)) refuse("a range is sliced");
  const Sequence items = iterate(b, sequence);
  const Value position = wrap_subscript(as_index(b, key), items.length);
  b.require((position >= 0) & (position < items.length), "IndexError", type_name(sequence),
            " index out of range");
  return items.item(position);
}

/// Calls `use` with one case of the container, and a key with no union anywhere in it.
Object with_plain_key(Builder& b, const Object& container, const Object& key,
                      const std::function<Object(const Object&, const Object&)>& use) {
  Object simpler = ignoring_origin(key);
  // Python's bool indexes a tuple, and NumPy's does not.
  if (key.is(Kind::Union) && simpler.dtype() == DType::Bool) simpler = key;
  return b.dispatch(container, [&](const Object& plain) {
    return b.dispatch_all({simpler}, [&](const Objects& keys) { return use(plain, keys[0]); });
  });
}

}  // namespace

Object unary(Builder& b, UnaryOperator op, const Object& operand) {
  if (op == UnaryOperator::Not) return Object::number(~truth(b, operand));
  return b.dispatch(operand, [&](const Object& x) {
    if (is_python_number(x)) return number_unary(b, op, x);
    if (x.is(Kind::None) || x.is_sequence()) {
      b.raise("TypeError", "bad operand type for unary ", spelling(op), ": '", type_name(x), "'");
    }
    if (!x.is_numpy()) refuse(spelling(op), " of a ", type_name(x), " is not compiled");
    return ufunc(
        b, op == UnaryOperator::Invert ? "invert" : (op == UnaryOperator::UAdd ? "positive" : "negative"),
        {x});
  });
}

Object binary(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  return with_operands(b, left, right,
                       [&](const Object& x, const Object& y) { return plain_binary(b, op, x, y); });
}

Object in_place(Builder& b, BinaryOperator op, const Object& left, const Object& right) {
  return with_operands(b, left, right, [&](const Object& x, const Object& y) {
    if (x.is(Kind::List)) refuse("a list is changed");
    return x.is(Kind::Array) ? numpy_binary(b, op, x, y, x) : plain_binary(b, op, x, y);
  });
}

Object get_item(Builder& b, const Object& container, const Object& key) {
  return with_plain_key(b, container, key, [&](const Object& x, const Object& plain_key) {
    if (x.is(Kind::Array)) return index_array(b, x, plain_key);
    if (x.is_sequence() || x.is(Kind::Range)) return index_sequence(b, x, plain_key);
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
    if (x.is(Kind::List)) refuse("a list is changed");
    if (x.is(Kind::Tuple) || x.is(Kind::None) || x.is_scalar()) {
      b.raise("TypeError", "'", type_name(x), "' object does not support item assignment");
    }
    if (call_method(b, x, "__setitem__", {plain_key, value})) return Object::none();
    if (!x.is(Kind::Array)) refuse("assigning to an item of a ", type_name(x), " is not compiled");
    const Object anonymous = ignoring_origin(value);
    return b.dispatch(anonymous.is_scalar() && anonymous.dtype() == x.dtype() ? anonymous : value,
                      [&](const Object& plain) {
                        assign_to_array(b, x, plain_key, plain);
                        return Object::none();
                      });
  });
}

}  // namespace plait::library
