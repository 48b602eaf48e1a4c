// Exponentials and the hyperbolic functions.
#pragma once

#include "shaders/mathematics/scaled.h"

namespace plait::shaders::mathematics {

/// To about two bits more than a float has. Saturates where no product with a float could be in range.
Scaled exponential(Twofold x);

struct Hyperbolic {
  Scaled sinh, cosh;
};
Hyperbolic hyperbolic(Value x);

Value exp(Value x);
Value exp2(Value x);
Value expm1(Value x);
Value sinh(Value x);
Value cosh(Value x);
Value tanh(Value x);

}  // namespace plait::shaders::mathematics
