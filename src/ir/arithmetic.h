// Building expressions with operators. A C++ number beside a value becomes a constant of its dtype.
#pragma once

#include <concepts>
#include <span>

#include "ir/value.h"

namespace plait::ir {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, Wide>;

template <Number T>
Value like(Value model, T number) {
  if constexpr (std::floating_point<T>) {
    return model.pool().real(number, model.dtype());
  } else {
    return model.pool().integer(number, model.dtype());
  }
}

/// Two operands of which one may be a C++ number.
struct Operands {
  Value a, b;
  Operands(Value first, Value second) : a(first), b(second) {}
  Operands(Value first, Number auto second) : a(first), b(like(first, second)) {}
  Operands(Number auto first, Value second) : a(like(second, first)), b(second) {}
};

template <class A, class B>
concept Combinable = (std::same_as<A, Value> && (std::same_as<B, Value> || Number<B>)) ||
                     (Number<A> && std::same_as<B, Value>);

/// `op` on real operands of one dtype. A comparison gives a bool, and anything else that dtype.
Value apply(Op op, Value operand);
Value apply(Op op, Operands operands);

// These five also take complex numbers; on bools, `+` is "or" and `*` is "and", as in NumPy.
Value add(Operands operands);
Value subtract(Operands operands);
Value multiply(Operands operands);
Value equal(Operands operands);
Value operator-(Value a);

// clang-format off
template <class A, class B> requires Combinable<A, B> Value operator+(A a, B b) { return add({a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator-(A a, B b) { return subtract({a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator*(A a, B b) { return multiply({a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator/(A a, B b) { return apply(Op::Divide, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator%(A a, B b) { return apply(Op::Remainder, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator&(A a, B b) { return apply(Op::And, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator|(A a, B b) { return apply(Op::Or, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator^(A a, B b) { return apply(Op::Xor, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator<<(A a, B b) { return apply(Op::ShiftLeft, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator>>(A a, B b) { return apply(Op::ShiftRight, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator<(A a, B b) { return apply(Op::Less, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator>(A a, B b) { return b < a; }
template <class A, class B> requires Combinable<A, B> Value operator<=(A a, B b) { return apply(Op::LessEqual, {a, b}); }
template <class A, class B> requires Combinable<A, B> Value operator>=(A a, B b) { return b <= a; }
template <class A, class B> requires Combinable<A, B> Value eq(A a, B b) { return equal({a, b}); }
template <class A, class B> requires Combinable<A, B> Value ne(A a, B b) { return apply(Op::Not, eq(a, b)); }
// clang-format on
inline Value operator~(Value a) { return apply(Op::Not, a); }

// NumPy's `minimum` and `maximum` for any dtype: a NaN wins, and complex numbers compare lexically.
Value minimum(Operands operands);
Value maximum(Operands operands);
Value choose(Value condition, Operands operands);
Value min(auto a, auto b) { return minimum({a, b}); }
Value max(auto a, auto b) { return maximum({a, b}); }
Value select(Value condition, auto if_true, auto if_false) { return choose(condition, {if_true, if_false}); }

/// NumPy's `<` (or `<=`) for any dtype.
Value precedes(Value a, Value b, bool or_equal = false);
Value is_nan(Value a);

Value complex(Value real, Value imaginary);
/// The parts of any number.
Value real(Value z);
Value imag(Value z);

/// Converts between any two dtypes as NumPy's `astype` does on x86-64.
Value cast(Value a, DType dtype);
Value bitcast(Value a, DType dtype);
Value call(MathFunction function, Values arguments);
Value product(Pool& pool, std::span<const Value> factors);

Value element(Value array, std::span<const Value> subscripts);
Value strided(Value array, DType dtype, Value offset, const Values& strides);
Value stride(Value array, int axis);
Value speculate(Value condition);
Value stretch(Value subscript, Value extent, Value broadcast_extent);
Value reduce(Reduction reduction, std::span<const Value> indices, Value value, Value position = {});
/// The strides of an array without gaps. `order` has its axes from the outermost to the innermost.
Values dense_strides(Pool& pool, const Values& shape, const std::vector<int>& order, DType dtype);
/// The extents of some indices.
Values extents_of(std::span<const Value> indices);

}  // namespace plait::ir
