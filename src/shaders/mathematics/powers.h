// Powers and roots of real numbers.
#pragma once

#include "ir/writer.h"
#include "shaders/mathematics/scaled.h"

namespace plait::shaders::mathematics {

inline Scaled squared_modulus(Value x, Value y) { return square(Scaled(x)) + square(Scaled(y)); }

Value pow(Value x, Value y);
Value cbrt(Value x);
Value hypot(Value x, Value y);

/// Of uint64 numbers. Wraps around.
Value integer_power(ir::Writer& writer, Value base, Value exponent);

}  // namespace plait::shaders::mathematics
