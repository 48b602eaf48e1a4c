#pragma once

#include "library/routine.h"

namespace plait::library {

/// `left @ right`.
Object matmul(Builder& b, const Object& left, const Object& right);

}  // namespace plait::library
