// The circular functions and their inverses.
#pragma once

#include "shaders/mathematics/quadrants.h"
#include "shaders/mathematics/scaled.h"

namespace plait::shaders::mathematics {

/// Each to about two bits more than a float has.
struct Circular {
  Twofold sin, cos;
};
Circular circular(ReducedAngle angle);
Circular circular(ir::Writer& writer, Twofold angle);

/// How many bits an angle has beyond a float's: about three, or about seven.
enum class Precision : std::uint8_t { Usual, Extended };

/// The angle of a point whose `y` is not negative. Two zeros, like two infinities, count as equal.
Scaled angle_of(Scaled y, Scaled x, Precision precision = Precision::Usual);
/// `atan2` before it is rounded.
Scaled argument(Value y, Value x, Precision precision = Precision::Usual);

Value sin(ir::Writer& writer, Value x);
Value cos(ir::Writer& writer, Value x);
Value tan(ir::Writer& writer, Value x);
Value asin(Value x);
Value acos(Value x);
Value atan(Value x);
Value atan2(Value y, Value x);

}  // namespace plait::shaders::mathematics
