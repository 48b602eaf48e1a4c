// Python's float and complex, which raise where NumPy's would give NaN or an infinity.
#pragma once

#include "library/routine.h"
#include "syntax/tree.h"

namespace plait::library {

/// For an arithmetic operator on two float64 values. A negative number to a fractional power is complex.
Object float_binary(Builder& b, syntax::BinaryOperator op, Value x, Value y);
/// For `+`, `-`, `*`, `/` and `**`, where at least one value is a complex128 and the other may be a float64.
Value complex_binary(Builder& b, syntax::BinaryOperator op, Value x, Value y);

/// The number in a scalar or in an array of rank 0. Raises `TypeError` for other arrays, and for what is no
/// number.
Value number_in(Builder& b, const Object& object);
/// A real number as a float64, as `float()` and the `math` module take one.
Value float_of(Builder& b, const Object& object);
/// Whether an int64 is small enough for a float64 to be sure to hold it.
Value is_exact_as_float(Value n);

}  // namespace plait::library
