// NumPy's notation, for routines that NumPy itself writes as array expressions. Taking its steps gives its
// dtypes, its rounding and its errors, and the steps fuse like any others.
#pragma once

#include <concepts>
#include <string_view>
#include <utility>

#include "library/routine.h"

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

  Term operator-() const { return arithmetic("negative", {object_}); }
  Term operator+(const auto& right) const { return arithmetic("add", {object_, operand(right)}); }
  Term operator-(const auto& right) const { return arithmetic("subtract", {object_, operand(right)}); }
  Term operator*(const auto& right) const { return arithmetic("multiply", {object_, operand(right)}); }
  Term operator/(const auto& right) const { return arithmetic("divide", {object_, operand(right)}); }

 private:
  static const Object& operand(const Object& object) { return object; }
  [[nodiscard]] Object operand(int number) const { return Object::number(b_->integer(number)); }
  [[nodiscard]] Object operand(double number) const { return Object::number(b_->pool().real(number)); }

  /// Among Python's numbers, the result is one too, and so stays weak.
  [[nodiscard]] Term arithmetic(std::string_view ufunc, const Objects& operands) const {
    const Object result = call(*b_, cat("numpy.", ufunc), operands);
    const bool is_weak = operands.front().is(Kind::Number) && operands.back().is(Kind::Number);
    return {*b_, is_weak ? Object::number(result.value()) : result};
  }

  Builder* b_;
  Object object_;
};

}  // namespace plait::library
