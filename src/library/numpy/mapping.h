#pragma once

#include <functional>
#include <optional>

#include "library/routine.h"

namespace plait::library {

/// Arrays and scalars that have been broadcast together, to which formulas can be applied element by element.
class Mapping {
 public:
  /// Gives an element of the result for the operands' elements.
  using Formula = std::function<Value(const Values& elements)>;

  /// Raises `ValueError` unless the operands broadcast together, or to the shape of `out` if there is one.
  Mapping(Builder& b, Objects operands, const std::optional<Object>& out = std::nullopt);

  /// A new array, in the operands' order unless another is given; for rank 0, a NumPy scalar.
  Object compute(const Formula& formula, const std::optional<AxisOrder>& order = std::nullopt) const;
  /// A new array, even for rank 0.
  Object generate(const Formula& formula) const;
  /// Converts the results to the dtype of `out` and writes them there. If `masked`, the last operand says
  /// where.
  void assign(const Object& out, const Formula& formula, bool masked = false) const;
  /// Whether a condition holds for any element.
  [[nodiscard]] Value any(const Formula& condition) const;

 private:
  [[nodiscard]] Values elements_at(const Values& subscripts) const;
  [[nodiscard]] AxisOrder kept_order() const;

  Builder& b_;
  Objects operands_;
  Values shape_;
};

/// The array that an `out=` argument names, or nothing for `None`. Raises unless it is one that can be
/// written.
std::optional<Object> as_output(Builder& b, const Object& out);

}  // namespace plait::library
