#pragma once

#include <utility>

#include "library/routine.h"

namespace plait::library {

/// `left @ right`.
Object matmul(Builder& b, const Object& left, const Object& right);

/// Two stacks of matrices as views with the same axes in front of their last two. Raises `ValueError` if
/// those do not broadcast.
std::pair<Object, Object> broadcast_stacks(Builder& b, const Object& left, const Object& right);

/// `deliver` for a generalised ufunc whose results have `core` axes. Its others broadcast up to those of
/// `out`.
Object deliver_product(Builder& b, const Object& result, int core, const Object& out);

}  // namespace plait::library
