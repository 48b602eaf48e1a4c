// Routines whose results need no rounding.
#pragma once

#include "ir/writer.h"
#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {

Value fmod(ir::Writer& writer, Value x, Value y);
Value remainder(ir::Writer& writer, Value x, Value y);
Value nextafter(Value x, Value y);

/// Of uint64 numbers.
Value gcd(ir::Writer& writer, Value a, Value b);

}  // namespace plait::shaders::mathematics
