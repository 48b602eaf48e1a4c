// NumPy's notation, for routines that NumPy itself writes as array expressions. Taking its steps gives its
// dtypes, its rounding and its errors, and the steps fuse like any others.
#pragma once

#include <concepts>
#include <string_view>
#include <utility>

#include "library/python/operators.h"

namespace plait::library {

/// An array, a scalar or a union of them. A C++ number beside one stands for Python's `int` or `float`.
class Term {
 public:
  Term(Builder& b, Object object) : b_(&b), object_(std::move(object)) {}

  operator const Object&() const { return object_; }  // NOLINT(*-explicit-*)
  const Object* operator->() const { return &object_; }

  /// `numpy.<name>(*this, rest...)`.
  [[nodiscard]] Term numpy(std::string_view name, const auto&... rest) const {
    return {*b_, call(*b_, cat("numpy.", name), {object_, operand(rest)...})};
  }
  [[nodiscard]] Term attribute(std::string_view name) const {
    return {*b_, get_attribute(*b_, object_, name)};
  }

  Term operator[](const auto& key) const { return {*b_, get_item(*b_, object_, operand(key))}; }

  Term operator-() const { return {*b_, unary(*b_, syntax::UnaryOperator::USub, object_)}; }
  Term operator+(const auto& right) const { return arithmetic(Operator::Add, "add", operand(right)); }
  Term operator-(const auto& right) const { return arithmetic(Operator::Sub, "subtract", operand(right)); }
  Term operator*(const auto& right) const { return arithmetic(Operator::Mult, "multiply", operand(right)); }
  Term operator/(const auto& right) const { return arithmetic(Operator::Div, "divide", operand(right)); }
  friend Term operator*(double left, const Term& right) {
    return Term(*right.b_, right.operand(left)) * right;
  }
  friend Term operator/(double left, const Term& right) {
    return Term(*right.b_, right.operand(left)) / right;
  }

 private:
  using Operator = syntax::BinaryOperator;

  static Object operand(const Object& object) { return object; }
  [[nodiscard]] Object operand(int number) const { return Object::number(b_->integer(number)); }
  [[nodiscard]] Object operand(double number) const { return Object::number(b_->pool().real(number)); }

  /// Among Python's numbers the arithmetic is Python's, so the result stays weak. A list counts as an array.
  [[nodiscard]] Term arithmetic(Operator op, std::string_view ufunc, const Object& right) const {
    const bool is_weak = object_.is(Kind::Number) && right.is(Kind::Number);
    return is_weak ? Term(*b_, binary(*b_, op, object_, right)) : numpy(ufunc, right);
  }

  Builder* b_;
  Object object_;
};

}  // namespace plait::library
