// `compare` of operators.h.
#include "library/convert.h"
#include "library/numpy/ufunc.h"
#include "library/python/iteration.h"
#include "library/python/lists.h"
#include "library/python/numbers.h"
#include "library/python/operands.h"
#include "library/python/operators.h"
#include "library/python/records.h"

namespace plait::library {
namespace {

using syntax::CompareOperator;

/// Whether the object is one of a kind for which equal means identical.
bool is_singular(const Object& object) {
  return object.is(Kind::None) || object.is(Kind::Ellipsis) || object.is(Kind::Module) ||
         object.is(Kind::Function) || object.is(Kind::Builtin) || object.is(Kind::ExceptionClass) ||
         object.is(Kind::Class) || object.is(Kind::Enumerator);
}

/// A class and its stand-in are one.
bool same_type(Builder& b, const Object& x, const Object& y) {
  return x.type == y.type || (x.is(Kind::Class) && y.is(Kind::Class) &&
                              b.host().is_subclass(x.type, y.type) && b.host().is_subclass(y.type, x.type));
}

Value identical(Builder& b, const Object& x, const Object& y) {
  if (is_singular(x) || is_singular(y) || x.kind() != y.kind()) return b.pool().boolean(same_type(b, x, y));
  if (x.is_reference()) return x.type == y.type ? b.memory().identical(x, y) : b.pool().boolean(false);
  if (x.is(Kind::Array)) return eq(x.identity(), y.identity());
  if (x.is_scalar() && x.dtype() != y.dtype()) return b.pool().boolean(false);
  if (x.is_scalar() && x.dtype() == DType::Bool) return eq(x.value(), y.value());
  refuse("`is` between two objects of type ", type_name(x), " is not compiled");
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

/// For lists and tuples, at least one of which is a `MutableList`.
Object compare_lists(Builder& b, CompareOperator op, const Object& x, const Object& y) {
  return b.join([&](Builder::Join& end) {
    for_each_item(b, call(b, "builtins.zip", {x, y}), [&](const Object& pair) {
      b.branch(same_item(b, pair.items[0], pair.items[1]), Object::none, [&]() -> Object {
        const bool orders = op != CompareOperator::Eq && op != CompareOperator::NotEq;
        stop(b, end,
             orders ? compare(b, op, pair.items[0], pair.items[1]) : b.boolean(op == CompareOperator::NotEq));
      });
    });
    b.jump(end,
           number_compare(b, op, Object::number(iterate(b, x).length), Object::number(iterate(b, y).length)));
  });
}

Value is_among(Builder& b, const Object& wanted, const Object& iterable) {
  return b
      .join([&](Builder::Join& end) {
        for_each_item(b, iterable, [&](const Object& item) {
          stop_if(b, same_item(b, item, wanted), end, b.boolean(true));
        });
        b.jump(end, b.boolean(false));
      })
      .value();
}

Value is_in(Builder& b, const Object& wanted, const Object& container) {
  if (const auto answer = call_special(b, container, "__contains__", {{wanted}})) return truth(b, *answer);
  if (const auto answer = call_method(b, container, "__contains__", {wanted})) return answer->value();
  if (container.is_sequence() || container.is(Kind::MutableList) || container.is(Kind::Iterator) ||
      container.is(Kind::Record) || container.type.name == "dict_keys") {
    return is_among(b, wanted, container);
  }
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
    return is_simple(one) || is_python_number(one) || one.is_sequence() || one.is(Kind::MutableList) ||
           one.is(Kind::Dict);
  };
  if (x.is(Kind::Dict) && y.is(Kind::Dict)) refuse("comparing two dicts is not compiled");
  const bool scalar_with_none =
      (x.is(Kind::Scalar) && y.is(Kind::None)) || (x.is(Kind::None) && y.is(Kind::Scalar));
  if (!scalar_with_none && (!is_data(x) || !is_data(y))) {
    refuse("comparing a ", type_name(x), " with a ", type_name(y), " is not compiled");
  }
  return same_type(b, x, y);
}

/// For operands of which one is an instance.
std::optional<Object> overloaded_compare(Builder& b, CompareOperator op, const Object& x, const Object& y) {
  constexpr std::string_view kMethods[] = {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"};
  constexpr std::string_view kMirrored[] = {"__eq__", "__ne__", "__gt__", "__ge__", "__lt__", "__le__"};
  const bool has_record = x.is(Kind::Record) || y.is(Kind::Record);
  if ((x.is_numpy() && has_record) ||
      (x.is_instance() && y.is_instance() && x.type != y.type && b.host().is_subclass(y.type, x.type))) {
    refuse("comparing a ", type_name(x), " with a ", type_name(y), " is not compiled");
  }
  for (const bool is_mirrored : {false, true}) {
    const Object& self = is_mirrored ? y : x;
    const Call other{{is_mirrored ? x : y}};
    if (auto result =
            call_special(b, self, (is_mirrored ? kMirrored : kMethods)[static_cast<int>(op)], other)) {
      return result;
    }
    if (op != CompareOperator::NotEq || !self.is(Kind::Record)) continue;
    if (const auto equal = call_special(b, self, "__eq__", other)) return Object::number(~truth(b, *equal));
  }
  if (!has_record || op > CompareOperator::NotEq || y.is_numpy() || x.is(Kind::Opaque) ||
      y.is(Kind::Opaque)) {
    return std::nullopt;
  }
  return Object::number(eq(identical(b, x, y), op == CompareOperator::Eq));
}

Object compare_plain(Builder& b, CompareOperator op, const Object& x, const Object& y) {
  if (const auto numbers = as_python_numbers(x, y)) {
    const bool orders = op != CompareOperator::Eq && op != CompareOperator::NotEq;
    // A complex number declines to be ordered, and then NumPy's float is asked.
    if (!orders || !y.is_numpy()) return number_compare(b, op, numbers->first, numbers->second);
  }
  if (auto result = x.is_instance() || y.is_instance() ? overloaded_compare(b, op, x, y) : std::nullopt) {
    return std::move(*result);
  }
  if (x.is_sequence() && x.kind() == y.kind()) return compare_sequences(b, op, x.items, y.items);
  const auto is_tuple = [](const Object& one) { return one.is(Kind::Tuple) || one.type.name == "tuple"; };
  const auto is_listing = [](const Object& one) { return one.is_sequence() || one.is(Kind::MutableList); };
  if (is_listing(x) && is_listing(y) && is_tuple(x) == is_tuple(y)) return compare_lists(b, op, x, y);
  if (x.is(Kind::String) && y.is(Kind::String)) {
    return number_compare(b, op, Object::number(b.integer(x.type.name.compare(y.type.name))),
                          Object::number(b.integer(0)));
  }
  const auto is_numeric = [&](const Object& one) {
    return one.is_numpy() || is_python_number(one) || is_listing(one);
  };
  if ((x.is_numpy() || y.is_numpy()) && is_numeric(x) && is_numeric(y)) {
    constexpr std::string_view kUfuncs[] = {"equal",      "not_equal", "less",
                                            "less_equal", "greater",   "greater_equal"};
    const std::string_view name = kUfuncs[static_cast<int>(op)];
    return with_snapshots(b, {x, y}, [&](const Objects& both) {
      return ufunc(b, name, {as_operand(b, both[0]), as_operand(b, both[1])});
    });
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

Value same_item(Builder& b, const Object& left, const Object& right) {
  const auto test = [&](const Objects& both) {
    const Object& x = both[0];
    const Object& y = both[1];
    if (x.is_scalar() && x.type == y.type) {
      b.refuse_unless(~(is_nan(x.value()) & is_nan(y.value())),
                      "a container compares two NaNs, which may be one object");
    }
    const Value is_same =
        x.is(Kind::Array) || x.is_reference() ? identical(b, x, y) : b.pool().boolean(false);
    return b.branch(
        is_same, [&] { return b.boolean(true); },
        [&] { return Object::number(truth(b, compare(b, CompareOperator::Eq, x, y))); });
  };
  return with_plain(b, {left, right}, test).value();
}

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
