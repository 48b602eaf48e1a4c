// The error function and the gamma function.
#pragma once

#include "ir/writer.h"
#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {

Value erf(ir::Writer& writer, Value x);
Value erfc(ir::Writer& writer, Value x);
Value gamma(Value x);

}  // namespace plait::shaders::mathematics
