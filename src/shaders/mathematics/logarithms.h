// Logarithms, and the inverse hyperbolic functions that are made of them.
#pragma once

#include "shaders/mathematics/scaled.h"

namespace plait::shaders::mathematics {

/// Of a positive number, to about eleven bits more than a float has: what a power loses at the end of the
/// range. That of a zero or an infinity is large but finite.
Twofold logarithm(Scaled x);

// These three take no negative number, and give infinities where they are due.
Value rounded_log(Scaled x);
Value rounded_log1p(Scaled x);
Value rounded_asinh(Scaled x);

Value log(Value x);
Value log2(Value x);
Value log10(Value x);
Value log1p(Value x);
Value asinh(Value x);
Value acosh(Value x);
Value atanh(Value x);

}  // namespace plait::shaders::mathematics
