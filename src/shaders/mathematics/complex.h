// Functions of a complex number. Zeros, infinities and NaN follow Annex G of the C standard, as NumPy's do.
#pragma once

#include "ir/writer.h"
#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {

Value complex_exp(ir::Writer& writer, Value z);
Value complex_log(Value z);
Value complex_pow(ir::Writer& writer, Value z, Value w);
Value complex_sinh(ir::Writer& writer, Value z);
Value complex_cosh(ir::Writer& writer, Value z);
Value complex_tanh(ir::Writer& writer, Value z);
Value complex_sin(ir::Writer& writer, Value z);
Value complex_cos(ir::Writer& writer, Value z);
Value complex_tan(ir::Writer& writer, Value z);

// These have branch cuts that the sign of a zero decides, and are in complex_inverses.cpp.
Value complex_sqrt(Value z);
Value complex_asin(Value z);
Value complex_acos(Value z);
Value complex_atan(Value z);
Value complex_asinh(Value z);
Value complex_acosh(Value z);
Value complex_atanh(Value z);

/// `i conj(z)`, which turns an odd circular function into its hyperbolic one and back.
inline Value swap_parts(Value z) { return complex(imag(z), real(z)); }

inline Value has_infinite_part(Value z) { return is_infinite(real(z)) | is_infinite(imag(z)); }

}  // namespace plait::shaders::mathematics
