// `compare` of operators.h.
#include "library/convert.h"
#include "library/numpy/ufunc.h"
#include "library/python/iteration.h"
#include "library/python/numbers.h"
#include "library/python/operands.h"
#include "library/python/operators.h"

namespace plait::library {
namespace {

using syntax::CompareOperator;

/// Whether the object is one of a kind for which equal means identical.
bool is_singular(const Object& object) {
  return object.is(Kind::None) || object.is(Kind::Ellipsis) || object.is(Kind::Module) ||
         object.is(Kind::Function) || object.is(Kind::Builtin) || object.is(Kind::ExceptionClass);
}

Value identical(Builder& b, const Object& x, const Object& y) {
  if (is_singular(x) || is_singular(y) || x.kind() != y.kind()) return b.pool().boolean(x.type == y.type);
  if (x.is(Kind::Array)) return eq(x.identity(), y.identity());
  if (x.is_scalar() && x.dtype() != y.dtype()) return b.pool().boolean(false);
  if (x.is_scalar() && x.dtype() == DType::Bool) return eq(x.value(), y.value());
  refuse("`is` between two objects of type ", type_name(x), " is not compiled");
}

/// Equality as a container tests it, which takes identity for equality.
Value same_item(Builder& b, const Object& x, const Object& y) {
  const auto may_differ_from_itself = [](const Object& object) {
    bool may = false;
    for_each_object(object, [&](const Object& one) {
      may |= one.is(Kind::Array) || (one.is_scalar() && !is_nan(one.value()).equals(0));
    });
    return may;
  };
  if (may_differ_from_itself(x) && may_differ_from_itself(y)) {
    refuse("containers of floats or arrays are compared");
  }
  return truth(b, compare(b, CompareOperator::Eq, x, y));
}

Object compare_sequences(Builder& b, CompareOperator op, std::span<const Object> x,
                         std::span<const Object> y) {
  if (x.empty() || y.empty()) {
    return number_compare(b, op, Object::number(b.integer(std::ssize(x))),
                          Object::number(b.integer(std::ssize(y))));
  }
  return b.branch(
      same_item(b, x.front(), y.front()),
      [&] { return compare_sequences(b, op, x.subspan(1), y.subspan(1)); },
      [&] {
        const bool orders = op != CompareOperator::Eq && op != CompareOperator::NotEq;
        return orders ? compare(b, op, x.front(), y.front()) : b.boolean(op == CompareOperator::NotEq);
      });
}

Value is_among(Builder& b, const Object& wanted, std::span<const Object> items) {
  if (items.empty()) return b.pool().boolean(false);
  return b
      .branch(
          same_item(b, items.front(), wanted), [&] { return b.boolean(true); },
          [&] { return Object::number(is_among(b, wanted, items.subspan(1))); })
      .value();
}

Value is_in(Builder& b, const Object& wanted, const Object& container) {
  if (container.is_sequence()) return is_among(b, wanted, container.items);
  if (container.is(Kind::Array)) {
    return truth(b, call(b, "numpy.any", {compare(b, CompareOperator::Eq, container, wanted)}));
  }
  if (container.is(Kind::String) && wanted.is(Kind::String)) {
    return b.pool().boolean(container.type.name.find(wanted.type.name) != std::string::npos);
  }
  if (!container.is(Kind::Range) || !is_index(wanted) || !container.items[2].value().equals(1)) {
    refuse("looking for a ", type_name(wanted), " in this ", type_name(container), " is not compiled");
  }
  const Value number = as_index(b, wanted);
  return (number >= container.items[0].value()) & (number < container.items[1].value());
}

/// For objects that are not both numbers, arrays or sequences.
bool are_equal(Builder& b, const Object& x, const Object& y) {
  if (x.is(Kind::DType) || y.is(Kind::DType)) {
    return as_dtype(b, x).value_or(DType::Float64) == as_dtype(b, y).value_or(DType::Float64);
  }
  const auto is_simple = [](const Object& one) { return is_singular(one) || one.is(Kind::String); };
  const auto is_data = [&](const Object& one) {
    return is_simple(one) || is_python_number(one) || one.is_sequence();
  };
  const bool scalar_with_none =
      (x.is(Kind::Scalar) && y.is(Kind::None)) || (x.is(Kind::None) && y.is(Kind::Scalar));
  if (!scalar_with_none && (!is_data(x) || !is_data(y))) {
    refuse("comparing a ", type_name(x), " with a ", type_name(y), " is not compiled");
  }
  return x.type == y.type;
}

Object compare_plain(Builder& b, CompareOperator op, const Object& x, const Object& y) {
  if (const auto numbers = as_python_numbers(x, y)) {
    const bool orders = op != CompareOperator::Eq && op != CompareOperator::NotEq;
    // A complex number declines to be ordered, and then NumPy's float is asked.
    if (!orders || !y.is_numpy()) return number_compare(b, op, numbers->first, numbers->second);
  }
  if (x.is_sequence() && x.kind() == y.kind()) return compare_sequences(b, op, x.items, y.items);
  const auto is_numeric = [](const Object& one) {
    return one.is_numpy() || is_python_number(one) || one.is_sequence();
  };
  if ((x.is_numpy() || y.is_numpy()) && is_numeric(x) && is_numeric(y)) {
    constexpr std::string_view kUfuncs[] = {"equal",      "not_equal", "less",
                                            "less_equal", "greater",   "greater_equal"};
    return ufunc(b, kUfuncs[static_cast<int>(op)], {as_operand(b, x), as_operand(b, y)});
  }
  if (op == CompareOperator::Eq || op == CompareOperator::NotEq) {
    return b.boolean(are_equal(b, x, y) == (op == CompareOperator::Eq));
  }
  if ((x.is(Kind::None) && !y.is(Kind::Array)) || (y.is(Kind::None) && !x.is(Kind::Array))) {
    b.raise("TypeError", "'", spelling(op), "' not supported between instances of '", type_name(x), "' and '",
            type_name(y), "'");
  }
  refuse(type_name(x), " ", spelling(op), " ", type_name(y), " is not compiled");
}

}  // namespace

Object compare(Builder& b, CompareOperator op, const Object& left, const Object& right) {
  if (op <= CompareOperator::GtE) {
    return with_operands(b, left, right,
                         [&](const Object& x, const Object& y) { return compare_plain(b, op, x, y); });
  }
  return b.dispatch(left, [&](const Object& x) {
    return b.dispatch(right, [&](const Object& y) {
      const Value holds =
          op == CompareOperator::Is || op == CompareOperator::IsNot ? identical(b, x, y) : is_in(b, x, y);
      return Object::number(op == CompareOperator::Is || op == CompareOperator::In ? holds : ~holds);
    });
  });
}

}  // namespace plait::library
