// Functions as values. `call` of routine.h is defined beside these.
#pragma once

#include "library/routine.h"

namespace plait::library {

Object bound_method(const Object& function, const Object& self);

}  // namespace plait::library
