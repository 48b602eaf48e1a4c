// Taking whole quarter turns off an angle.
#pragma once

#include "ir/writer.h"
#include "shaders/mathematics/twofold.h"

namespace plait::shaders::mathematics {

/// `quadrant * pi / 2 + rest`.
struct ReducedAngle {
  Value quadrant;  ///< An int32, of which only the last two bits count.
  Twofold rest;    ///< Hardly more than pi / 4 in size; NaN for an infinite angle.
};

/// For any angle that is not negative. The rest has more than a float's digits, however small it is.
ReducedAngle reduce_angle(ir::Writer& writer, Value angle);

}  // namespace plait::shaders::mathematics
