// Python's int. Values are int64, and none wraps: see numbers.h.
#pragma once

#include "library/routine.h"
#include "syntax/tree.h"

namespace plait::library {

/// For any operator but `@`, on Python's ints, bools and `Kind::BigInt`.
Object integer_binary(Builder& b, syntax::BinaryOperator op, const Object& left, const Object& right);

/// The value of a Python int or bool. Refuses a `Kind::BigInt`.
Value small_int(const Object& number);
/// `int(n)` of a NumPy integer or bool.
Object int_of_integer(Builder& b, Value n);
/// `int(x)` of a float32 or float64.
Object int_of_float(Builder& b, Value x);

Value checked_product(Builder& b, Value x, Value y);
/// `round(n, digits)`.
Value round_integer(Builder& b, Value n, Value digits);
/// `pow(base, exponent, modulus)`.
Value modular_power(Builder& b, Value base, Value exponent, Value modulus);
Value bit_length(Value n);

}  // namespace plait::library
