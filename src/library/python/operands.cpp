#include "library/python/operands.h"

#include <algorithm>

#include "library/convert.h"

namespace plait::library {
namespace {

Object settled_against(Builder& b, const Object& operand, const Object& other) {
  const auto is_real = [](const Object& one) { return one.is_scalar() && !is_complex(one.dtype()); };
  if (!operand.is(Kind::Union) || !other.is_numpy() || !std::ranges::all_of(operand.items, is_real)) {
    return operand;
  }
  const auto promoted = [&](const Object& one) {
    return b.host().result_type(std::vector{graph::Operand::of(one), graph::Operand::of(other)});
  };
  const DType dtype = promoted(operand.items.front());
  if (!is_float(dtype) ||
      !std::ranges::all_of(operand.items, [&](const Object& one) { return promoted(one) == dtype; })) {
    return operand;
  }
  // An integer operand compares, shifts and takes powers with another integer as no float does.
  if (!is_float(other.dtype()) && !std::ranges::all_of(operand.items, ir::is_float, &Object::dtype)) {
    return operand;
  }
  return b.dispatch(operand,
                    [&](const Object& one) { return Object::scalar(convert_operand(b, one, dtype)); });
}

}  // namespace

std::optional<std::pair<Object, Object>> as_python_numbers(const Object& left, const Object& right) {
  if (is_python_number(left) && is_python_number(right)) return std::pair(left, right);
  // `numpy.float64` is a `float`, which a Python complex number is asked first and knows what to do with.
  const bool complex_first = left.is(Kind::Number) && is_complex(left.dtype());
  if (complex_first && right.is(Kind::Scalar) && right.dtype() == DType::Float64) {
    return std::pair(left, Object::number(right.value()));
  }
  return std::nullopt;
}

Object with_operands(Builder& b, const Object& left, const Object& right,
                     const std::function<Object(const Object&, const Object&)>& use) {
  const auto prepared = [&](const Object& operand, const Object& other) {
    const bool is_member =
        operand.is(Kind::Enumerator) || (operand.is(Kind::Union) && holds(operand, Kind::Enumerator));
    return settled_against(b,
                           is_member && !other.is_instance()
                               ? as_integers(b, operand, other.is_numpy() ? Kind::Scalar : Kind::Number)
                               : operand,
                           other);
  };
  const Object first = prepared(left, right);
  const Object second = prepared(right, left);
  return b.dispatch(first, [&](const Object& x) {
    return b.dispatch(b.known(second), [&](const Object& y) { return use(x, y); });
  });
}

}  // namespace plait::library
